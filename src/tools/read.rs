//! `Read`: a text file or a document, a part at a time, or an image.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Call, Context, Intent, Output, Tool, ToolError, ToolResult, arguments, excerpt,
    guidance::{self, Purpose},
    paths::ResolvedPath,
    photo, spec_of, table,
};
use crate::{
    documents::reader::{self, Document, Input, ReadError},
    domain::{message::ToolSpec, tool_names},
    model::TokenBudget,
};

/// Kept free for the line that says how to go on.
const FOOTER_TOKENS: usize = 40;
const MAX_IMAGE_BYTES: usize = 20 << 20;
const WITHOUT_MARKUP: &str = "[Only its words. For its source code, Read with markup true.]";

/// Gives as much of a file as the call's budget holds.
pub struct Read;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    #[serde(default, deserialize_with = "arguments::count")]
    offset: Option<usize>,
    #[serde(default, deserialize_with = "arguments::count")]
    limit: Option<usize>,
    // Few files need it, so the model only hears of it from a page that ends within a line.
    #[serde(default, deserialize_with = "arguments::count")]
    #[schemars(skip)]
    column: Option<usize>,
    // It hears of these two from a long PDF, and from a web page.
    #[serde(default, deserialize_with = "arguments::count")]
    #[schemars(skip)]
    page: Option<usize>,
    #[serde(default)]
    #[schemars(skip)]
    markup: Option<Value>,
    // Prefetching sets it, to get the passages of a long text that fit these words.
    #[serde(default)]
    #[schemars(skip)]
    about: String,
}

/// A file that has been loaded.
struct File {
    /// Its path, as the model should write it.
    name: String,
    bytes: Vec<u8>,
    /// It stands in for a path that the model made up.
    guessed: bool,
    is_in_workspace: bool,
}

/// A place in a text. Both numbers count from 1.
#[derive(Clone, Copy)]
struct Position {
    line: usize,
    column: usize,
}

#[async_trait]
impl Tool for Read {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::READ,
            "Get what a file or document says. Give only path; offset and limit pick lines of a \
             long file.",
        )
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { path, .. } = call.parse()?;
        Ok(ResolvedPath::seek(&call.context, &path)?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let arguments: Arguments = call.parse()?;
        let file = call.blocking(load).await?;
        if reader::image_extension(&file.bytes).is_some() {
            return show_image(call, file).await;
        }
        let mut notes = Vec::new();
        if file.guessed {
            notes.push(format!("[Found in the workspace, as {}]", file.name));
        }
        let read = convert(call, &arguments, &file).await;
        if arguments.offset.is_none() && arguments.limit.is_none() {
            let Context { agent, config, .. } = &*call.context;
            let input = Input::file(&file.name, file.bytes);
            let room = call.budget.beside(&notes.concat());
            if let Some(shape) = table::in_place_of_rows(input, &read, agent, config, room).await {
                notes.push(shape);
                return Ok(notes.join("\n").into());
            }
        }
        let document = read.map_err(|why| format!("{} cannot be read: {why}.", file.name))?;
        if document.from_markup {
            notes.push(WITHOUT_MARKUP.to_owned());
        }
        let room = call.budget.beside(&notes.concat());
        let mut passages = None;
        if !arguments.about.is_empty() && !room.holds(&document.text()) {
            passages = excerpt::for_words(
                &document.text(),
                &arguments.about,
                "Read the file for the rest.",
                room,
            )
            .await;
        }
        notes.push(passages.map_or_else(|| asked_for(&document, &arguments, room), Ok)?);
        Ok(notes.join("\n").into())
    }
}

fn load(call: &Call) -> Result<File, ToolError> {
    let Arguments { path, .. } = call.parse()?;
    let file = ResolvedPath::seek(&call.context, &path)?;
    Ok(File {
        name: file.name(),
        bytes: file.read(reader::MAX_BYTES)?,
        guessed: file.guessed,
        is_in_workspace: file.real.starts_with(&call.context.config.workspace),
    })
}

/// The history keeps a copy, so that it stays the same when the file changes.
async fn show_image(call: &Call, file: File) -> ToolResult {
    let name = file.name;
    if file.bytes.len() > MAX_IMAGE_BYTES {
        return Err(format!("{name} is too large: the limit for an image is 20 MiB.").into());
    }
    let context = &call.context;
    let files = &context.conversation_files;
    let copy = if Path::new(&name).starts_with(&files.0) {
        PathBuf::from(&name)
    } else {
        let saved = files
            .save_masked(&name, file.bytes.clone(), &context.config.secrets)
            .await;
        saved.map_err(|error| format!("{name} could not be copied: {error}."))?
    };
    let reader = context.reader();
    let photo = photo::look_at(&name, file.bytes, copy, files, &reader, &context.agent).await;
    let words = photo.words.unwrap_or_default();
    Ok(Output {
        images: vec![photo.shown],
        ..Output::from(format!("[Image: {name}]\n{words}").trim_end())
    })
}

