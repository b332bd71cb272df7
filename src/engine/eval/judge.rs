//! Compares what the agents did with what a case expects.

use itertools::Itertools;
use serde_json::Value;

use crate::{
    agent,
    config::{Case, ExpectedCall},
    domain::{
        message::ToolCall,
        run::Status,
        step::{self, Step},
        tool_names,
        tool_pattern::Pattern,
    },
    engine::Answer,
    util::text,
};

const MAX_QUOTED_CHARACTERS: usize = 200;

/// Whatever was not as expected. `steps` are those of every run of the case.
pub fn faults(case: &Case, answer: &Answer, steps: &[Step], route_only: bool) -> Vec<String> {
    let mut faults = Vec::new();
    let has_finished = match answer.status {
        Status::Done => true,
        Status::Failed => false,
        Status::Partial | Status::Cancelled => route_only,
    };
    if !has_finished {
        let reason = text::clip(&text::one_line(&answer.text), MAX_QUOTED_CHARACTERS);
        faults.push(format!("{}: {reason}", answer.status.as_str()));
    }
    if let Some(wanted) = &case.agent
        && is_routed_rightly(case, steps) == Some(false)
    {
        let chosen = first_decision(steps).unwrap_or_else(|| "no reply".to_owned());
        faults.push(format!("expected {wanted}, got {chosen}"));
    }

    // After the first decision to delegate, nothing is known of the subagent's calls.
    let should_delegate = case
        .agent
        .as_ref()
        .is_some_and(|agent| agent != Case::NO_AGENT);
    let has_called = step::has_calls(steps);
    if !(route_only && should_delegate && has_called) {
        faults.extend(tool_faults(case, steps));
        faults.extend(case.calls.iter().filter_map(|call| call_fault(call, steps)));
    }
    if !route_only {
        let lacking = case
            .contains
            .0
            .iter()
            .filter(|part| !has(&answer.text, part));
        faults.extend(lacking.map(|part| format!("the answer lacks \"{part}\"")));
    }
    faults
}

/// None if the case does not say where the message should go.
pub fn is_routed_rightly(case: &Case, steps: &[Step]) -> Option<bool> {
    let wanted = tool_names::spelled(case.agent.as_ref()?);
    Some(first_decision(steps) == Some(wanted))
}

fn first_decision(steps: &[Step]) -> Option<String> {
    let reply = steps.iter().find_map(Step::as_reply)?;
    let asked = reply.calls.iter().find_map(agent::asked_agent);
    Some(asked.unwrap_or_else(|| Case::NO_AGENT.to_owned()))
}

fn tool_faults(case: &Case, steps: &[Step]) -> Vec<String> {
    let Some(tools) = &case.tools else {
        return Vec::new();
    };
    let mut called: Vec<&str> = step::calls(steps).map(|call| call.name.as_str()).collect();
    if let (Some(tool), []) = (called.first(), &tools.0[..]) {
        return vec![format!("expected no tool, got {tool}")];
    }
    // What was prefetched did not need calling.
    let read = step::read_sources(steps);
    called.extend(read.map(|source| source.tool.as_str()));
    let mut missing = tools.names();
    missing.retain(|wanted| !called.iter().any(|tool| is_tool(wanted, tool)));
    missing
        .iter()
        .map(|tool| format!("{tool} was not called"))
        .collect()
}

fn call_fault(wanted: &ExpectedCall, steps: &[Step]) -> Option<String> {
    let of_tool = || step::calls(steps).filter(|call| is_tool(&wanted.tool, &call.name));
    if of_tool().any(|call| has_arguments(call, wanted)) {
        return None;
    }
    let given = of_tool().map(|call| &call.arguments).join(", ");
    if given.is_empty() {
        return Some(format!("{} was not called", wanted.tool));
    }
    let given = text::clip(&given, MAX_QUOTED_CHARACTERS);
    let mut arguments = wanted
        .arguments
        .iter()
        .map(|(name, part)| format!("{name}: {}", part.0));
    Some(format!(
        "expected {} with {}, got {given}",
        wanted.tool,
        arguments.join(", ")
    ))
}

fn has_arguments(call: &ToolCall, wanted: &ExpectedCall) -> bool {
    wanted
        .arguments
        .iter()
        .all(|(name, part)| match call.arguments.get(name) {
            Some(Value::String(given)) => has(given, &part.0),
            Some(given) => has(&given.to_string(), &part.0),
            None => false,
        })
}

fn is_tool(wanted: &str, tool: &str) -> bool {
    tool == wanted
        || Pattern::parse(wanted)
            .iter()
            .any(|pattern| pattern.concerns(tool))
}

fn has(text: &str, part: &str) -> bool {
    text.to_lowercase().contains(&part.to_lowercase())
}
