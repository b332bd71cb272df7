//! Keeps a made-up id from reaching a server, where it might be some other thing's.

use serde_json::Value;

use crate::{
    agent::{agent_run::AgentRun, evidence::Evidence, team::toolset::Toolset},
    domain::{message::ToolSpec, step::Step},
    store::StoreError,
    tools::{Call, remote::naming},
    util::text::{self, terms},
};

/// How the result of a call that was held back ends.
pub const LOOK_IT_UP: &str = "is in nothing that you were shown, so nothing was sent. Look it up \
    first, with a tool that lists or searches.";

/// What to make of a change's ids.
pub enum Verdict {
    Seen,
    /// With what the model is told.
    Unseen(String),
    /// The model has been told already, and gives the same id again.
    Insisted,
}

pub async fn check(
    agent_run: &AgentRun,
    toolset: &Toolset,
    spec: &ToolSpec,
    call: &Call,
) -> Result<Verdict, StoreError> {
    let mut ids = naming::ids_in(&call.arguments);
    ids.retain(|(field, id)| !is_a_choice(&spec.parameters["properties"][field], id));
    if ids.is_empty() {
        return Ok(Verdict::Seen);
    }
    let evidence = Evidence::gather(agent_run).await?.before_call(&call.id);
    let seen: Vec<_> = evidence.texts(toolset).map(str::to_lowercase).collect();
    ids.retain(|(_, id)| {
        !seen
            .iter()
            .any(|text| terms::stands_in(text, &id.to_lowercase()))
    });

    let mut refusals = ids
        .iter()
        .map(|(field, id)| format!("The {field} {} {LOOK_IT_UP}", text::label(id)));
    let was_told = |refusal: &String| {
        let mut results = evidence.own.iter().filter_map(Step::as_result);
        results.any(|result| result.text.ends_with(refusal))
    };
    Ok(match refusals.find(|refusal| !was_told(refusal)) {
        Some(refusal) => Verdict::Unseen(refusal),
        None if ids.is_empty() => Verdict::Seen,
        None => Verdict::Insisted,
    })
}

/// Whether the schema itself offers this value.
fn is_a_choice(field: &Value, id: &str) -> bool {
    let choices = [&field["enum"], &field["items"]["enum"]];
    choices
        .iter()
        .any(|list| terms::stands_in(&list.to_string(), id))
}
