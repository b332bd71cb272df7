//! How a model request fails, sorted by what can be done about it.

use std::path::Path;

use serde_json::Value;

use crate::{
    config::{Model, Provider},
    util::text,
};

const MAX_QUOTED_CHARACTERS: usize = 300;

/// A prompt that is too long is worded in many ways, but each names the room and the excess.
const WINDOW_WORDS: [&str; 3] = ["context", "model length", "prompt"];
const EXCESS_WORDS: [&str; 7] = [
    "exceed",
    "longer than",
    "greater than",
    "too long",
    "too large",
    "overflow",
    "maximum context length",
];
/// The process that runs the model has died, or could not start.
const DEAD_RUNNER: [&str; 7] = [
    "runner",
    "post predict",
    "out of memory",
    "more system memory",
    "unable to load model",
    "cuda error",
    "error was encountered while running the model",
];
/// How the hosts' parsers say that the model wrote a call wrongly.
const BAD_CALL: [&str; 9] = [
    "pars",
    "syntax",
    "eof",
    "expected",
    "invalid character",
    "unmarshal",
    "function name",
    "tool call",
    "tool '",
];
const REFUSED_FEATURES: [(Feature, &[&str]); 3] = [
    (
        Feature::Tools,
        &[
            "does not support tools",
            "tools param requires",
            "tool choice requires",
        ],
    ),
    (
        Feature::Schemas,
        &[
            "response_format",
            "json_schema",
            "json schema",
            "structured output",
        ],
    ),
    (
        Feature::ThinkingLevel,
        &["chat_template_kwargs", "reasoning_effort"],
    ),
];

/// Why a model gave no reply. The text says what happened and what the owner can do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// Wait, or try another host.
    #[error("{0}")]
    Down(String),
    /// Pull it, if allowed.
    #[error("{0}")]
    Missing(String),
    /// Send less.
    #[error("The request does not fit the model's context window.")]
    Overflow,
    /// Ask again without this.
    #[error("{1}")]
    Unsupported(Feature, String),
    /// The reply broke off or made no sense. Ask again.
    #[error("{0}")]
    Garbled(String),
    /// Asking again would not help.
    #[error("{0}")]
    Refused(String),
}

/// A part of a request that some hosts refuse, and say so only when it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Tools,
    Schemas,
    ThinkingLevel,
}

impl Feature {
    /// What doing without it means, for the log.
    pub fn consequence(self) -> &'static str {
        match self {
            Self::Tools => "The model cannot call tools itself there.",
            Self::Schemas => "The model is not held to a schema there.",
            Self::ThinkingLevel => "The host decides whether the model thinks.",
        }
    }
}

impl ModelError {
    pub fn down(model: &Model, cause: &str) -> Self {
        let in_container = ["/.dockerenv", "/run/.containerenv"]
            .iter()
            .any(|marker| Path::new(marker).exists());
        let is_local = matches!(
            model.base_url.host_str(),
            Some("localhost" | "127.0.0.1" | "[::1]")
        );
        let fix = match model.provider {
            _ if in_container && is_local => {
                "In a container, localhost is the container itself: set OLLAMA_HOST to \
                 http://ollama:11434 or http://host.docker.internal:11434, or start the server in \
                 here"
            }
            Provider::Ollama if in_container => {
                "Start Ollama; on the Docker host it must listen on more than localhost \
                 (OLLAMA_HOST=0.0.0.0)"
            }
            Provider::Ollama => "Start it with `ollama serve`, or correct `model.base_url`",
            Provider::OpenAi => "Start the server, or correct its `base_url`",
        };
        let host = address(model);
        Self::Down(format!(
            "The model host at {host} does not answer ({cause}). {fix}."
        ))
    }

