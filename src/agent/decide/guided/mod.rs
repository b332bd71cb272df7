//! Guided mode: the model picks from what code has looked up, and code writes the rest.
//!
//! A message is [read](reading) once, into parts that each have a [handler](handlers) and a kind.
//! The parts are handled in order: by a subagent, by picks among a [`server`]'s tools and things,
//! or by a [`worker`] that writes calls of built-in tools. What comes of it is a reply like a native
//! model's, for the same journal, gate and recovery. Then [`compose`] puts the answer together.

mod at_hand;
mod clauses;
mod compose;
mod cutting;
mod english;
mod examples;
mod forms;
mod handlers;
mod hints;
mod joints;
mod reading;
mod reminders;
pub mod rescue;
mod routing;
mod second_looks;
mod server;
mod tool_fit;
mod worker;

use futures_util::FutureExt;

use self::handlers::{Handler, Work};
pub use self::reading::goes_to;
use super::attempt::Attempt;
use crate::{
    agent::{
        calls::delegation_tools,
        error::RunError,
        prompt::render::PromptPrefix,
        team::{registry::AgentRegistry, toolset::Toolset},
    },
    domain::{
        message::{Prompt, ToolCall},
        reading::{Kind, Part},
        step::{self, CallOutcome, Reply, Step},
        tool_names,
    },
    tools::guidance::CallForm,
};

const LEFT_ALONE: &str = "All right, I will leave that as it is.";

/// What comes next for one part of the message.
enum Next {
    Step(Step),
    /// It is handled, and this is what to say of it.
    Said(String),
    /// It is handled, but for the model's own words.
    Talk,
    /// None of its handler's tools does that.
    Unfit,
}

/// One part, and what has happened for it so far.
#[derive(Clone, Copy)]
struct Progress<'a> {
    part: &'a Part,
    steps: &'a [Step],
}

/// The next calls, or else the answer.
pub async fn next_step(attempt: &Attempt<'_>) -> Result<Step, RunError> {
    match advance(attempt).await? {
        Some(step) => Ok(step),
        None => compose::of_parts(attempt).await,
    }
}

/// For a native model whose own words were false. None if it comes to nothing but more of them.
pub async fn step_without_talk(attempt: &Attempt<'_>) -> Result<Option<Step>, RunError> {
    let step = advance(attempt).await?;
    let reply = step.filter(|step| step.as_reply().is_some());
    Ok(reply.or_else(|| compose::by_code(&attempt.journal.own_steps()).map(Step::Reply)))
}

/// Handles parts until one needs calls. None once all are handled.
async fn advance(attempt: &Attempt<'_>) -> Result<Option<Step>, RunError> {
    // Boxed, or the compiler gives up on proving that a whole run can be sent between threads.
    let mut handlers = reading::bring_up_to_date(attempt).boxed().await?;
    loop {
        if reading::is_behind(&attempt.journal.own_steps()) {
            handlers = reading::bring_up_to_date(attempt).boxed().await?;
        }
        let steps = attempt.journal.own_steps();
        let (parts, since) = reading::open_parts(&steps);
        let Some(part) = parts.first() else {
            return Ok(None);
        };
        if let Some(reply) = hand_over(parts, &handlers, &steps) {
            return Ok(Some(Step::Reply(reply)));
        }
        let progress = Progress { part, steps: since };
        let work = handlers::named(&handlers, &part.handler).map(|handler| &handler.work);
        let said = match work_on(attempt, progress, work.unwrap_or(&Work::Chat)).await? {
            Next::Step(step) => return Ok(Some(step)),
            Next::Said(words) => Some(words),
            Next::Talk => None,
            Next::Unfit if reading::try_another_handler(attempt, parts).boxed().await? => continue,
            Next::Unfit => Some(worker::NO_TOOL_FITS.to_owned()),
        };
        attempt.journal.append(Step::PartDone { said }).await?;
    }
}

/// If all of the message is for subagents, their answers are this run's.
fn hand_over(parts: &[Part], handlers: &[Handler], steps: &[Step]) -> Option<Reply> {
    if step::has_calls(steps) || step::said_of_parts(steps).next().is_some() {
        return None;
    }
    let call_for = |part: &Part| match &handlers::named(handlers, &part.handler)?.work {
        Work::Subagent(agent) if part.kind != Kind::Prohibition => {
            Some(delegation_tools::call_to(agent, &part.words))
        }
        _ => None,
    };
    Some(Reply {
        hands_over: true,
        ..Reply::calling(parts.iter().map(call_for).collect::<Option<_>>()?)
    })
}

async fn work_on(
    attempt: &Attempt<'_>,
    progress: Progress<'_>,
    work: &Work,
) -> Result<Next, RunError> {
    let first_result = step::finished_calls(progress.steps).next();
    let call = |call| Next::Step(Step::Reply(Reply::calling(vec![call])));
    let is_a_question = progress.part.kind == Kind::Question;
    let only_answers = matches!(work, Work::Chat)
        || is_a_question
            && matches!(work, Work::Tools(forms) if forms.iter().any(CallForm::reads_files));
    if only_answers {
        if let Some(next) = at_hand::next(attempt, progress).boxed().await? {
            return Ok(next);
        }
        if let Some(next) = at_hand::titles::next(attempt, progress).boxed().await? {
            return Ok(next);
        }
    }
    Ok(match (work, first_result) {
        (Work::Chat, _) => Next::Talk,
        _ if progress.part.kind == Kind::Prohibition => Next::Said(LEFT_ALONE.to_owned()),
        (Work::Subagent(agent), None) => {
            call(delegation_tools::call_to(agent, &progress.part.words))
        }
        (Work::Subagent(_), Some((_, result))) if result.outcome == CallOutcome::Denied => {
            Next::Said(format!("I did not do that. {}", result.text))
        }
        (Work::Subagent(_), Some((_, result))) => Next::Said(result.text.clone()),
        (Work::Skill(name), None) => call(ToolCall::new(
            tool_names::SKILL,
            serde_json::json!({"name": name}),
        )),
        // A skill may speak of any tool.
        (Work::Skill(_), Some(_)) => {
            worker::next(
                attempt,
                progress,
                forms::all(attempt.toolset, &progress.part.words),
            )
            .await?
        }
        (Work::Tools(forms), _) => worker::next(attempt, progress, forms.clone()).await?,
        (Work::Server(name), _) => server::next(attempt, progress, name.as_deref()).await?,
    })
}

/// The start of the requests that carry the run's whole history.
pub fn prefix(toolset: &Toolset, routes: bool) -> PromptPrefix {
    let forms = forms::built_in(toolset);
    if routes || forms.is_empty() {
        toolset.chat_prefix()
    } else {
        worker::prefix(toolset, forms)
    }
}

/// How the orchestrator's chat and routing requests start.
pub async fn first_requests(registry: &AgentRegistry, toolset: &Toolset) -> Vec<Prompt> {
    let handlers = handlers::of(registry, toolset).await;
    vec![
        toolset.chat_prefix().start,
        examples::routing(toolset, &handlers).start,
    ]
}
