//! Downloads the files that come with a message.

use std::{sync::LazyLock, time::Duration};

use futures_util::future::join_all;

use crate::{
    engine::{Attachment, MAX_ATTACHMENT_BYTES},
    frontends::discord::payload,
    util::{files::MIB, text},
};

const MAX_ATTACHMENTS: usize = 10;
const MAX_SILENCE: Duration = Duration::from_mins(1);
/// Enough for the largest file at 1 Mbit/s.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_mins(5);

static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let builder = reqwest::Client::builder()
        .read_timeout(MAX_SILENCE)
        .timeout(DOWNLOAD_TIMEOUT);
    builder.build().unwrap_or_default()
});

/// Why a file was not taken, in words for whoever sent it.
#[derive(Debug, thiserror::Error)]
enum DownloadError {
    #[error("I take {MAX_ATTACHMENTS} files at a time")]
    TooMany,
    #[error("it is too large; the limit is {} MiB", MAX_ATTACHMENT_BYTES / MIB)]
    TooLarge,
    #[error("it could not be downloaded ({0}); please send it again")]
    Failed(String),
}

impl From<reqwest::Error> for DownloadError {
    fn from(error: reqwest::Error) -> Self {
        Self::Failed(text::root_cause(&error.without_url()))
    }
}

/// The attachments of the message and of the one that it replies to, with those of their forwards.
pub async fn download(message: &payload::Message) -> Vec<Attachment> {
    let mut files = files_of(message);
    if let Some(parent) = &message.referenced {
        files.extend(files_of(parent));
    }
    let own_count = message.body.attachments.len();
    let mut downloads = Vec::new();
    for (position, file) in files.into_iter().enumerate() {
        downloads.push(attachment(position, file, position >= own_count));
    }
    join_all(downloads).await
}

fn files_of(message: &payload::Message) -> Vec<&payload::Attachment> {
    let forwards = &message.forwards;
    let forwarded = forwards.iter().flat_map(|forward| &forward.attachments);
    message.body.attachments.iter().chain(forwarded).collect()
}

async fn attachment(position: usize, file: &payload::Attachment, is_quoted: bool) -> Attachment {
    let content = if position < MAX_ATTACHMENTS {
        fetch(file).await
    } else {
        Err(DownloadError::TooMany)
    };
    Attachment {
        name: file.filename.clone(),
        content: content.map_err(|why| why.to_string()),
        is_quoted,
    }
}

/// serenity's own download has no limit on size or time.
async fn fetch(file: &payload::Attachment) -> Result<Vec<u8>, DownloadError> {
    if file.size > MAX_ATTACHMENT_BYTES {
        return Err(DownloadError::TooLarge);
    }
    let mut response = CLIENT.get(&file.url).send().await?.error_for_status()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() as u64 > MAX_ATTACHMENT_BYTES {
            return Err(DownloadError::TooLarge);
        }
    }
    Ok(bytes)
}
