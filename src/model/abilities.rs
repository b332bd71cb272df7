//! What a model can do, as far as its host says or has shown.

use serde_json::Value;

use super::family::Family;
use crate::{
    config::{Model, Think, ToolCalling},
    domain::message::CallMode,
};

/// Below this many parameters, a model does better when guided.
const SMALL_MODEL: u64 = 4_000_000_000;

/// What a model can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Abilities {
    pub tools: bool,
    pub vision: bool,
    pub schemas: SchemaSupport,
    /// What a request's thinking may be set to: `false`, `true` or a level's name, least first.
    /// Empty if the host refuses to be told.
    pub thinking_levels: Vec<Value>,
    /// The most that the model was trained on, or that its host has loaded it with.
    pub max_window: Option<usize>,
    pub parameters: Option<u64>,
    pub family: Family,
}

/// What a host does with a schema for the reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchemaSupport {
    Followed,
    Ignored,
    /// It fails the request, so none is sent.
    Refused,
}

impl Abilities {
    /// The window that the model really gets.
    pub fn window(&self, model: &Model) -> usize {
        model.window.min(self.max_window.unwrap_or(usize::MAX))
    }

    /// What the model's `tool_calling` comes to.
    pub fn call_mode(&self, model: &Model) -> CallMode {
        let is_small = self.parameters.is_some_and(|count| count < SMALL_MODEL);
        let needs_guiding = is_small || !self.tools;
        match model.tool_calling {
            ToolCalling::Guided => CallMode::Guided,
            ToolCalling::Auto if needs_guiding && self.follows_schemas() => CallMode::Guided,
            ToolCalling::Auto | ToolCalling::Native => CallMode::Native,
        }
    }

    pub fn follows_schemas(&self) -> bool {
        self.schemas == SchemaSupport::Followed
    }

    pub fn can_think(&self) -> bool {
        self.thinking_levels.iter().any(|level| *level != false)
    }

    /// The listed level that comes nearest to the wanted one.
    pub fn thinking_level(&self, wanted: Think) -> Option<&Value> {
        let levels = &self.thinking_levels;
        let listed = |wanted: Value| levels.iter().find(|level| **level == wanted);
        let on = || {
            listed(true.into())
                .or_else(|| listed("medium".into()))
                .or(levels.last())
        };
        match wanted {
            Think::Off => listed(false.into()).or(levels.first()),
            Think::On => on(),
            Think::Level(effort) => listed(effort.as_str().into()).or_else(on),
        }
    }

    /// What the settings ask of the model that it cannot give.
    pub fn shortfalls(&self, model: &Model) -> Vec<String> {
        let name = &model.name;
        let mut shortfalls = Vec::new();
        match self.call_mode(model) {
            CallMode::Native if !self.tools && self.follows_schemas() => shortfalls.push(format!(
                "The model {name} cannot call tools, so it only chats. Set `tool_calling: auto`, \
                 or choose one with tool support."
            )),
            CallMode::Native if !self.tools => shortfalls.push(format!(
                "The model {name} cannot call tools, and its host cannot hold it to a schema, so \
                 it only chats. Choose one with tool support."
            )),
            CallMode::Guided if !self.follows_schemas() => shortfalls.push(format!(
                "The host of {name} cannot hold it to a schema, so guiding it may fail. Set \
                 `tool_calling: auto`."
            )),
            CallMode::Native | CallMode::Guided => {}
        }
        let window = self.window(model);
        if window < model.window {
            shortfalls.push(format!(
                "The model {name} was trained on or loaded with {window} tokens, so that is its \
                 window, not {}. Lower `context_window`.",
                model.window
            ));
        }
        shortfalls
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::config::Effort;

    #[test]
    fn thinking_is_set_to_a_level_that_the_model_lists() {
        let chosen = |levels: Value| {
            let abilities = Abilities {
                tools: true,
                vision: false,
                schemas: SchemaSupport::Followed,
                thinking_levels: serde_json::from_value(levels).unwrap(),
                max_window: None,
                parameters: None,
                family: Family::default(),
            };
            let wanted = [Think::Off, Think::On, Think::Level(Effort::High)];
            json!(wanted.map(|think| abilities.thinking_level(think).cloned()))
        };
        assert_eq!(chosen(json!([false])), json!([false, false, false]));
        assert_eq!(chosen(json!([false, true])), json!([false, true, true]));
        assert_eq!(
            chosen(json!(["low", "medium", "high"])),
            json!(["low", "medium", "high"])
        );
        assert_eq!(chosen(json!([])), json!([null, null, null]));
    }
}
