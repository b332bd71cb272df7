//! The one reader: a file's bytes in, its text out.
//!
//! Plain text is only decoded. Whatever needs a parser goes to a confined child process, so that a
//! bad file costs only itself. No text is escaped or cut on the way, so every secret in it can
//! still be found and masked.

mod audio;
mod calendar;
mod child;
mod error;
mod feed;
mod format;
mod html;
mod mail;
mod margins;
mod markdown;
mod numbering;
mod ocr;
mod office;
mod package;
mod pdf;
mod pictures;
mod process;
pub mod table;
mod tesseract;

use std::sync::Arc;

use futures_util::{FutureExt, future::BoxFuture};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use url::Url;

use self::{child::Job, format::Content};
pub use self::{
    error::ReadError,
    format::{audio_extension, image_extension, is_document, is_mail_or_calendar, is_opus},
    ocr::{FOLDER as RECOGNISED_FOLDER, RECOGNISED, Viewer},
};
use crate::{
    config::Config,
    util::{files::MIB, text},
};

/// Of one mail, with those of the mails in it.
const MAX_ATTACHMENTS: usize = 30;
/// The largest file that is read.
pub const MAX_BYTES: u64 = 64 * MIB;
/// The most text that a file may have.
pub const MAX_TEXT_BYTES: u64 = 20 * MIB;

/// What a file says, with secrets masked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Document {
    pub pages: Vec<Page>,
    /// Sentences on what the file holds that the pages do not.
    pub caveats: Vec<String>,
    /// Some of its text is missing, as a caveat says.
    pub is_partial: bool,
    /// The pages are the words of a web page, feed or calendar, whose markup is text too.
    pub from_markup: bool,
}

/// One page of a PDF, or all of any other file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// From 1. Only a PDF's pages have one.
    pub number: Option<u32>,
    pub text: String,
}

/// A file, with what is known of it.
#[derive(Default)]
pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
    /// Its `Content-Type`, if it was served.
    pub content_type: Option<String>,
    /// Where its relative links start.
    pub url: Option<Url>,
    /// Web pages, feeds, mails and calendars are given as they are written.
    pub keeps_markup: bool,
    /// CSV is given like a sheet, so that it is plain which row names the columns.
    pub tidies_tables: bool,
}

impl Input {
    pub fn file(name: &str, bytes: Vec<u8>) -> Self {
        Self {
            name: name.to_owned(),
            bytes,
            ..Self::default()
        }
    }
}

/// Reads files by one home's settings.
pub struct Reader {
    pub config: Arc<Config>,
    pub viewer: Arc<dyn Viewer>,
}

impl Reader {
    /// Reads a file of any supported format.
    pub async fn read(&self, input: Input) -> Result<Document, ReadError> {
        let mut attachments_left = MAX_ATTACHMENTS;
        let mut document = self.read_unmasked(input, &mut attachments_left).await?;
        let texts = document.pages.iter_mut().map(|page| &mut page.text);
        for text in texts.chain(&mut document.caveats) {
            *text = self.config.secrets.mask(text);
        }
        Ok(document)
    }

    fn read_unmasked<'a>(
        &'a self,
        input: Input,
        attachments_left: &'a mut usize,
    ) -> BoxFuture<'a, Result<Document, ReadError>> {
        let home_zone = self.config.zone.iana_name().map(str::to_owned);
        let recognise = move || format::recognise(input, home_zone);
        async move {
            let recognising = tokio::task::spawn_blocking(recognise);
            let (job, bytes) = match recognising.await.map_err(ReadError::unavailable)?? {
                Content::Text(text) => return Ok(Document::of_text(text)),
                Content::Photo(bytes) => return self.read_photo(&bytes).await,
                Content::ToParse(job, bytes) => (job, bytes),
            };
            let output = process::run(&job, &bytes).await?;
            match job {
                Job::Pdf => self.read_scans(process::unpack(output)?.0, &bytes).await,
                Job::Mail => self.read_attachments(output, attachments_left).await,
                _ => Ok(process::unpack(output)?.0),
            }
        }
        .boxed()
    }

    /// The mail that a child has parsed, and then each attachment under its name.
    async fn read_attachments(
        &self,
        output: Vec<u8>,
        left: &mut usize,
    ) -> Result<Document, ReadError> {
        let (mail, contents): (mail::Mail, _) = process::unpack(output)?;
        let mut contents = &contents[..];
        let mut texts = vec![mail.text];
        let mut caveats = Vec::new();
        let mut is_partial = false;
        for attached in mail.attachments {
            let name = text::label(&self.config.secrets.mask(&attached.name));
            let bytes = contents
                .split_off(..attached.length)
                .ok_or(ReadError::Damaged)?;
            let Some(rest) = left.checked_sub(1) else {
                is_partial = true;
                caveats.push(format!(
                    "Only its first {MAX_ATTACHMENTS} attachments are read."
                ));
                break;
            };
            *left = rest;
            texts.push(format!("# Attachment: {name}"));
            let input = Input {
                tidies_tables: true,
                ..Input::file(&attached.name, bytes.to_vec())
            };
            match self.read_unmasked(input, left).await {
                Ok(document) => {
                    is_partial |= document.is_partial;
                    caveats.extend(document.caveats.iter().map(|it| format!("Of {name}: {it}")));
                    texts.extend(document.pages.iter().map(Page::titled));
                }
                // Most pictures in a mail are logos.
                Err(ReadError::NoText | ReadError::Unsupported)
                    if image_extension(bytes).is_some() => {}
                Err(why) => {
                    is_partial = true;
                    caveats.push(format!("Its attachment {name} cannot be read: {why}."));
                }
            }
            if texts.iter().map(String::len).sum::<usize>() as u64 > MAX_TEXT_BYTES {
                return Err(ReadError::TooMuchText);
            }
        }
        Ok(Document {
            caveats,
            is_partial,
            ..Document::of_text(texts.join("\n\n"))
        })
    }
}

/// A photo as a model is shown it, which is a JPEG. None if it can be shown as it is.
pub async fn scaled_down(photo: &[u8]) -> Option<Vec<u8>> {
    let job = Job::Photo {
        max_side: ocr::MODEL_SIDE,
        only_if_larger: true,
    };
    let smaller = process::run(&job, photo).await.ok();
    smaller.filter(|smaller| !smaller.is_empty())
}

/// A recording for which `is_opus` holds, as WAV.
pub async fn opus_as_wav(bytes: &[u8]) -> Result<Vec<u8>, ReadError> {
    process::run(&Job::Opus, bytes).await
}

impl Document {
    fn of_text(text: String) -> Self {
        Self {
            pages: vec![Page { number: None, text }],
            ..Self::default()
        }
    }

    /// All of it as a model is shown it: the caveats, then each page under its number.
    pub fn text(&self) -> String {
        let caveats = self.caveats.iter().map(|caveat| format!("[{caveat}]"));
        caveats
            .chain(self.pages.iter().map(Page::titled))
            .join("\n")
    }

    /// Each page's number, with the line of `text` on which it starts. Lines count from 1.
    pub fn page_starts(&self) -> Vec<(u32, usize)> {
        let mut starts = Vec::new();
        let mut line = self.caveats.len() + 1;
        for page in &self.pages {
            if let Some(number) = page.number {
                starts.push((number, line));
                line += page.titled().split('\n').count();
            }
        }
        starts
    }
}

impl Page {
    fn titled(&self) -> String {
        match self.number {
            Some(number) => format!("[Page {number}]\n{}", self.text),
            None => self.text.clone(),
        }
    }
}