    pub fn missing(model: &Model) -> Self {
        let name = &model.name;
        let fix = match model.provider {
            Provider::Ollama => format!("Run `ollama pull {name}`, or set `model.auto_pull: true`"),
            Provider::OpenAi => "Check its name, and that `base_url` ends in /v1".to_owned(),
        };
        let host = address(model);
        Self::Missing(format!(
            "The model {name} is not on the host at {host}. {fix}."
        ))
    }

    pub fn network(model: &Model, error: &reqwest::Error) -> Self {
        Self::down(model, &text::root_cause(error))
    }

    pub fn ended_early() -> Self {
        Self::Garbled("The reply ended early.".to_owned())
    }

    /// Sorts an error that the server itself reported. One within a stream has the status 200.
    pub fn reported(model: &Model, status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let fields = [&json["error"]["message"], &json["error"], &json["message"]];
        let message = fields.into_iter().find_map(Value::as_str);
        let said = text::one_line(message.unwrap_or(body));
        let said = text::clip(&said, MAX_QUOTED_CHARACTERS);
        // What follows `raw=` is the model's own text, which could say anything.
        let lowercase = said.split("raw=").next().unwrap_or_default().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase.contains(phrase));
        let refused_feature = REFUSED_FEATURES.iter().find(|(_, words)| says(words));

        let name = &model.name;
        let host = address(model);
        match (status, refused_feature) {
            (408 | 429 | 502..=504 | 520..=530, _) => {
                Self::down(model, &format!("status {status}: {said}"))
            }
            _ if says(&WINDOW_WORDS) && says(&EXCESS_WORDS) && !says(&["deadline"]) => {
                Self::Overflow
            }
            (400 | 422 | 500 | 501, Some((feature, _))) => Self::Unsupported(
                *feature,
                format!("The host at {host} refused part of a request for {name}: {said}"),
            ),
            (404, _)
                if message.is_some()
                    && says(&["not found", "does not exist"])
                    && says(&["model"]) =>
            {
                Self::missing(model)
            }
            (404 | 405, _) => Self::not_a_model_host(model, &said),
            (401 | 403, _) => Self::Refused(format!(
                "The host at {host} refused us ({said}). {}",
                how_to_get_in(model)
            )),
            (200 | 500, _) if says(&DEAD_RUNNER) => Self::Refused(format!(
                "The host at {host} could not keep {name} running: {said}. Free some memory, \
                 lower `context_window`, or use a smaller model."
            )),
            (200, _) => Self::Garbled(format!("The reply of {name} broke off: {said}")),
            (500, _) if says(&BAD_CALL) => {
                Self::Garbled(format!("The reply of {name} could not be read: {said}"))
            }
            _ => Self::Refused(format!("The host at {host} could not run {name}: {said}")),
        }
    }

    /// Something answers at the address, but not as this kind of host would.
    pub fn not_a_model_host(model: &Model, said: &str) -> Self {
        let said = text::clip(&text::one_line(said), MAX_QUOTED_CHARACTERS);
        let host = address(model);
        let fix = match model.provider {
            Provider::Ollama if host.ends_with("/v1") => {
                "Drop /v1 from `base_url`, or set `provider: openai` if that is no Ollama"
            }
            Provider::Ollama if host.ends_with("/api") => "Drop /api from `base_url`",
            Provider::OpenAi if !host.ends_with("/v1") => {
                "Check `base_url`, which usually ends in /v1, and `provider` and `api_key`"
            }
            Provider::Ollama | Provider::OpenAi => "Check `base_url`, `provider` and `api_key`",
        };
        Self::Refused(format!("The server at {host} said \"{said}\". {fix}."))
    }
}

fn how_to_get_in(model: &Model) -> &'static str {
    if model.provider == Provider::Ollama && model.is_in_the_cloud() {
        "For a cloud model, run `ollama signin` on that host."
    } else {
        "Check `api_key`."
    }
}

/// The host's URL without any password in it.
fn address(model: &Model) -> String {
    let origin = model.base_url.origin().ascii_serialization();
    let path = model.base_url.path().trim_end_matches('/');
    format!("{origin}{path}")
}
