//! Puts a run's call to the policy, with all that the policy needs to know.

use crate::{
    agent::agent_run::AgentRun,
    domain::{effect::Effect, tool_names},
    store::StoreError,
    tools::{
        Intent,
        policy::{self, Decision, Facts},
    },
};

/// `planning` is whether the run is in plan mode, and has no approved plan yet.
pub async fn decide(
    agent_run: &AgentRun,
    tool: &str,
    intent: &Intent,
    planning: bool,
) -> Result<Decision, StoreError> {
    // Rules name every delegation as `Agent(name)`, whichever tool it came by.
    let ruled_tool = match intent.effect {
        Effect::Delegate => tool_names::AGENT,
        _ => tool,
    };
    if !agent_run
        .agent()
        .tools
        .admits_call(ruled_tool, &intent.target)
    {
        return Ok(Decision::Deny(
            "The agent's list of tools does not allow this call.",
        ));
    }

    let turn = agent_run.context.turn.clone();
    let tool = tool.to_owned();
    let read = agent_run.store().read(move |db| {
        let shared = db.is_shared(&turn)?;
        let granted = db.is_granted(turn.request.person.id, &tool)?;
        Ok((shared, granted))
    });
    let (shared, granted) = read.await?;
    let facts = Facts {
        tool: ruled_tool,
        intent,
        rank: agent_run.request().person.rank,
        limits: agent_run.limits(),
        mode: agent_run.agent().mode,
        planning,
        shared,
        granted,
        is_guess: false,
    };
    Ok(policy::decide(&facts, &agent_run.config().permissions))
}
