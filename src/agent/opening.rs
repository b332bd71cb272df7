//! A run's first steps. Everything that changes from turn to turn goes here, at the end of the
//! prompt.

use itertools::Itertools;
use jiff::Timestamp;

use super::{
    agent_run::AgentRun, connection, earlier, error::RunError, journal::Journal, prefetch,
    prompt_size, quiet, saved_notes, task::Task, toolset::Toolset, vision,
};
use crate::{
    domain::{ids::TurnId, step::Step},
    store::StoreError,
    util::time,
};

/// Stores the notes, what the run follows on from, whatever is prefetched, and the task.
pub async fn begin(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    journal: &Journal,
) -> Result<(), RunError> {
    // The window, and so what must be shortened, is known only once a host has answered.
    let abilities =
        connection::with_model(agent_run, |model| async { Ok(model.abilities) }).await?;
    prompt_size::log_concerns(&agent_run.registry, toolset, agent_run.window());
    saved_notes::tell_new(agent_run, journal).await?;
    let earlier = earlier::gather(agent_run).await?;
    let prefetched = prefetch::gather(agent_run, toolset, task).await?;

    let (told_turns, news) = news(agent_run).await?;
    let message = agent_run.fit("message.txt", task.whole_text()).await;
    let mut parts = vec![news, format!("{}\n{message}", header(agent_run))];
    let mut images = task.images.clone();
    if !abilities.vision && !images.is_empty() {
        images.clear();
        parts.push(vision::report_unseen_images(agent_run, toolset).await?);
    }
    if agent_run.may_stay_quiet() {
        parts.push(quiet::OFFER.to_owned());
    }
    let text = parts.iter().filter(|part| !part.is_empty()).join("\n\n");
    let input = Step::Input { text, images };

    let run = agent_run.run.id;
    let turn = agent_run.run.turn;
    let conversation = agent_run.conversation();
    let store = agent_run.store().write(move |db| {
        for step in earlier.iter().chain(&prefetched).chain([&input]) {
            db.append(run, conversation, step)?;
        }
        for told in told_turns {
            db.mark_told(told, turn)?;
        }
        Ok(())
    });
    store.await?;
    Ok(journal.reload().await?)
}

/// The turns that were answered beside the conversation since it last heard, and what they said.
async fn news(agent_run: &AgentRun) -> Result<(Vec<TurnId>, String), StoreError> {
    let Some(conversation) = agent_run.conversation() else {
        return Ok((Vec::new(), String::new()));
    };
    let news = agent_run
        .store()
        .read(move |db| db.news(conversation))
        .await?;
    let (turns, texts): (Vec<_>, Vec<_>) = news.into_iter().unzip();
    Ok((turns, agent_run.fit("news.txt", texts.join("\n\n")).await))
}

/// The time, and who is speaking.
fn header(agent_run: &AgentRun) -> String {
    let request = agent_run.request();
    let name = &request.person.name;
    let now = Timestamp::now();
    let clock = time::local(now, &agent_run.config().zone);
    if agent_run.is_delegated() {
        format!("[{clock}]")
    } else if request.limits.scheduled && request.alert.is_none() {
        format!("[{clock}, a scheduled job]")
    } else if agent_run.limits().late {
        let age = time::short(time::between(request.at, now));
        format!("[{clock}, {name}; late: sent {age} ago]")
    } else {
        format!("[{clock}, {name}]")
    }
}
