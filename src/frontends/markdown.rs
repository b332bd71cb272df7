//! A command's reply as Markdown, for Discord and the terminal.

use crate::{engine::commands::Reply, util::secrets::Secrets};

/// The reply without any secret. Take `secrets` from the settings as they are after the command,
/// which may have reloaded them.
pub fn render(reply: &Reply, secrets: &Secrets) -> String {
    let Reply::Sentence(text) = reply;
    secrets.mask(text)
}
