//! Where the settings that `scripts/start` may supply come from. A `Config` has only their values.

use super::{Config, file::ModelFile, load, problem::Source, syntax::env::Env};
use crate::util::files;

const MODEL_VARIABLE: &str = "LLAMERO_MODEL";
const HOST_VARIABLE: &str = "OLLAMA_HOST";
const TOKEN_VARIABLE: &str = "DISCORD_BOT_TOKEN";

/// What decides a value.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// The settings, whatever the usual variable says.
    Settings,
    /// The usual variable, which has this name.
    Variable(&'static str),
    /// The usual variable would, but it is not set.
    Default,
}

/// Where the main model, its host and the Discord token come from.
#[derive(Clone, Copy, Debug)]
pub struct Origins {
    pub model_name: Origin,
    pub base_url: Origin,
    pub has_token_variable: bool,
}

impl Origins {
    /// Reads the files again.
    pub fn of(config: &Config) -> Self {
        let env = Env::load(&config.home, &mut Vec::new());
        // A `_FILE` variable is set even if its file cannot be read.
        let is_set = |name| !matches!(env.get(name), Ok(None));
        let variable_or_default = |name| {
            if is_set(name) {
                Origin::Variable(name)
            } else {
                Origin::Default
            }
        };
        let written = written_model(config).unwrap_or_default();
        let model_name = match written.name {
            Some(name) if name.contains(MODEL_VARIABLE) => variable_or_default(MODEL_VARIABLE),
            _ => Origin::Settings,
        };
        let base_url = match written.base_url {
            Some(_) => Origin::Settings,
            None => variable_or_default(HOST_VARIABLE),
        };
        Self {
            model_name,
            base_url,
            has_token_variable: is_set(TOKEN_VARIABLE),
        }
    }
}

fn written_model(config: &Config) -> Option<ModelFile> {
    let text = files::read_text(&config.file).ok()?;
    let settings = load::read_settings(&Source::new(&config.file, &text))?;
    Some(settings.model)
}
