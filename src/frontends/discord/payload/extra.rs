//! What people see in a message besides its text and its files.

use itertools::Itertools;
use serde_json::Value;

use crate::util::{json::items, text};

/// One such thing, in words.
#[derive(Clone)]
pub struct Extra {
    pub kind: ExtraKind,
    pub text: String,
}

/// What an [`Extra`] is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExtraKind {
    /// A card that a bot or a webhook made.
    Embed,
    /// A card that Discord made for a link, in the words of the page.
    LinkPreview,
    /// Buttons, menus and blocks of text.
    Components,
    Poll,
    Sticker,
}

/// Those of a message that have any words.
pub fn all_of(message: &Value) -> Vec<Extra> {
    let content = message["content"].as_str().unwrap_or_default();
    let mut extras = Vec::new();
    for embed in items(&message["embeds"]) {
        extras.push(Extra::new(embed_kind(embed, content), embed_lines(embed)));
    }
    let components = items(&message["components"]).iter();
    let component_lines = components.flat_map(component_lines).collect();
    extras.push(Extra::new(ExtraKind::Components, component_lines));
    extras.push(Extra::new(ExtraKind::Poll, poll_lines(&message["poll"])));
    for sticker in items(&message["sticker_items"]) {
        extras.push(Extra::new(
            ExtraKind::Sticker,
            vec![line([&sticker["name"]])],
        ));
    }
    extras.retain(|extra| !extra.text.is_empty());
    extras
}

impl Extra {
    fn new(kind: ExtraKind, mut lines: Vec<String>) -> Self {
        lines.retain(|line| !line.is_empty());
        let text = lines.join("\n");
        Self { kind, text }
    }
}

/// Some sites' previews are of the same type as a bot's card, and only their link tells.
fn embed_kind(embed: &Value, content: &str) -> ExtraKind {
    let is_rich = embed["type"].as_str().is_none_or(|kind| kind == "rich");
    let url = embed["url"].as_str();
    if is_rich && !url.is_some_and(|url| content.contains(url)) {
        ExtraKind::Embed
    } else {
        ExtraKind::LinkPreview
    }
}

fn embed_lines(embed: &Value) -> Vec<String> {
    let mut lines = vec![
        line([&embed["author"]["name"]]),
        line([&embed["title"]]),
        line([&embed["description"]]),
    ];
    for field in items(&embed["fields"]) {
        lines.push(line([&field["name"], &field["value"]]));
    }
    lines.push(line([&embed["footer"]["text"]]));
    lines
}

/// Goes by the fields and not by the type, so that new types are read too.
fn component_lines(component: &Value) -> Vec<String> {
    if !component.is_object() {
        return Vec::new();
    }
    let fields = [
        "content",
        "label",
        "placeholder",
        "name",
        "description",
        "url",
    ];
    let mut lines = vec![line(fields.map(|field| &component[field]))];
    for children in ["components", "options", "items"] {
        lines.extend(items(&component[children]).iter().flat_map(component_lines));
    }
    lines.extend(component_lines(&component["accessory"]));
    lines
}

fn poll_lines(poll: &Value) -> Vec<String> {
    let mut lines = vec![line([&poll["question"]["text"]])];
    for answer in items(&poll["answers"]) {
        let media = &answer["poll_media"];
        let choice = line([&media["emoji"]["name"], &media["text"]]);
        lines.push(match votes(poll, answer) {
            Some(votes) => format!("- {choice} ({})", text::plural(votes, "vote")),
            None => format!("- {choice}"),
        });
    }
    lines
}

/// None where Discord sends no results. It lists no answer that is without votes.
fn votes(poll: &Value, answer: &Value) -> Option<usize> {
    let counts = poll["results"]["answer_counts"].as_array()?;
    let counted = counts
        .iter()
        .find(|count| count["id"] == answer["answer_id"]);
    let votes = counted.and_then(|counted| counted["count"].as_u64());
    votes.unwrap_or_default().try_into().ok()
}

/// Those of the values that have words, with colons between them. Bots fill the fields that they
/// want blank with a zero-width space.
fn line<const N: usize>(values: [&Value; N]) -> String {
    let is_blank = |c: char| c.is_whitespace() || c == '\u{200b}';
    let texts = values.into_iter().filter_map(Value::as_str);
    let trimmed = texts.map(|text| text.trim_matches(is_blank));
    trimmed.filter(|text| !text.is_empty()).join(": ")
}
