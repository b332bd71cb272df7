//! Reads a channel's messages from an id on, oldest first.

use crate::{
    domain::{
        ids::{ChannelId, MessageId},
        platform::PlatformError,
    },
    frontends::discord::{
        connect::rest::{Rest, Span},
        payload::Message,
    },
};

/// How far one such reading has come.
pub struct Pages<'a> {
    rest: &'a Rest,
    channel: ChannelId,
    /// None once the newest message has been read.
    after: Option<MessageId>,
    remaining: usize,
}

impl<'a> Pages<'a> {
    pub fn new(rest: &'a Rest, channel: ChannelId, first: MessageId, max_pages: usize) -> Self {
        Self {
            rest,
            channel,
            after: Some(MessageId(first.0.saturating_sub(1))),
            remaining: max_pages,
        }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Message>>, PlatformError> {
        let span = match self.after {
            Some(after) if self.remaining > 0 => Span::After(after),
            _ => return Ok(None),
        };
        let page = self.rest.page(self.channel, span).await?;
        self.remaining -= 1;
        self.after = match page.messages.last() {
            Some(newest) if page.is_full => Some(newest.id),
            _ => None,
        };
        Ok(Some(page.messages))
    }

    /// False if the pages ran out before the messages did.
    pub fn reached_the_end(&self) -> bool {
        self.after.is_none()
    }
}
