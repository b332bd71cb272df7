//! Which subagents a key may name. Naming one is judged as a delegation to it would be.

use crate::{
    config::{Config, Key},
    domain::{effect::Effect, identity::Limits, tool_names},
    tools::{
        Intent,
        policy::{self, Decision, Facts},
    },
};

pub fn may_ask(config: &Config, key: &Key, subagent: &str) -> bool {
    let facts = Facts {
        tool: tool_names::AGENT,
        intent: &Intent::new(Effect::Delegate, tool_names::spelled(subagent)),
        rank: key.rank,
        limits: Limits::default(),
        mode: config.main.mode,
        planning: false,
        shared: false,
        granted: false,
    };
    policy::decide(&facts, &config.permissions) == Decision::Run
}
