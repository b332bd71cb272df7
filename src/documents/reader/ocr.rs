//! The words in photos and scanned pages, as `runtime.ocr` reads them.

use std::path::Path;

use async_trait::async_trait;
use sha2::{Digest, Sha256};
use tokio::{fs, task::spawn_blocking};

use super::{Document, Page, ReadError, Reader, child::Job, pdf, process, tesseract};
use crate::{
    config::{Model, Ocr},
    util::files,
};

/// In the data folder: the text of each picture that was read lately.
pub const FOLDER: &str = "recognised";
/// The longest side of a picture that a model is shown. More costs time, and shows it no more.
pub const MODEL_SIDE: u16 = 2048;
const TESSERACT_SIDE: u16 = 4096;
const MAX_PAGES: usize = 50;
/// The warning that comes with recognised text.
pub const RECOGNISED: &str = "Recognised from a picture, so letters and digits may be wrong";

/// The way to a model that sees.
#[async_trait]
pub trait Viewer: Send + Sync {
    /// The words in a picture, or what went wrong and what to do about it.
    async fn transcribe(&self, model: &Model, picture: &Path) -> Result<String, String>;
}

impl Reader {
    pub(super) async fn read_photo(&self, bytes: &[u8]) -> Result<Document, ReadError> {
        let ocr = self.config.ocr.as_ref().ok_or(ReadError::Unsupported)?;
        let text = self
            .recognise(ocr, &key(ocr, bytes).await?, bytes, None)
            .await?;
        if text.is_empty() {
            return Err(ReadError::NoText);
        }
        Ok(Document {
            caveats: vec![format!("{RECOGNISED}.")],
            ..Document::of_text(text)
        })
    }

    /// Adds the pages that had no text, and says which still have none.
    pub(super) async fn read_scans(
        &self,
        pdf: pdf::Pdf,
        bytes: &[u8],
    ) -> Result<Document, ReadError> {
        let mut document = pdf.document;
        let mut recognised = Vec::new();
        let mut unread = pdf.unread;
        let mut surplus = Vec::new();
        let mut cause = ReadError::Illegible;
        if let Some(ocr) = self.config.ocr.as_ref().filter(|_| !unread.is_empty()) {
            let key = key(ocr, bytes).await?;
            surplus = unread.split_off(unread.len().min(MAX_PAGES));
            for number in &unread {
                match self.recognise(ocr, &key, bytes, Some(*number)).await {
                    Ok(text) if !text.is_empty() => {
                        recognised.push(*number);
                        let number = Some(*number);
                        document.pages.push(Page { number, text });
                    }
                    // The pages that are typed are worth having meanwhile.
                    Err(error @ ReadError::Unavailable(_))
                        if document.pages.len() > recognised.len() =>
                    {
                        document.caveats.push(format!("For its scans, {error}."));
                        break;
                    }
                    Err(error @ ReadError::Unavailable(_)) => return Err(error),
                    Err(error) => cause = error,
                    Ok(_) => {}
                }
            }
        }
        if document.pages.is_empty() {
            return Err(match self.config.ocr {
                Some(_) => cause,
                None if pdf.is_garbled => ReadError::Garbled,
                None => ReadError::Scanned,
            });
        }
        document.pages.sort_by_key(|page| page.number);
        unread.retain(|number| !recognised.contains(number));
        document.is_partial |= !unread.is_empty() || !surplus.is_empty();
        let caveats = [
            pdf::caveat("Scanned, blank or unreadable, and so left out", &unread),
            pdf::caveat(
                &format!("Past the limit of {MAX_PAGES} scanned pages, and so left out"),
                &surplus,
            ),
            pdf::caveat(RECOGNISED, &recognised),
        ];
        document.caveats.splice(..0, caveats.into_iter().flatten());
        Ok(document)
    }

    /// The words in a photo, or on one page of a PDF. They are kept, since that takes seconds.
    async fn recognise(
        &self,
        ocr: &Ocr,
        key: &str,
        bytes: &[u8],
        page: Option<u32>,
    ) -> Result<String, ReadError> {
        let folder = self.config.data_dir.join(FOLDER);
        let kept = folder.join(format!("{key}-{}", page.unwrap_or(0)));
        if let Ok(text) = fs::read_to_string(&kept).await {
            return Ok(text);
        }
        let max_side = match ocr {
            Ocr::Tesseract(_) => TESSERACT_SIDE,
            Ocr::Model(_) => MODEL_SIDE,
        };
        let (job, extension) = match page {
            Some(number) => (Job::Page { number, max_side }, ".png"),
            None => (
                Job::Photo {
                    max_side,
                    only_if_larger: false,
                },
                ".jpeg",
            ),
        };
        let picture = process::run(&job, bytes).await?;
        fs::create_dir_all(&folder)
            .await
            .map_err(ReadError::unavailable)?;
        let text = match ocr {
            Ocr::Tesseract(program) => tesseract::read(program, &picture).await?,
            Ocr::Model(model) => {
                let file = tempfile::NamedTempFile::with_suffix_in(extension, &folder);
                let file = file.map_err(ReadError::unavailable)?;
                fs::write(&file, picture)
                    .await
                    .map_err(ReadError::unavailable)?;
                let words = self.viewer.transcribe(model, file.path()).await;
                words.map_err(ReadError::Unavailable)?
            }
        };
        let text = self.config.secrets.mask(text.trim());
        // If this fails, the picture is read again next time.
        let copy = text.clone();
        let _ = spawn_blocking(move || files::write_atomically(&kept, copy.as_bytes())).await;
        Ok(text)
    }
}

/// Stands for a file as this OCR reads it.
async fn key(ocr: &Ocr, bytes: &[u8]) -> Result<String, ReadError> {
    let both = [ocr.name().as_bytes(), bytes].concat();
    let hashing = spawn_blocking(move || format!("{:.32x}", Sha256::digest(both)));
    hashing.await.map_err(ReadError::unavailable)
}
