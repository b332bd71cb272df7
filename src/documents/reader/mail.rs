//! A saved mail. Its attachments are handed back whole, to be read like any other file.

use itertools::Itertools;
use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use serde::{Deserialize, Serialize};

use super::{
    ReadError, html,
    markdown::{Gap, Markdown},
};

/// A mail's words, and what is attached to it.
#[derive(Serialize, Deserialize)]
pub struct Mail {
    pub text: String,
    pub attachments: Vec<Attached>,
}

/// A file in a mail. The bytes of all come after the `Mail`, one file after another.
#[derive(Serialize, Deserialize)]
pub struct Attached {
    pub name: String,
    pub length: usize,
}

pub fn read(bytes: &[u8]) -> Result<(Mail, Vec<u8>), ReadError> {
    let message = MessageParser::default()
        .parse(bytes)
        .ok_or(ReadError::Damaged)?;
    let mut contents = Vec::new();
    let mut attachments = Vec::new();
    for part in message.attachments() {
        // The library has made a text UTF-8.
        contents.extend_from_slice(part.contents());
        attachments.push(Attached {
            name: name(part),
            length: part.contents().len(),
        });
    }
    let text = write(&message);
    Ok((Mail { text, attachments }, contents))
}

fn write(message: &Message) -> String {
    let mut out = Markdown::default();
    out.heading(1, |out| out.words(message.subject().unwrap_or_default()));
    let headers = [
        ("From: ", people(message.from())),
        ("To: ", people(message.to())),
        ("Cc: ", people(message.cc())),
        (
            "Date: ",
            message
                .date()
                .map(|date| date.to_rfc822())
                .unwrap_or_default(),
        ),
    ];
    for (name, value) in headers {
        out.block(Gap::Line, name, |out| out.words(&value));
    }
    // A sender's plain version is often only a link to the real one.
    for part in message.html_bodies() {
        let words = match &part.body {
            PartType::Text(text) => text.replace("\r\n", "\n"),
            PartType::Html(source) => html::fragment(source),
            _ => continue,
        };
        out.block(Gap::Paragraph, "", |out| out.verbatim(words.trim()));
    }
    out.finish()
}

fn people(address: Option<&Address>) -> String {
    let people = address.into_iter().flat_map(Address::iter);
    let named = people.map(|it| it.name().into_iter().chain(it.address()).join(" "));
    named.collect_vec().join(", ")
}

fn name(part: &MessagePart) -> String {
    let kind = part.content_type().and_then(|it| it.subtype());
    match (part.attachment_name(), &part.body) {
        (name, PartType::Message(_)) => format!(
            "{}.eml",
            name.unwrap_or("forwarded").trim_end_matches(".eml")
        ),
        (Some(name), _) => name.to_owned(),
        (None, _) => format!("unnamed.{}", kind.unwrap_or("txt")),
    }
}
