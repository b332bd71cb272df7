//! The host that turns voice into words.

use url::Url;

use crate::{
    config::{
        file::SpeechFile,
        problem::KeyLocation,
        syntax::{env::Env, values},
    },
    util::secrets::Secret,
};

/// Where recordings are sent.
#[derive(Clone, Debug)]
pub struct Speech {
    /// The whole address of the transcription route.
    pub url: Url,
    pub model: String,
    pub api_key: Option<Secret>,
}

impl Speech {
    /// None if it is not set up. A variable may leave `base_url` empty, to turn it off.
    pub(in crate::config) fn resolve(
        file: &SpeechFile,
        at: &KeyLocation,
        env: &Env,
    ) -> Option<Self> {
        let at_url = at.key("base_url");
        let Some(base_url) = &file.base_url else {
            if file.model.is_some() {
                at_url.error("is missing. Write it like http://localhost:8080/v1.");
            }
            return None;
        };
        let base_url = at_url.ok(env.expand(base_url))?;
        if base_url.trim().is_empty() {
            return None;
        }
        let url = transcription_url(at_url.ok(values::url(&base_url))?);
        if let Some(password) = url.password() {
            env.add_secret(password);
        }

        let at_model = at.key("model");
        let model = at_model.ok(env.expand(file.model.as_deref().unwrap_or_default()))?;
        if model.trim().is_empty() {
            at_model.error("is missing. Name the host's model, such as whisper-1.");
        }
        let api_key = file.api_key.as_deref().map(|key| env.expand_secret(key));
        let api_key = at.key("api_key").ok(api_key.transpose())?;
        Some(Self {
            url,
            model: model.trim().to_owned(),
            api_key: api_key.filter(|key| !key.is_empty()).map(Secret),
        })
    }
}

/// The setting may or may not end in the route.
fn transcription_url(mut url: Url) -> Url {
    const ROUTE: &str = "/audio/transcriptions";
    let base = url.path().trim_end_matches('/').trim_end_matches(ROUTE);
    url.set_path(&format!("{base}{ROUTE}"));
    url
}