async fn convert(call: &Call, arguments: &Arguments, file: &File) -> Result<Document, ReadError> {
    let keeps_markup = match &arguments.markup {
        Some(wanted) => wanted == true || wanted == "true",
        None if reader::is_mail_or_calendar(&file.name, &file.bytes) => false,
        // An edit must quote the file as it is written.
        None => file.is_in_workspace && call.context.agent.tools.offers(tool_names::EDIT),
    };
    let input = Input {
        keeps_markup,
        ..Input::file(&file.name, file.bytes.clone())
    };
    call.context.reader().read(input).await
}

/// The part that the arguments ask for.
fn asked_for(
    document: &Document,
    arguments: &Arguments,
    budget: TokenBudget,
) -> Result<String, String> {
    let text = document.text();
    let page_starts = document.page_starts();
    let mut start = Position {
        line: arguments.offset.unwrap_or(1),
        column: arguments.column.unwrap_or(1),
    };
    let max_lines = arguments.limit.unwrap_or(usize::MAX);
    let Some((last, _)) = page_starts.last() else {
        return page(&text, start, max_lines, budget);
    };

    if let (Some(wanted), None) = (arguments.page, arguments.offset) {
        let found = page_starts
            .iter()
            .find(|(number, _)| *number as usize == wanted);
        let missing = || format!("There is no page {wanted} with text. The last is {last}.");
        (_, start.line) = *found.ok_or_else(missing)?;
    }
    if start.line == 1 && budget.holds(&text) {
        return page(&text, start, max_lines, budget);
    }
    let current = page_starts.iter().rfind(|(_, line)| *line <= start.line);
    let number = current.map_or(1, |(number, _)| *number);
    let place = format!("[From page {number} of {last}. To jump to another, Read with page.]\n");
    let shown = page(&text, start, max_lines, budget.beside(&place))?;
    Ok(place + &shown)
}

/// As much as fits from `start` on, and how to get the rest.
fn page(
    text: &str,
    start: Position,
    max_lines: usize,
    budget: TokenBudget,
) -> Result<String, String> {
    if text.is_empty() {
        return Ok("The file is empty.".to_owned());
    }
    let total = text.lines().count();
    if start.line > total {
        return Err(format!(
            "The file has only {total} lines. Use a smaller offset."
        ));
    }

    let rest = text_from(text, start);
    let shown = what_fits(first_lines(rest, max_lines), budget);
    let page = shown.replace("\r\n", "\n");
    if shown.len() == rest.len() {
        return Ok(page);
    }

    let whole_lines = shown.matches('\n').count();
    let offset = start.line + whole_lines;
    if whole_lines > 0 {
        return Ok(format!(
            "{page}[{total} lines in all. For more, Read with offset {offset}.]"
        ));
    }
    let column = start.column + shown.chars().count();
    Ok(format!(
        "{page}\n[The line goes on. Read with offset {offset} and column {column}.]"
    ))
}

fn text_from(text: &str, start: Position) -> &str {
    let skipped = first_lines(text, start.line - 1);
    let rest = &text[skipped.len()..];
    match rest.char_indices().nth(start.column - 1) {
        Some((at, _)) => &rest[at..],
        None => "",
    }
}

fn first_lines(text: &str, count: usize) -> &str {
    let length = text.split_inclusive('\n').take(count).map(str::len).sum();
    &text[..length]
}

/// Ends within a line only if not even the first one fits.
fn what_fits(text: &str, budget: TokenBudget) -> &str {
    let budget = TokenBudget {
        tokens: budget.tokens.saturating_sub(FOOTER_TOKENS).max(1),
        ..budget
    };
    let fitting = budget.start_of(text);
    if fitting.len() == text.len() {
        return text;
    }
    match fitting.rfind('\n') {
        Some(line_end) => &fitting[..=line_end],
        None => fitting,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_say_how_to_go_on() {
        let at = |line, column| Position { line, column };
        let budget = TokenBudget::guessed(45);
        assert_eq!(
            page("a\r\nb\r\nc\r\n", at(2, 1), 1, budget).unwrap(),
            "b\n[3 lines in all. For more, Read with offset 3.]"
        );
        assert_eq!(page("a\nb", at(2, 1), 9, budget).unwrap(), "b");
        assert_eq!(
            page("日本語のテキスト", at(1, 2), 9, budget).unwrap(),
            "本語\n[The line goes on. Read with offset 1 and column 4.]"
        );
        assert!(page("a\n", at(2, 1), 9, budget).is_err());
    }
}
