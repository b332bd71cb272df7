//! What replies and refusals teach about a model, beyond what its host says.

use tracing::warn;

use super::{
    abilities::{Abilities, SchemaSupport},
    error::{Feature, ModelError},
    provider::Chat,
    reply_stream::Completion,
    tokens::TokenEstimator,
};
use crate::config::ToolCalling;

/// After this many decisions in a row that are not JSON, the host is taken to ignore schemas.
const MAX_IGNORED_SCHEMAS: usize = 5;

/// What a host has shown of one model.
#[derive(Default)]
pub struct Learned {
    pub abilities: Option<Abilities>,
    pub estimator: TokenEstimator,
    /// The size at which we last had it loaded.
    pub num_ctx: Option<usize>,
    ignored_schemas: usize,
}

impl Learned {
    pub fn note_reply(&mut self, chat: &Chat, completion: &Completion) {
        let counted = completion.usage.prompt_tokens.try_into().unwrap_or(0);
        self.estimator = self.estimator.corrected(chat.prompt, counted);

        if chat.prompt.schema.is_none() {
            return;
        }
        if completion.text.trim_start().starts_with('{') {
            self.ignored_schemas = 0;
            return;
        }
        self.ignored_schemas += 1;
        // A model without tools has nothing better to turn to.
        if self.ignored_schemas >= MAX_IGNORED_SCHEMAS
            && chat.model.tool_calling == ToolCalling::Auto
            && let Some(abilities) = &mut self.abilities
            && abilities.tools
            && abilities.follows_schemas()
        {
            let name = &chat.model.name;
            warn!("The host of {name} ignores schemas, so the model makes its own tool calls.");
            abilities.schemas = SchemaSupport::Ignored;
        }
    }

    /// Returns the error. It is `Unsupported` only if the next request will differ.
    pub fn note_failure(&mut self, chat: &Chat, error: ModelError) -> ModelError {
        match &error {
            ModelError::Overflow => self.estimator = self.estimator.after_overflow(),
            ModelError::Missing(_) => self.abilities = None,
            ModelError::Unsupported(feature, why) => {
                let known = self.abilities.as_ref().unwrap_or(chat.abilities);
                let reduced = without(known, *feature);
                if without(chat.abilities, *feature) == *chat.abilities {
                    return ModelError::Refused(why.clone());
                }
                warn!("{why}. {}", feature.consequence());
                for shortfall in reduced.shortfalls(chat.model) {
                    warn!("{shortfall}");
                }
                self.abilities = Some(reduced);
            }
            _ => {}
        }
        error
    }
}

fn without(abilities: &Abilities, feature: Feature) -> Abilities {
    let mut reduced = abilities.clone();
    match feature {
        Feature::Tools => reduced.tools = false,
        Feature::Schemas => reduced.schemas = SchemaSupport::Refused,
        Feature::ThinkingLevel => reduced.thinking_levels.clear(),
    }
    reduced
}
