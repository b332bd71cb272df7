//! How a model request fails, sorted by what can be done about it.

use crate::{
    config::{Model, Provider},
    util::text,
};

/// How Ollama, llama.cpp and vLLM word these two refusals.
const OVERFLOW: [&str; 4] = [
    "exceeds the context",
    "exceeds the available context",
    "longer than the context",
    "maximum context length",
];
const NO_TOOLS: [&str; 3] = [
    "does not support tools",
    "tools param requires",
    "tool choice requires",
];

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
    /// Ask again without tools.
    #[error("{0}")]
    NoTools(String),
    /// The reply broke off or made no sense. Ask again.
    #[error("{0}")]
    Garbled(String),
    /// Asking again would not help.
    #[error("{0}")]
    Refused(String),
}

impl ModelError {
    pub fn down(model: &Model, cause: &str) -> Self {
        let in_container = ["/.dockerenv", "/run/.containerenv"]
            .iter()
            .any(|marker| std::path::Path::new(marker).exists());
        let local = matches!(
            model.base_url.host_str(),
            Some("localhost" | "127.0.0.1" | "[::1]")
        );
        let fix = match model.provider {
            _ if in_container && local => {
                "In a container, localhost is the container itself: set OLLAMA_HOST to http://ollama:11434 or http://host.docker.internal:11434, or start the server in here"
            }
            Provider::Ollama if in_container => {
                "Start Ollama; on the Docker host it must listen on more than localhost (OLLAMA_HOST=0.0.0.0)"
            }
            Provider::Ollama => "Start it with `ollama serve`, or correct `model.base_url`",
            Provider::OpenAi => "Start the server, or correct its `base_url`",
        };
        Self::Down(format!(
            "The model host at {} does not answer ({cause}). {fix}.",
            address(model)
        ))
    }

    pub fn missing(model: &Model) -> Self {
        let Model { name, provider, .. } = model;
        let fix = match provider {
            Provider::Ollama => format!("Run `ollama pull {name}`, or set `model.auto_pull: true`"),
            Provider::OpenAi => "Check its name, and that `base_url` ends in /v1".to_owned(),
        };
        Self::Missing(format!(
            "The model {name} is not on the host at {}. {fix}.",
            address(model)
        ))
    }

    pub fn network(model: &Model, error: &reqwest::Error) -> Self {
        Self::down(model, &text::root_cause(error))
    }

    /// Sorts an error that the server itself reported. `status` is None where it is not known.
    pub fn reported(model: &Model, status: Option<u16>, body: &str) -> Self {
        let json: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
        let message = [&json["error"]["message"], &json["error"], &json["message"]]
            .into_iter()
            .find_map(|field| field.as_str());
        let said = text::clip(&text::one_line(message.unwrap_or(body)), 300);
        let says = |phrases: &[&str]| {
            phrases
                .iter()
                .any(|phrase| said.to_lowercase().contains(phrase))
        };
        let (name, host) = (&model.name, address(model));
        match status {
            _ if says(&OVERFLOW) => Self::Overflow,
            Some(400 | 500) if says(&NO_TOOLS) => Self::NoTools(format!(
                "The model {name} cannot call tools ({said}), so it only chats. Choose one with tool support."
            )),
            Some(404) | None
                if message.is_some()
                    && says(&["not found", "does not exist"])
                    && says(&["model"]) =>
            {
                Self::missing(model)
            }
            Some(408 | 429 | 502..=504) => Self::down(model, &format!("it says: {said}")),
            None if says(&["bad gateway", "unavailable", "gateway time"]) => {
                Self::down(model, &format!("it says: {said}"))
            }
            Some(401 | 403) => Self::Refused(format!(
                "The host at {host} refused us ({said}). Check `api_key`."
            )),
            Some(404) | None => Self::Refused(format!(
                "The server at {host} said \"{said}\". Check `base_url`, `provider` and `api_key`."
            )),
            Some(200) => Self::Garbled(format!("The reply of {name} broke off: {said}")),
            Some(500) if says(&["pars", "unexpected", "invalid character", "syntax"]) => {
                Self::Garbled(format!("The reply of {name} could not be read: {said}"))
            }
            Some(_) => Self::Refused(format!("The host at {host} could not run {name}: {said}")),
        }
    }
}

/// The host's URL without any password in it.
pub fn address(model: &Model) -> String {
    format!(
        "{}{}",
        model.base_url.origin().ascii_serialization(),
        model.base_url.path().trim_end_matches('/')
    )
}
