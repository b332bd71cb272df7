//! Voice messages and audio files, as words.

use crate::{
    config::Config,
    documents::reader::{self, ReadError},
    model::speech::{self, SpeechError},
    util::text,
};

const MAX_SHOWN_CHARACTERS: usize = 600;

/// Why a recording was not heard, as a clause for whoever sent it.
#[derive(Debug, thiserror::Error)]
pub enum HearingError {
    #[error(
        "voice is not set up; the owner can turn it on with `speech.base_url` and `speech.model` \
         in the settings"
    )]
    NotSetUp,
    #[error(transparent)]
    Unreadable(#[from] ReadError),
    #[error(transparent)]
    Host(#[from] SpeechError),
}

/// What is said in a recording, with secrets masked.
pub async fn hear(
    config: &Config,
    extension: &str,
    bytes: Vec<u8>,
) -> Result<String, HearingError> {
    let host = config.speech.as_ref().ok_or(HearingError::NotSetUp)?;
    let words = if reader::is_opus(&bytes) {
        speech::transcribe(host, "wav", reader::opus_as_wav(&bytes).await?).await?
    } else {
        speech::transcribe(host, extension, bytes).await?
    };
    Ok(config.secrets.mask(&words))
}

/// The answer under what was heard, so that the person can tell a mishearing from a mistake.
pub fn under_heard(heard: &str, answer: String) -> String {
    if heard.is_empty() || answer.is_empty() {
        return answer;
    }
    let heard = text::clip(&text::one_line(heard), MAX_SHOWN_CHARACTERS).replace('`', "'");
    format!("> Heard: `{heard}`\n\n{answer}")
}
