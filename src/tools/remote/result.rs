//! From what a server sent to the result of a call.

use std::{
    io,
    path::{Path, PathBuf},
};

use serde_json::Value;

use super::{
    Action, Remote,
    content::{self, Content},
    failure,
    layout::Layout,
    memory, naming, show_more,
    things::Things,
};
use crate::{
    documents::reader,
    domain::step::CallOutcome,
    mcp::{self, RemoteFile},
    tools::{Call, Context, ConversationFiles, Output, ToolResult},
    util::{coerce, text::terms},
};

/// Of one result. Each takes a good part of a small window.
const MAX_SHOWN_IMAGES: usize = 3;
/// What a server sent is kept in a file if it is longer, and else in the journal itself.
const MAX_SENT_BYTES: usize = 16 << 10;
const SAVED_A_FILE: &str = "Saved a file: ";
/// How the name of such a file begins.
const SAVED_NAME: &str = "result.";

/// A server's answer, once it has been read.
pub struct Received {
    pub content: Content,
    /// Why the call failed, if it did.
    pub failure: Option<String>,
    /// The server's own text, without secrets.
    pub sent: String,
}

impl Received {
    /// Takes the output's texts. A long one takes a while.
    pub fn read(output: &mut mcp::Output, tool: &str, only_reads: bool, run: &Context) -> Self {
        // A file may be written back, so it must stay as it is.
        let is_a_file = only_reads && terms::words_of_name(tool).contains(&"file".to_owned());
        let mut content = Content::default();
        let mut failure = None;
        let texts: Vec<_> = output.texts.drain(..).map(|text| run.mask(&text)).collect();
        for text in &texts {
            if let Some(mut value) = content::as_json(text).filter(|_| !is_a_file) {
                coerce::each_text(&mut value, &mut |text| *text = run.mask(text));
                failure = failure.or_else(|| failure::in_json(&value, only_reads));
                content.add_json(value);
            } else if is_a_file {
                content.add_verbatim(text);
            } else {
                content.add_text(text);
            }
        }
        let sent = texts.join("\n");
        let failure = if output.is_error {
            Some(failure::in_error(&sent))
        } else {
            failure.or_else(|| failure::in_text(&sent, tool, only_reads))
        };
        Self {
            content,
            failure,
            sent,
        }
    }
}

/// What the model is told, within the call's budget.
pub(super) async fn of_call(remote: &Remote, call: &Call, mut output: mcp::Output) -> ToolResult {
    let (mut notes, images) = save_files(call, std::mem::take(&mut output.files)).await;
    if output.has_links
        && let Some(reader) = &remote.reader
        && call.context.agent.tools.offers(reader)
    {
        notes.push(format!("To read one, call {reader} with its uri."));
    }
    let tool = remote.action.name().to_owned();
    let only_reads = remote.seems_to_read;
    let context = call.context.clone();
    let arguments = call.arguments.clone();
    let read = tokio::task::spawn_blocking(move || {
        let received = Received::read(&mut output, &tool, only_reads, &context);
        let layout = Layout::of(&received.content, &context.config.zone);
        let things = if received.failure.is_some() || naming::sounds_like_removing(&tool) {
            Things::default()
        } else if only_reads {
            Things::of(&received.content, &naming::noun(&tool))
        } else {
            memory::changed_thing(&tool, &arguments, &received)
        };
        (received, layout, things)
    });
    let (received, layout, things) = read.await.map_err(|_| "The result could not be read.")?;
    let read_only = remote.action.is_read_only();
    remote
        .memory
        .note_result(&remote.spec.name, read_only, things);

    let mut outcome = CallOutcome::Worked;
    let mut lines = Vec::new();
    let shown = within_budget(call, &layout, &notes).await;
    match &received.failure {
        Some(why) if why.is_empty() => return Err("The tool failed without saying why.".into()),
        Some(why) => {
            outcome = CallOutcome::Failed;
            lines.push(format!("Error: {why}"));
            let says_more = serde_json::from_str::<Value>(&received.sent).is_ok();
            lines.extend(says_more.then_some(shown));
        }
        None if !shown.is_empty() => lines.push(shown),
        None if !notes.is_empty() => {}
        None if matches!(remote.action, Action::ReadResource) => lines.push("It is empty.".into()),
        None => lines.push("Done, with no output.".into()),
    }
    lines.extend(notes);
    let text = lines.join("\n");
    let sent = kept(call, received.sent, &text).await;
    Ok(Output {
        images,
        sent,
        ..Output::new(outcome, text)
    })
}

async fn within_budget(call: &Call, layout: &Layout, notes: &[String]) -> String {
    let context = &call.context;
    let budget = call.budget.beside(&notes.join("\n\n"));
    let whole = layout.whole();
    if budget.holds(&whole) {
        return whole;
    }
    let lines = whole.lines().count();
    let bytes = context.mask(&whole).into_bytes();
    let pointer = match context
        .conversation_files
        .save(show_more::SAVED_NAME, bytes)
        .await
    {
        Ok(path) => show_more::pointer(call, &path, lines),
        Err(error) => format!(" The whole could not be saved: {error}"),
    };
    layout.within(budget, context.task(), &pointer)
}

/// What the journal keeps of the server's own text. None if the model is shown all of it.
async fn kept(call: &Call, sent: String, shown: &str) -> Option<String> {
    if shown.contains(&sent) {
        return None;
    }
    if sent.len() <= MAX_SENT_BYTES {
        return Some(sent);
    }
    let saved = call
        .context
        .conversation_files
        .save("sent.txt", sent.into_bytes());
    Some(format!("See {}", saved.await.ok()?.display()))
}

/// A line about each file, and where the images were saved.
async fn save_files(call: &Call, files: Vec<RemoteFile>) -> (Vec<String>, Vec<PathBuf>) {
    let mut lines = Vec::new();
    let mut images = Vec::new();
    for file in files {
        let is_image = reader::image_extension(&file.bytes).is_some();
        match save(&call.context, file).await {
            Ok(path) => {
                lines.push(format!("{SAVED_A_FILE}{}", path.display()));
                if is_image && images.len() < MAX_SHOWN_IMAGES {
                    images.push(path);
                }
            }
            Err(error) => lines.push(format!("A file could not be saved: {error}")),
        }
    }
    (lines, images)
}

/// The files that came with the result that has this text. A server could write such a line itself,
/// so only what servers have sent in this conversation counts.
pub fn saved_files(text: &str, folder: &ConversationFiles) -> Vec<PathBuf> {
    let named = text.lines().filter_map(|it| it.strip_prefix(SAVED_A_FILE));
    let is_from_a_server = |path: &&Path| {
        path.parent() == Some(&folder.0)
            && ConversationFiles::given_name(path).starts_with(SAVED_NAME)
    };
    let paths = named.map(Path::new).filter(is_from_a_server);
    paths.map(Path::to_owned).collect()
}

async fn save(context: &Context, file: RemoteFile) -> io::Result<PathBuf> {
    let name = format!("{SAVED_NAME}{}", file.extension);
    let files = &context.conversation_files;
    files
        .save_masked(&name, file.bytes, &context.config.secrets)
        .await
}
