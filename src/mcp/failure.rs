//! Why a server or a request failed, in words that say what to do about it.

use std::time::Duration;

use rmcp::{ServiceError, model::ErrorData};

use super::{http, mend};
use crate::{
    config::{self, Transport},
    util::{files::MIB, logging, text, time},
};

const MAX_CAUSE_CHARS: usize = 300;

/// Why a server is not running.
#[derive(Clone, Debug)]
pub struct Failure {
    /// Finishes the sentence "it is skipped: …".
    pub why: String,
    pub denial: Option<Denial>,
}

impl Failure {
    pub fn denied(denial: Denial, settings: &config::Server) -> Self {
        Self {
            why: denial.explain(settings),
            denial: Some(denial),
        }
    }
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self { why, denial: None }
    }
}

impl From<&str> for Failure {
    fn from(why: &str) -> Self {
        why.to_owned().into()
    }
}

/// Why a remote server does not let us in.
#[derive(Clone, Debug)]
pub enum Denial {
    /// It got no token or a bad one, and answered with this `WWW-Authenticate` header.
    Unknown { challenge: String },
    /// The token is good, but does not allow enough.
    TooFewRights,
    /// The login could not be read or renewed, for this reason.
    Unusable(String),
}

impl Denial {
    pub fn explain(&self, settings: &config::Server) -> String {
        if let Transport::Http { headers, .. } = &settings.transport
            && http::has_authorization(headers)
        {
            return "it refused its `Authorization` header. Check the key under `headers`."
                .to_owned();
        }
        let command = format!("llamero login {}", text::shell_word(&settings.name));
        match self {
            Self::Unknown { .. } => format!(
                "it needs a login. Run `{command}`, or if it takes a key, put that under `headers`."
            ),
            Self::TooFewRights => {
                format!("it needs more rights than its login has. Run `{command}` to grant them.")
            }
            Self::Unusable(cause) => {
                format!("its login cannot be used ({cause}). If this lasts, run `{command}`.")
            }
        }
    }
}

/// Why a request has no result. Each message goes on from the server's name.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("refused the call: {}", .0.message)]
    Refused(ErrorData),
    #[error("did not let the call through")]
    Denied(Denial),
    #[error("gave an answer that cannot be read ({0})")]
    Unreadable(String),
    #[error("asked for {0}, which llamero does not offer")]
    Unsupported(String),
    #[error("kept asking for more, and never finished")]
    Endless,
    #[error("timed out after {}", time::short(*.0))]
    TimedOut(Duration),
    #[error("reported progress, but timed out after {} in all", time::short(*.0))]
    Overran(Duration),
    #[error("became unavailable during the call ({0})")]
    Lost(String),
}

impl From<ServiceError> for RequestError {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) if error.code == mend::UNREADABLE => {
                Self::Unreadable(error.message.into_owned())
            }
            ServiceError::McpError(error) => Self::Refused(error),
            ServiceError::ResponseTooLarge { max_line_length } => {
                Self::Unreadable(format!("it is over {} MiB", max_line_length as u64 / MIB))
            }
            ServiceError::TransportSend(error) => match http::denial(&error) {
                Some(denial) => Self::Denied(denial),
                None if http::is_odd_answer(&error) => Self::Unreadable(cause(&error)),
                None => Self::Lost(cause(&error)),
            },
            other => Self::Lost(cause(&other)),
        }
    }
}

/// The innermost cause, fit to stand in brackets.
pub fn cause(error: &dyn std::error::Error) -> String {
    excerpt(&text::one_line(&text::root_cause(error)), MAX_CAUSE_CHARS)
}

/// The start of a server's words. They are masked first, since half a secret would not be known.
pub fn excerpt(words: &str, max_chars: usize) -> String {
    text::clip(&logging::masked(words.trim()), max_chars)
}
