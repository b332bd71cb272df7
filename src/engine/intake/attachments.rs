//! Saves a message's attachments and pasted text as files, and describes them to the model.

use std::fmt::Display;

use super::voice;
use crate::{
    config::{Agent, Config},
    documents::reader::{self, Input, Reader},
    domain::request::Request,
    model::TokenBudget,
    tools::{self, ConversationFiles},
    util::{files::MIB, text},
};

/// Front ends fetch no attachment that is larger.
pub const MAX_ATTACHMENT_BYTES: u64 = 20 * MIB;
/// A message with more fenced blocks than this is saved as one file.
const MAX_PASTES: usize = 5;
/// A message without fences reads like a paste from this many lines, or above this many bytes.
const PASTE_LINES: usize = 10;
const PASTE_BYTES: usize = 2000;
/// A message and its attachments may fill one of this many parts of the window.
const WINDOW_PARTS: usize = 4;
/// For the line breaks around an attachment's title.
const SEPARATOR_TOKENS: usize = 5;
const SHORTENED: &str = "[… Shortened. Read the file for the rest. …]";

/// A file that came with a message.
#[derive(Clone)]
pub struct Attachment {
    pub name: String,
    /// Or why it could not be fetched.
    pub content: Result<Vec<u8>, String>,
    /// It is from a message that was forwarded or replied to.
    pub is_quoted: bool,
}

/// Saves what was pasted into the message, so that subagents can be handed it by path.
pub async fn save_pastes(request: &mut Request, files: &ConversationFiles) {
    for paste in pastes(&request.text) {
        // If this fails, the text is still in the message.
        if let Ok(path) = files
            .save(ConversationFiles::PASTE, paste.into_bytes())
            .await
        {
            request.files.push(path);
        }
    }
}

/// The fenced blocks of a message, or all of it if it reads like a paste.
fn pastes(text: &str) -> Vec<String> {
    let fenced = text.split("```").skip(1).step_by(2);
    let blocks: Vec<String> = fenced
        .map(without_language)
        .filter(|block| !block.trim().is_empty())
        .map(str::to_owned)
        .collect();

    let is_long = text.lines().count() >= PASTE_LINES || text.len() > PASTE_BYTES;
    if blocks.len() > MAX_PASTES || (blocks.is_empty() && is_long) {
        vec![text.to_owned()]
    } else {
        blocks
    }
}

/// Drops the first line of a fenced block, if it only names a language.
fn without_language(block: &str) -> &str {
    let fits_a_name = |c: char| c.is_ascii_alphanumeric() || "+#-".contains(c);
    match block.split_once('\n') {
        Some((first_line, code)) if first_line.trim().chars().all(fits_a_name) => code,
        _ => block,
    }
}

/// Adds each attachment to the request. Returns what the person should know of those that the
/// model cannot be shown.
pub async fn attach(
    request: &mut Request,
    attachments: Vec<Attachment>,
    files: &ConversationFiles,
    reader: &Reader,
) -> Vec<String> {
    let config = &reader.config;
    let mut adder = Adder {
        budget: budget(request, config).part(attachments.len()),
        reader,
        request,
        files,
        config,
        notices: Vec::new(),
    };
    for attachment in attachments {
        adder.add(attachment).await;
    }
    adder.notices
}

/// The room for all of a request's attachments.
fn budget(request: &Request, config: &Config) -> TokenBudget {
    TokenBudget::guessed(agent_of(request, config).model.window)
        .part(WINDOW_PARTS)
        .beside(&request.text)
}

fn agent_of<'a>(request: &Request, config: &'a Config) -> &'a Agent {
    let named = request
        .agent
        .as_ref()
        .and_then(|name| config.agent(name).ok());
    named.unwrap_or(&config.main)
}

struct Adder<'a> {
    request: &'a mut Request,
    reader: &'a Reader,
    files: &'a ConversationFiles,
    config: &'a Config,
    /// For each attachment.
    budget: TokenBudget,
    notices: Vec<String>,
}

