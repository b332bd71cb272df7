//! Saves a message's attachments and pasted text as files, and describes them to the model.

use std::path::PathBuf;

use crate::{
    config::Config,
    domain::request::Request,
    model::TokenBudget,
    tools::ConversationFiles,
    util::{files::MIB, secrets::Secrets, text},
};

/// Front ends fetch no attachment that is larger.
pub const MAX_ATTACHMENT_BYTES: u64 = 10 * MIB;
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
pub struct Attachment {
    pub name: String,
    /// Or why it could not be fetched.
    pub content: Result<Vec<u8>, String>,
}

/// Saves what was pasted into the message, so that subagents can be handed it by path.
pub async fn save_pastes(request: &mut Request, files: &ConversationFiles) {
    for paste in pastes(&request.text) {
        // If this fails, the text is still in the message.
        if let Ok(path) = files.save("paste.txt", paste.into_bytes()).await {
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

/// Adds each attachment to the request, and returns a sentence for each that it could not.
pub async fn attach(
    request: &mut Request,
    attachments: Vec<Attachment>,
    files: &ConversationFiles,
    config: &Config,
) -> Vec<String> {
    let saver = Saver {
        files,
        secrets: &config.secrets,
        budget: budget(request, config).part(attachments.len()),
    };
    let mut skipped = Vec::new();
    for Attachment { name, content } in attachments {
        let name = config.secrets.mask(&text::label(&name));
        let added = match content {
            Ok(bytes) => saver.add(request, &name, bytes).await,
            Err(why) => Err(why),
        };
        let description = match added {
            Ok(description) => description,
            Err(why) => {
                skipped.push(format!("I skipped `{name}`: {why}."));
                format!("[The attachment {name} was skipped: {why}.]")
            }
        };
        request.attached.push_str("\n\n");
        request.attached.push_str(&description);
    }
    skipped
}

/// The room for all of a request's attachments.
fn budget(request: &Request, config: &Config) -> TokenBudget {
    let agent = match &request.agent {
        Some(name) => config.agent(name).unwrap_or(&config.main),
        None => &config.main,
    };
    TokenBudget::guessed(agent.model.window)
        .part(WINDOW_PARTS)
        .beside(&request.text)
}

struct Saver<'a> {
    files: &'a ConversationFiles,
    secrets: &'a Secrets,
    /// For each attachment.
    budget: TokenBudget,
}

impl Saver<'_> {
    /// Returns what the model is shown of the attachment, or why it is skipped.
    async fn add(
        &self,
        request: &mut Request,
        name: &str,
        bytes: Vec<u8>,
    ) -> Result<String, String> {
        if let Some(extension) = image_extension(&bytes) {
            let path = self.save(&format!("image.{extension}"), bytes).await?;
            request.images.push(path);
            return Ok(format!("[Image: {name}]"));
        }

        let content = match text::decode(&bytes) {
            Some(content) if !bytes.starts_with(b"%PDF") => self.secrets.mask(&content),
            _ => return Err("it is neither text nor an image".to_owned()),
        };
        let path = self.save(name, content.clone().into_bytes()).await?;
        let title = format!("[File {name}, saved as {}]", path.display());
        request.files.push(path);

        let left = self.budget.beside(&title);
        let left = left.with_tokens(left.tokens.saturating_sub(SEPARATOR_TOKENS));
        Ok(format!("{title}\n{}", left.ends_of(&content, SHORTENED)))
    }

    async fn save(&self, name: &str, bytes: Vec<u8>) -> Result<PathBuf, String> {
        let saved = self.files.save(name, bytes).await;
        saved.map_err(|error| format!("it could not be saved ({error})"))
    }
}

fn image_extension(bytes: &[u8]) -> Option<&'static str> {
    if bytes.starts_with(b"\x89PNG") {
        Some("png")
    } else if bytes.starts_with(b"\xff\xd8\xff") {
        Some("jpeg")
    } else if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WEBP") {
        Some("webp")
    } else {
        None
    }
}
