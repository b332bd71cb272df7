//! The one reader: a file's bytes in, its text out.
//!
//! Plain text is only decoded. Whatever needs a parser goes to a confined child process, so that a
//! bad file costs only itself. No text is escaped or cut on the way, so every secret in it can
//! still be found and masked.

mod audio;
mod child;
mod error;
mod feed;
mod format;
mod html;
mod margins;
mod markdown;
mod office;
mod pdf;
mod process;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use url::Url;

use self::{child::Job, format::Content};
pub use self::{
    error::ReadError,
    format::{audio_extension, image_extension, is_document, is_opus},
};
use crate::util::{files::MIB, secrets::Secrets};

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
    /// The pages are the words of a web page or feed, whose markup is text too.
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
    /// Web pages and feeds are given as they are written.
    pub keeps_markup: bool,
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

/// Reads a file of any supported format.
pub async fn read(name: &str, bytes: Vec<u8>, secrets: &Secrets) -> Result<Document, ReadError> {
    read_input(Input::file(name, bytes), secrets).await
}

/// Like `read`, where more is known than a name.
pub async fn read_input(input: Input, secrets: &Secrets) -> Result<Document, ReadError> {
    let recognising = tokio::task::spawn_blocking(move || format::recognise(input));
    let mut document = match recognising.await.map_err(ReadError::unavailable)?? {
        Content::Text(text) => Document::of_text(text),
        Content::ToParse(job, bytes) => {
            let json = process::run(&job, &bytes).await?;
            serde_json::from_slice(&json).map_err(ReadError::unavailable)?
        }
    };
    for page in &mut document.pages {
        page.text = secrets.mask(&page.text);
    }
    Ok(document)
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
