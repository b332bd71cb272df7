//! Makes a caller's earlier messages a history that fits the window.
//!
//! The oldest are left out, not summarised: the caller sends them all again with each message, so
//! a summary would be paid for every time.

use super::{ChatMessage, retrieved};
use crate::{
    documents::reader::Reader,
    domain::{
        message::{PastMessage, Prompt},
        request::Request,
    },
    engine::{Attachment, intake::attachments},
    model::TokenBudget,
    tools::ConversationFiles,
};

/// Each is saved and read again with every message.
const MAX_EARLIER_ATTACHMENTS: usize = 4;
const GAP: &str = "[…]";
const LEFT_OUT: &str = "[Older messages are left out, for lack of room.]";

/// The caller's instructions and the newest of its messages, in about half the agent's window.
pub async fn of(
    request: &Request,
    instructions: &str,
    mut earlier: Vec<ChatMessage>,
    files: &ConversationFiles,
    reader: &Reader,
) -> Vec<PastMessage> {
    let config = &reader.config;
    let agent = match &request.agent {
        Some(name) => config.agent(name).unwrap_or(&config.main),
        None => &config.main,
    };
    let window = TokenBudget::guessed(agent.model.window);
    let shortened = |text: &str| window.part(4).ends_of(&config.secrets.mask(text), GAP);

    leave_out_old_attachments(&mut earlier);
    let mut messages = Vec::new();
    for message in earlier {
        messages.push(match message {
            ChatMessage::User { text, attachments } => {
                let mut asked = request.clone();
                asked.text = shortened(&retrieved::marked(&text));
                attachments::attach(&mut asked, attachments, files, reader).await;
                PastMessage::User {
                    text: asked.whole_text(),
                    images: asked.images,
                }
            }
            ChatMessage::Assistant(text) => PastMessage::Assistant {
                text: shortened(&text),
            },
        });
    }

    // Not a second system message: templates refuse one, and the first is cached for everyone.
    let instructions = shortened(&retrieved::marked(instructions));
    let mut history = Vec::new();
    if !instructions.is_empty() {
        let text = format!("[My instructions for this conversation]\n{instructions}");
        history.push(PastMessage::user(text));
    }
    let first_kept = first_that_fits(&messages, window.part(2).beside(&instructions));
    if first_kept > 0 {
        history.push(PastMessage::user(LEFT_OUT));
    }
    history.extend(messages.drain(first_kept..));
    history
}

fn leave_out_old_attachments(earlier: &mut [ChatMessage]) {
    let newest_first = earlier.iter_mut().rev().flat_map(attachments_of);
    for attachment in newest_first.skip(MAX_EARLIER_ATTACHMENTS) {
        attachment.content = Err("it is too far back".to_owned());
    }
}

fn attachments_of(message: &mut ChatMessage) -> &mut [Attachment] {
    match message {
        ChatMessage::User { attachments, .. } => attachments,
        ChatMessage::Assistant(_) => &mut [],
    }
}

/// Where the history starts. That moves seldom and far, since each move empties the host's cache.
/// The last exchange always stays.
fn first_that_fits(messages: &[PastMessage], budget: TokenBudget) -> usize {
    let size = |message: &PastMessage| {
        let alone = Prompt::plain(vec![message.to_message(str::to_owned)]);
        budget.estimator.prompt(&alone)
    };
    let sizes: Vec<usize> = messages.iter().map(size).collect();
    let surplus = sizes.iter().sum::<usize>().saturating_sub(budget.tokens);
    if surplus == 0 {
        return 0;
    }

    let to_drop = surplus.next_multiple_of((budget.tokens / 2).max(1));
    let mut first = 0;
    let mut before = 0;
    for (position, message) in messages.iter().enumerate() {
        if matches!(message, PastMessage::User { .. }) {
            first = position;
            if before >= to_drop {
                break;
            }
        }
        before += sizes[position];
    }
    first
}
