//! Why a file gives no text.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::{
    MAX_BYTES, MAX_TEXT_BYTES,
    audio::MAX_MINUTES,
    child::{MAX_CPU_SECONDS, MAX_MEMORY_BYTES},
};
use crate::util::files::MIB;

/// Each reads as a clause after "FILE cannot be read: ".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum ReadError {
    #[error(
        "it is a binary file, and not text, PDF, Word, Excel, PowerPoint, OpenDocument or EPUB"
    )]
    Unsupported,
    #[error("it is damaged or incomplete; save or download it again")]
    Damaged,
    #[error("it is encrypted; save a copy without the password")]
    Encrypted,
    #[error("it is a scanned PDF, or has only pictures; install tesseract, or set `runtime.ocr`")]
    Scanned,
    #[error(
        "it is scanned, and no text could be recognised in it; scan it again, upright and sharp"
    )]
    Illegible,
    #[error(
        "its fonts do not say which letters they draw; install tesseract, or set `runtime.ocr`"
    )]
    Garbled,
    #[error("it has no text that the reader can find; if you see some, save it as a PDF")]
    NoText,
    #[error("it is too large: the limit is {} MiB; split it", MAX_BYTES / MIB)]
    TooLarge,
    #[error("it is too large: the limit is {} MiB of text; split it", MAX_TEXT_BYTES / MIB)]
    TooMuchText,
    #[error("it is too large once unpacked, or nested too deeply; split it, or export it as text")]
    TooComplex,
    #[error(
        "it is too large: reading it takes over the limit of {} MiB of memory; split it",
        MAX_MEMORY_BYTES / MIB
    )]
    OutOfMemory,
    #[error("reading it takes over the limit of {MAX_CPU_SECONDS} seconds; split it")]
    TooSlow,
    #[error("it is too long: the limit is {MAX_MINUTES} minutes; split it")]
    TooLong,
    #[error("it holds no table; name a CSV file or a spreadsheet")]
    NoTable,
    /// What is wrong with a query, or with its result as a chart.
    #[error("{0}")]
    Query(String),
    /// No fault of the file's, so a later try may work.
    #[error("the reader could not run ({0}); try again")]
    Unavailable(String),
}

impl ReadError {
    pub(super) fn unavailable(cause: impl Display) -> Self {
        Self::Unavailable(cause.to_string())
    }
}

impl From<anydoc::ConvertError> for ReadError {
    fn from(error: anydoc::ConvertError) -> Self {
        match error {
            anydoc::ConvertError::Unsupported(_) => Self::Unsupported,
            anydoc::ConvertError::Encrypted => Self::Encrypted,
            anydoc::ConvertError::ResourceLimit { .. } => Self::TooComplex,
            _ => Self::Damaged,
        }
    }
}
