//! What Discord sends, cut down to what llamero reads.
//!
//! Discord adds fields and bends its own types, and serenity's models refuse a whole payload for
//! one such field. So each type here picks out what it needs. Only the ids that say what it is
//! about are required: any other value that is missing or odd counts as empty.

mod event;
mod extra;
mod guild;
mod interaction;
mod message;

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

pub use self::{
    event::Event,
    extra::{Extra, ExtraKind},
    guild::{Channel, ChannelKind, Guild, Overwrite, Role},
    interaction::{Action, CommandUse, Interaction},
    message::{Attachment, Body, Message, MessageKind, User},
};
use crate::{domain::ids::RoleId, util::json::items};

/// The escapes of a backslash, of a pair of surrogates, and of half a pair.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let pair = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..";
    Regex::new(&format!(r"\\\\|{pair}|(?<half>\\u[dD][89a-fA-F]..)")).expect("valid")
});

/// None if the text is no JSON. Half an emoji, which is left where a name was cut short, is valid
/// JSON but no character, and becomes `�`.
pub fn parse(json: &str) -> Option<Value> {
    if let Ok(value) = serde_json::from_str(json) {
        return Some(value);
    }
    let mended = ESCAPE.replace_all(json, |escape: &Captures| match escape.name("half") {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => escape[0].to_owned(),
    });
    serde_json::from_str(&mended).ok()
}

/// Discord writes ids as strings, and 0 is none.
pub fn id(json: &Value) -> Option<u64> {
    let number = match json {
        Value::String(digits) => digits.parse().ok(),
        other => other.as_u64(),
    };
    number.filter(|number| *number != 0)
}

/// The roles that a member holds. None if it is not said.
pub fn held_roles(member: &Value) -> Option<Vec<RoleId>> {
    let roles = member["roles"].as_array()?;
    Some(roles.iter().filter_map(id).map(RoleId).collect())
}

/// Those entries of a list that can be read.
pub fn list<T>(json: &Value, read: impl Fn(&Value) -> Option<T>) -> Vec<T> {
    items(json).iter().filter_map(read).collect()
}

fn text(json: &Value) -> String {
    json.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_costs_only_itself() {
        let json = parse(r#"["cut \ud83e", "\udd99 \ud83e\udd99", "\\ud83e"]"#).unwrap();
        assert_eq!(json, serde_json::json!(["cut �", "� 🦙", "\\ud83e"]));
        assert_eq!(parse(r#"[{"id": "1"#), None);
    }
}
