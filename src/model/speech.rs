//! Transcription, through OpenAI's protocol.

use std::time::Duration;

use reqwest::{
    StatusCode,
    multipart::{Form, Part},
};
use serde_json::Value;

use super::http;
use crate::{
    config::Speech,
    util::{logging, text},
};

/// Later messages in the same channel wait for this one.
const TIME_LIMIT: Duration = Duration::from_mins(5);
const MAX_QUOTED_CHARACTERS: usize = 200;

/// Why a recording gave no words, as a clause for whoever sent it.
#[derive(Debug, thiserror::Error)]
pub enum SpeechError {
    #[error("the speech host could not be reached ({0}); the owner should check `speech.base_url`")]
    Unreachable(String),
    #[error("the speech host took over 5 minutes; send a shorter recording")]
    TooSlow,
    #[error("the speech host refused the key; the owner should check `speech.api_key`")]
    Unauthorized,
    #[error(
        "the speech host has no such route or model; the owner should check `speech.model`, and \
         `speech.base_url`, which usually ends in /v1"
    )]
    NotFound,
    #[error("the speech host gave no text, but {0}: `{1}`")]
    Failed(StatusCode, String),
    #[error("no words were heard in it")]
    Silence,
}

impl From<reqwest::Error> for SpeechError {
    fn from(error: reqwest::Error) -> Self {
        if error.is_timeout() && !error.is_connect() {
            return Self::TooSlow;
        }
        Self::Unreachable(text::root_cause(&error.without_url()))
    }
}

/// The words of a recording, on one line. Hosts tell its format by the extension.
pub async fn transcribe(
    speech: &Speech,
    extension: &str,
    recording: Vec<u8>,
) -> Result<String, SpeechError> {
    let file = Part::bytes(recording).file_name(format!("recording.{extension}"));
    let form = Form::new()
        .text("model", speech.model.clone())
        .text("response_format", "json")
        .part("file", file);
    let mut request = http::CLIENT.post(speech.url.clone()).timeout(TIME_LIMIT);
    if let Some(key) = &speech.api_key {
        request = request.bearer_auth(&key.0);
    }
    let response = request.multipart(form).send().await?;
    let status = response.status();
    let body = response.text().await?;

    let answer: Value = serde_json::from_str(&body).unwrap_or_default();
    match (status, answer["text"].as_str()) {
        (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => Err(SpeechError::Unauthorized),
        (StatusCode::NOT_FOUND, _) => Err(SpeechError::NotFound),
        (_, Some(words)) if status.is_success() => without_silence(words),
        _ => {
            let said = logging::masked(&body).replace('`', "'");
            let said = text::clip(&text::one_line(&said), MAX_QUOTED_CHARACTERS);
            Err(SpeechError::Failed(status, said))
        }
    }
}

fn without_silence(words: &str) -> Result<String, SpeechError> {
    // Whisper's mark for a stretch without sound.
    let words = text::one_line(&words.replace("[BLANK_AUDIO]", ""));
    if words.is_empty() {
        return Err(SpeechError::Silence);
    }
    Ok(words)
}