impl Adder<'_> {
    async fn add(&mut self, attachment: Attachment) {
        let name = text::label(&self.config.secrets.mask(&attachment.name));
        let added = match attachment.content {
            Ok(bytes) => self.add_file(&name, bytes, attachment.is_quoted).await,
            Err(why) => Err(why),
        };
        let description = added.unwrap_or_else(|why| {
            self.notices.push(format!("I skipped `{name}`: {why}."));
            format!("[The attachment {name} was skipped: {why}.]")
        });
        self.request.attached.push_str("\n\n");
        self.request.attached.push_str(&description);
    }

    /// Returns what the model is shown of the file, or why it is skipped.
    async fn add_file(
        &mut self,
        name: &str,
        bytes: Vec<u8>,
        is_quoted: bool,
    ) -> Result<String, String> {
        let secrets = &self.config.secrets;
        let saved = self.files.save_masked(name, bytes.clone(), secrets).await;
        let path = saved.map_err(|error| format!("it could not be saved ({error})"))?;
        let saved_as = format!("{name}, saved as {}", path.display());
        if reader::image_extension(&bytes).is_some() {
            let agent = agent_of(self.request, self.config);
            let photo =
                tools::photo::look_at(name, bytes, path, self.files, self.reader, agent).await;
            self.request.images.push(photo.shown);
            let title = format!("[Image: {saved_as}]");
            return Ok(photo
                .words
                .map_or(title.clone(), |words| self.titled(&title, &words)));
        }

        let Some(extension) = reader::audio_extension(name, &bytes) else {
            self.request.files.push(path);
            let title = format!("[File {saved_as}]");
            let read = self.reader.read(Input::file(name, bytes.clone())).await;
            let agent = agent_of(self.request, self.config);
            let (file, room) = (Input::file(name, bytes), self.budget.beside(&title));
            let shape = tools::table::in_place_of_rows(file, &read, agent, self.config, room).await;
            return Ok(
                match shape.map_or(read.map(|document| document.text()), Ok) {
                    Ok(content) => self.fitted(&title, &content).await,
                    Err(why) => self.report(name, &saved_as, "read", &why),
                },
            );
        };
        Ok(match voice::hear(self.config, extension, bytes).await {
            Ok(words) if is_quoted => {
                self.titled(&format!("[Recording {saved_as}. It says:]"), &words)
            }
            Ok(words) => {
                self.request.add_heard(&words);
                format!("[Spoken in {saved_as}]")
            }
            Err(why) => {
                self.request.files.push(path);
                self.report(name, &saved_as, "hear", &why)
            }
        })
    }

    /// Tells the person what could not be done with a saved file. Returns the same for the model.
    fn report(&mut self, name: &str, saved_as: &str, verb: &str, why: &dyn Display) -> String {
        let notice = format!("I saved `{name}`, but could not {verb} it: {why}.");
        self.notices.push(notice);
        format!("[File {saved_as}. You cannot {verb} it: {why}. Do not guess what it says.]")
    }

    /// Like `titled`, but of a long text the passages that fit the message, if any do.
    async fn fitted(&self, title: &str, content: &str) -> String {
        let room = self.budget.beside(title);
        if !room.holds(content)
            && let Some(passages) = tools::excerpt::for_words(
                content,
                &self.request.text,
                "Read the file for the rest.",
                room,
            )
            .await
        {
            return format!("{title}\n{passages}");
        }
        self.titled(title, content)
    }

    /// The title, and as much of the content as fits under it.
    fn titled(&self, title: &str, content: &str) -> String {
        let left = self.budget.beside(title);
        let left = left.with_tokens(left.tokens.saturating_sub(SEPARATOR_TOKENS));
        format!("{title}\n{}", left.ends_of(content, SHORTENED))
    }
}
