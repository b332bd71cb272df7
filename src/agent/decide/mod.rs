//! Gets a run's next step from its model: in which mode, and within the window.

pub mod attempt;
pub mod chosen_calls;
pub mod connection;
pub mod decision;
pub mod guided;
pub mod native;
pub mod recording;
pub mod repair;
pub mod surroundings;

use self::{attempt::Attempt, connection::ModelConnection};
use super::{
    agent_run::AgentRun,
    error::RunError,
    journal::Journal,
    moves,
    prompt::{
        compact::{Compaction, Urgency},
        render::PromptPrefix,
        size::PromptSize,
    },
    task::Task,
    team::{registry::AgentRegistry, toolset::Toolset},
};
use crate::{
    config::Model,
    domain::{
        message::{CallMode, Prompt},
        step::Step,
    },
    model::{Abilities, ModelError, TokenBudget},
};

/// What is done about the window before each try.
const TRIES: [Urgency; 3] = [Urgency::Due, Urgency::Overflowed, Urgency::Overflowed];

/// Returns the model's reply or the correction that it earned, and the mode that it came by.
pub async fn next_step(
    agent_run: &AgentRun,
    toolset: &Toolset,
    journal: &Journal,
    task: &Task,
) -> Result<(Step, CallMode), RunError> {
    let attempt = |connection| {
        let attempt = Attempt::new(agent_run, toolset, journal, task, connection);
        within_window(agent_run, attempt)
    };
    connection::with_model(agent_run, attempt).await
}

async fn within_window(
    agent_run: &AgentRun,
    attempt: Attempt<'_>,
) -> Result<(Step, CallMode), RunError> {
    let connection = &attempt.connection;
    let mode = mode(connection, attempt.journal);
    let compaction = Compaction {
        agent_run,
        journal: attempt.journal,
        connection,
        prefix: prefix(agent_run, attempt.toolset, connection, mode),
    };
    for urgency in TRIES {
        compaction.compact_if_needed(urgency).await?;
        let step = match mode {
            CallMode::Native => native::next_step(&attempt).await,
            CallMode::Guided => guided::next_step(&attempt).await,
        };
        if !matches!(step, Err(RunError::Model(ModelError::Overflow))) {
            return Ok((step?, mode));
        }
    }
    let window = connection.window().tokens;
    let size = PromptSize::of(attempt.toolset, TokenBudget::guessed(window));
    Err(RunError::Other(format!(
        "The request does not fit the context window of {}, which is {window} tokens. Its fixed \
         prompt takes about {} ({}). Send less, or raise `context_window`.",
        attempt.toolset.agent.name, size.tokens, size.largest_parts
    )))
}

/// A native model that keeps slipping gets its last try guided, as does one that is rescued.
fn mode(connection: &ModelConnection, journal: &Journal) -> CallMode {
    let abilities = &connection.abilities;
    let steps = journal.own_steps();
    let needs_guiding =
        moves::slips_in_a_row(&steps) >= moves::MAX_RETRIES || guided::rescue::is_under_way(&steps);
    if needs_guiding && abilities.tools && abilities.follows_schemas() {
        CallMode::Guided
    } else {
        abilities.call_mode(connection.model)
    }
}

/// The start of the requests that carry the run's whole history.
fn prefix(
    agent_run: &AgentRun,
    toolset: &Toolset,
    connection: &ModelConnection,
    mode: CallMode,
) -> PromptPrefix {
    match mode {
        CallMode::Native => native::prefix(toolset, &connection.abilities),
        CallMode::Guided => guided::prefix(toolset, agent_run.routes()),
    }
}

/// Summarises now, while nobody waits, what the next turn would have to.
pub async fn compact_early(
    agent_run: &AgentRun,
    toolset: &Toolset,
    journal: &Journal,
) -> Result<(), RunError> {
    let compact = |connection| async move {
        let mode = mode(&connection, journal);
        let compaction = Compaction {
            agent_run,
            journal,
            connection: &connection,
            prefix: prefix(agent_run, toolset, &connection, mode),
        };
        compaction.compact_if_needed(Urgency::Idle).await
    };
    connection::with_model(agent_run, compact).await
}

/// Requests that leave the start of the orchestrator's in its host's cache. The one that it needs
/// first comes last, for hosts that keep only one.
pub async fn warm_up_prompts(
    registry: &AgentRegistry,
    toolset: &Toolset,
    model: &Model,
    abilities: &Abilities,
) -> Vec<Prompt> {
    let starts = match abilities.call_mode(model) {
        CallMode::Native => vec![native::prefix(toolset, abilities).start],
        CallMode::Guided => guided::first_requests(registry, toolset).await,
    };
    let shortest = |start: Prompt| Prompt {
        max_tokens: Some(1),
        ..start.followed_by("Hi")
    };
    starts.into_iter().map(shortest).collect()
}
