//! Shows a run that has no stored history what it follows on from: a caller's messages, a job's
//! last answer, or a subagent's own earlier tasks.

use itertools::Itertools;

use crate::{
    agent::agent_run::AgentRun,
    domain::{ids::RunId, step::Step},
    model::TokenBudget,
    store::{self, Db, EarlierAnswer, StoreError},
    util::{text, time},
};

const MAX_TASKS: u32 = 10;
const GAP: &str = "[…]";

/// The step that shows it. None if the run starts afresh.
pub async fn gather(agent_run: &AgentRun) -> Result<Option<Step>, StoreError> {
    let history = &agent_run.request().history;
    if agent_run.is_top() && !history.is_empty() {
        let messages = history.clone();
        return Ok(Some(Step::Replayed { messages }));
    }
    let is_job = agent_run.limits().scheduled;
    let text = if agent_run.may_stay_quiet() && agent_run.request().alert.is_none() {
        last_answer(agent_run).await?
    } else if agent_run.agent().keeps_history && agent_run.conversation().is_none() && !is_job {
        earlier_tasks(agent_run).await?
    } else {
        None
    };
    Ok(text.map(|text| Step::Earlier { text }))
}

async fn last_answer(agent_run: &AgentRun) -> Result<Option<String>, StoreError> {
    let job = agent_run.request().clone();
    let last = agent_run.store().read(move |db| db.last_answer_to(&job));
    let Some(answer) = last.await? else {
        return Ok(None);
    };
    note_whose_words(agent_run, &answer).await?;
    let when = time::local(answer.at, &agent_run.config().zone);
    let quoted = quoted(&answer.text, agent_run.window().part(8));
    Ok(Some(format!(
        "[This job's last answer, from {when}]\n{quoted}"
    )))
}

/// As many of the newest as fit in a quarter of the window.
async fn earlier_tasks(agent_run: &AgentRun) -> Result<Option<String>, StoreError> {
    let agent = agent_run.agent().name.clone();
    let conversation = agent_run.context.turn.conversation;
    let read = agent_run.store().read(move |db| {
        let mut exchanges = Vec::new();
        for answer in db.answers_of(&agent, conversation, MAX_TASKS)? {
            exchanges.push((task_of(db, answer.run)?, answer));
        }
        Ok(exchanges)
    });

    let budget = agent_run.window().part(4);
    let mut left = budget;
    let mut newest_first = Vec::new();
    for (task, answer) in read.await? {
        let task = quoted(&task, budget.part(4));
        let answered = quoted(&answer.text, budget.part(2));
        let exchange = format!("Task:\n{task}\nYour answer:\n{answered}");
        if !left.holds(&exchange) && !newest_first.is_empty() {
            break;
        }
        note_whose_words(agent_run, &answer).await?;
        left = left.beside(&exchange);
        newest_first.push(exchange);
    }
    if newest_first.is_empty() {
        return Ok(None);
    }
    let exchanges = newest_first.iter().rev().join("\n");
    Ok(Some(format!(
        "[Your earlier tasks here, which are done]\n{exchanges}\n[Do only the new task below]"
    )))
}

fn task_of(db: &Db, run: RunId) -> store::Result<String> {
    let mut parts = Vec::new();
    for step in db.steps_of(run)? {
        if let Step::Input { text, .. } | Step::Joined { text, .. } = step {
            parts.push(text);
        }
    }
    Ok(parts.join("\n"))
}

fn quoted(words: &str, budget: TokenBudget) -> String {
    text::quoted(&budget.ends_of(words, GAP))
}

async fn note_whose_words(agent_run: &AgentRun, shown: &EarlierAnswer) -> Result<(), StoreError> {
    if shown.shared {
        agent_run.context.mark_shared().await?;
    }
    Ok(())
}
