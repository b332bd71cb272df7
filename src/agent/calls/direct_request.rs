//! The gate for a request that goes straight to a subagent: by `/ask`, in its own channel, as its
//! job or through the API. It meets the rules that a delegation would.

use serde_json::json;

use super::approval;
use crate::{
    agent::agent_run::AgentRun,
    config::{Config, ORCHESTRATOR, PermissionMode},
    domain::{
        effect::Effect,
        message::ToolCall,
        request::{Mode, Request},
        run::{Outcome, Status},
        tool_names::{self, AGENT},
        tool_pattern::Pattern,
    },
    store::StoreError,
    tools::{
        Intent, ToolError,
        policy::{self, Decision, Facts},
    },
};

/// No model's call has an id this short.
const CALL_ID: &str = "entry";

/// What the rules say of handing this request to the agent that it names.
pub fn decide(config: &Config, request: &Request) -> Decision {
    let Some(agent) = &request.agent else {
        return Decision::Run;
    };
    let was_delegated = !request.chain.is_empty();
    if was_delegated || agent == ORCHESTRATOR {
        return Decision::Run;
    }

    let intent = Intent::new(Effect::Delegate, tool_names::spelled(agent));
    // The top-level `disallowed_tools` are about what may be chosen. A bare `Agent` there only
    // stops agents from delegating, and the agent of a channel or a job is the owner's choice.
    let is_chosen = request.mode == Mode::Aside || request.place.channel().is_none();
    let names_it = |rule: &Pattern| rule.subject.is_some() && rule.catches(AGENT, &intent.target);
    if is_chosen && config.main.tools.deny.iter().any(names_it) {
        return Decision::Deny(policy::FORBIDDEN);
    }

    let facts = Facts {
        tool: AGENT,
        intent: &intent,
        rank: request.person.rank,
        limits: request.limits,
        // None of these makes a difference to a delegation.
        mode: PermissionMode::Default,
        planning: false,
        shared: request.shared,
        granted: false,
        is_guess: false,
    };
    policy::decide(&facts, &config.permissions)
}

/// How the turn ends if its own run may not begin. It asks an owner where the rules say so.
pub(in crate::agent) async fn refusal(agent_run: &AgentRun) -> Result<Option<Outcome>, StoreError> {
    let name = &agent_run.agent().name;
    let request = agent_run.request();
    let permitted = match decide(agent_run.config(), request) {
        Decision::Run => Ok(()),
        Decision::Deny(why) => Err(ToolError::Denied(why)),
        Decision::Ask { always } => {
            let call = ToolCall {
                id: CALL_ID.to_owned(),
                name: tool_names::ask_tool(name),
                arguments: json!({"prompt": request.text}),
            };
            approval::require(agent_run, approval::question(agent_run, call, always)).await
        }
    };
    match permitted {
        Ok(()) => Ok(None),
        Err(ToolError::Fatal(error)) => Err(error),
        Err(why) => Ok(Some(Outcome::new(Status::Failed, explain(name, &why)))),
    }
}

/// For the person who asked.
pub fn explain(agent: &str, why: &dyn std::fmt::Display) -> String {
    format!("I cannot hand this to `{agent}`. {why}")
}
