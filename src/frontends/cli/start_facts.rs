//! `llamero start-facts`, which `scripts/start` asks so that it need not read the settings itself.

use super::screen;
use crate::config::{Config, Origin, Origins, Provider};

/// Prints one `name=value` to a line. The token itself is never among them.
pub fn run(config: &Config) {
    let origins = Origins::of(config);
    let model = &config.main.model;
    let provider = match model.provider {
        Provider::Ollama => "ollama",
        Provider::OpenAi => "openai",
    };
    // A token that is there but unusable counts, so that `run` gets to say what is wrong with it.
    let has_token = config.gateway.token.is_ok() || origins.has_token_variable;
    let lacks_token = config.gateway.uses_discord && !has_token;
    let model_from = describe(origins.model_name);
    let base_url_from = describe(origins.base_url);

    screen::print(&format!("has_token={}", !lacks_token));
    screen::print(&format!("model={}", model.name));
    screen::print(&format!("model_from={model_from}"));
    screen::print(&format!("provider={provider}"));
    screen::print(&format!("base_url={}", model.base_url));
    screen::print(&format!("base_url_from={base_url_from}"));
}

fn describe(origin: Origin) -> &'static str {
    match origin {
        Origin::Settings => "settings",
        Origin::Variable(name) => name,
        Origin::Default => "default",
    }
}
