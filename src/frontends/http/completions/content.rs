//! A message's `content`: a text, or a list of texts, images, files and sounds.

use std::fmt;

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use serde::{
    Deserialize, Deserializer,
    de::{Error, SeqAccess, Visitor},
};

use crate::engine::Attachment;

/// As many as a message in Discord can have.
const MAX_ATTACHMENTS: usize = 10;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// What one message holds.
#[derive(Default)]
pub struct Content {
    pub text: String,
    pub attachments: Vec<Attachment>,
}

/// Not an enum with a tag, because serde would first copy each part whole, at many times its size.
#[derive(Deserialize)]
#[serde(expecting = "a part with a `type`")]
struct Part {
    r#type: PartType,
    #[serde(alias = "refusal")]
    text: Option<String>,
    image_url: Option<Image>,
    file: Option<File>,
    input_audio: Option<Audio>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum PartType {
    #[serde(alias = "refusal")]
    Text,
    ImageUrl,
    File,
    InputAudio,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `url`")]
struct Image {
    url: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `filename` and `file_data`")]
struct File {
    filename: Option<String>,
    file_data: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `data` and `format`")]
struct Audio {
    data: String,
    format: String,
}

impl Content {
    fn add(&mut self, part: Part) -> Result<(), String> {
        match part.r#type {
            PartType::Text => {
                self.add_text(&part.text.ok_or("a part of type `text` needs `text`")?);
                Ok(())
            }
            PartType::ImageUrl => {
                let image = part.image_url.ok_or("the part needs `image_url`")?;
                if !image.url.starts_with("data:") {
                    return Err("an image's link is not fetched, so send a `data:` URL".to_owned());
                }
                self.attach("image".to_owned(), &image.url)
            }
            PartType::File => {
                let file = part.file.ok_or("the part needs `file`")?;
                let name = file.filename.unwrap_or_else(|| "file".to_owned());
                self.attach(name, &file.file_data)
            }
            PartType::InputAudio => {
                let audio = part.input_audio.ok_or("the part needs `input_audio`")?;
                self.attach(format!("audio.{}", audio.format), &audio.data)
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }

    /// `data` is base64, alone or in a `data:` URL.
    fn attach(&mut self, name: String, data: &str) -> Result<(), String> {
        if self.attachments.len() == MAX_ATTACHMENTS {
            return Err(format!("a message may have {MAX_ATTACHMENTS} attachments"));
        }
        let encoded = data.rsplit_once(',').map_or(data, |(_header, rest)| rest);
        // The `base64` command breaks its lines.
        let encoded: String = encoded.split_ascii_whitespace().collect();
        let bytes = BASE64
            .decode(encoded)
            .map_err(|_| "an attachment's data is not base64")?;
        let content = Ok(bytes);
        self.attachments.push(Attachment {
            name,
            content,
            is_quoted: false,
        });
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("`content` as a text or a list of parts")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Content, E> {
        let mut content = Content::default();
        content.add_text(text);
        Ok(content)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Content, A::Error> {
        let mut content = Content::default();
        while let Some(part) = parts.next_element()? {
            content.add(part).map_err(A::Error::custom)?;
        }
        Ok(content)
    }
}
