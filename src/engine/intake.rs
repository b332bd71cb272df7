//! Accepts a request: checks the limits, saves what came with it, and stores it. Work starts from the store.

use std::{fmt::Write, time::Duration};

use super::Engine;
use crate::{
    config::Config,
    domain::{
        ids::{ConversationId, TurnId},
        outbox::{OutboxItem, Topic},
        request::Request,
    },
    model::{TokenBudget, TokenEstimator},
    store::{self, Db, StoreError},
    tools::ConversationFiles,
    util::{files::MIB, text, time},
};

pub const MAX_ATTACHMENT_BYTES: u64 = 10 * MIB;
const MEMBER_TURNS_A_MINUTE: usize = 20;
const MAX_WAITING_HERE: usize = 100;
const MAX_WAITING: usize = 2000;
const MAX_PASTES: usize = 5;

pub struct Attachment {
    pub name: String,
    /// Or why it could not be fetched.
    pub content: Result<Vec<u8>, String>,
}

impl Engine {
    /// None if there is too much already, which the person is told once.
    pub async fn admit(&self, request: Request) -> Result<Option<ConversationId>, StoreError> {
        self.store.write(move |db| admit(db, &request)).await
    }

    /// Returns None if the request was a duplicate, or was turned away with a notice.
    pub async fn submit(
        &self,
        mut request: Request,
        attachments: Vec<Attachment>,
    ) -> Result<Option<TurnId>, StoreError> {
        let config = self.config();
        request.text = config.secrets.mask(&request.text);
        let Some(conversation) = self.admit(request.clone()).await? else {
            return Ok(None);
        };
        let own_files = ConversationFiles::of(&config.data_dir, conversation);
        for paste in pastes(&request.text) {
            request
                .files
                .extend(own_files.save("paste.txt", paste.into_bytes()).await.ok());
        }
        let skipped = attach(&mut request, attachments, &own_files, &config).await;
        let store = self.store.write(move |db| {
            if request
                .message
                .map(|message| db.mark_seen(message))
                .transpose()?
                == Some(false)
            {
                return Ok(None);
            } else if !skipped.is_empty() {
                db.post(
                    request.place.address,
                    &OutboxItem::Notice {
                        text: skipped.join("\n"),
                        reply_to: request.message,
                    },
                )?;
            }
            db.enqueue(conversation, &request).map(Some)
        });
        store.await
    }
}

/// The conversation for the request, unless there is too much already.
pub fn admit(db: &Db, request: &Request) -> store::Result<Option<ConversationId>> {
    let recent = || db.count_turns_since(request.person.id, time::ago(Duration::from_mins(1)));
    let refusal = if !request.person.is_owner() && recent()? >= MEMBER_TURNS_A_MINUTE {
        "That is more than I can take in a minute, so I am skipping your messages for a moment. Please ask again \
         shortly."
    } else if db.count_open(request.place.address)? >= MAX_WAITING_HERE
        || !request.person.is_owner() && db.count_all_open()? >= MAX_WAITING
    {
        "Too many messages are waiting, so I am skipping new ones until I have caught up. Please ask again then."
    } else {
        return db.conversation(&request.place).map(Some);
    };
    request
        .message
        .map(|message| db.mark_seen(message))
        .transpose()?;
    db.tell_once(request, Topic::Flood, refusal).map(|()| None)
}

/// The fenced blocks of a message, or all of it if it reads like a paste.
fn pastes(text: &str) -> Vec<String> {
    let blocks = text
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|block| match block.split_once('\n') {
            Some((language, code))
                if language
                    .trim()
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "+#-".contains(c)) =>
            {
                code
            }
            _ => block,
        });
    match blocks
        .filter(|block| !block.trim().is_empty())
        .map(str::to_owned)
        .collect::<Vec<_>>()
    {
        blocks
            if blocks.len() > MAX_PASTES
                || blocks.is_empty() && (text.lines().count() >= 10 || text.len() > 2000) =>
        {
            vec![text.to_owned()]
        }
        blocks => blocks,
    }
}

/// Adds each attachment to the request, and returns a sentence for each that it could not.
async fn attach(
    request: &mut Request,
    attachments: Vec<Attachment>,
    conversation_files: &ConversationFiles,
    config: &Config,
) -> Vec<String> {
    let agent = request
        .agent
        .as_deref()
        .and_then(|name| config.agent(name).ok())
        .unwrap_or(&config.main);
    let estimator = TokenEstimator::default();
    let budget = TokenBudget {
        estimator,
        tokens: (agent.model.window / 4).saturating_sub(estimator.text(&request.text)),
    }
    .part(attachments.len());
    let mut skipped = Vec::new();
    for Attachment { name, content } in attachments {
        let name = config.secrets.mask(&text::label(&name));
        let save = async |name: &str, bytes| {
            conversation_files
                .save(name, bytes)
                .await
                .map_err(|error| format!("it could not be saved ({error})"))
        };
        let described = async {
            let bytes = content?;
            if let Some(kind) = image_kind(&bytes) {
                request
                    .images
                    .push(save(&format!("image.{kind}"), bytes).await?);
                return Ok(format!("[Image: {name}]"));
            }
            let text = text::decode(&bytes)
                .filter(|_| !bytes.starts_with(b"%PDF"))
                .ok_or("it is neither text nor an image")?;
            let text = config.secrets.mask(&text);
            let path = save(&name, text.clone().into_bytes()).await?;
            let title = format!("[File {name}, saved as {}]", path.display());
            request.files.push(path);
            let budget = TokenBudget {
                tokens: budget.tokens.saturating_sub(estimator.text(&title) + 5),
                estimator,
            };
            Ok::<_, String>(format!(
                "{title}\n{}",
                budget.ends_of(&text, "[… Shortened. Read the file for the rest. …]")
            ))
        };
        let described = described.await.unwrap_or_else(|why| {
            skipped.push(format!("I skipped `{name}`: {why}."));
            format!("[The attachment {name} was skipped: {why}.]")
        });
        let _ = write!(request.attached, "\n\n{described}");
    }
    skipped
}

fn image_kind(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("png"),
        [0xff, 0xd8, 0xff, ..] => Some("jpeg"),
        [
            b'R',
            b'I',
            b'F',
            b'F',
            _,
            _,
            _,
            _,
            b'W',
            b'E',
            b'B',
            b'P',
            ..,
        ] => Some("webp"),
        _ => None,
    }
}
