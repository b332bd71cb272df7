//! Shows a run that has no stored history what it follows on from.

use super::agent_run::AgentRun;
use crate::{
    domain::step::Step,
    store::{EarlierAnswer, StoreError},
    util::{text, time},
};

/// The step that shows it. None if the run starts afresh.
pub async fn gather(agent_run: &AgentRun) -> Result<Option<Step>, StoreError> {
    let history = &agent_run.request().history;
    if agent_run.is_top() && !history.is_empty() {
        let messages = history.clone();
        return Ok(Some(Step::Replayed { messages }));
    }
    if !agent_run.may_stay_quiet() || agent_run.request().alert.is_some() {
        return Ok(None);
    }
    let job = agent_run.request().clone();
    let last = agent_run.store().read(move |db| db.last_answer_to(&job));
    let Some(answer) = last.await? else {
        return Ok(None);
    };
    if answer.shared {
        agent_run.context.mark_shared().await?;
    }
    let text = last_answer(agent_run, &answer);
    Ok(Some(Step::Earlier { text }))
}

fn last_answer(agent_run: &AgentRun, answer: &EarlierAnswer) -> String {
    let when = time::local(answer.at, &agent_run.config().zone);
    let shortened = agent_run.window().part(8).ends_of(&answer.text, "[…]");
    format!(
        "[This job's last answer, from {when}]\n{}",
        text::quoted(&shortened)
    )
}
