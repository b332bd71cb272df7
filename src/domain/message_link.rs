//! Links to Discord messages.

use std::sync::LazyLock;

use regex::Regex;

use super::ids::{ChannelId, MessageId};

/// With the brackets that keep Discord from showing a preview, if it has them.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let host = r"(?:(?:www|ptb|canary)\.)?discord(?:app)?\.com";
    let id = "[1-9][0-9]{0,18}";
    let link = format!("(?i)<?(https?://{host}/channels/(?:@me|{id})/({id})/({id}))>?");
    Regex::new(&link).expect("valid")
});

/// The message that a link leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MessageLink {
    pub channel: ChannelId,
    pub message: MessageId,
}

/// Every such link in a text.
pub fn all_in(text: &str) -> impl Iterator<Item = MessageLink> {
    LINK.captures_iter(text).filter_map(|found| {
        Some(MessageLink {
            channel: ChannelId(found[2].parse().ok()?),
            message: MessageId(found[3].parse().ok()?),
        })
    })
}

/// The text with each such link in `<>`, which says that it is not a page to fetch.
pub fn bracketed(text: &str) -> String {
    LINK.replace_all(text, "<$1>").into_owned()
}
