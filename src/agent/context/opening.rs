//! A run's first steps. Everything that changes from turn to turn goes here, at the end of the
//! prompt.

use std::path::PathBuf;

use itertools::Itertools;

use super::{
    briefing, earlier, heading, lessons::Lessons, on_demand, prefetch, saved_notes,
    sent_files::SentFiles, vision,
};
use crate::{
    agent::{
        agent_run::AgentRun, answer::no_reply, decide::connection, error::RunError,
        journal::Journal, prompt::size, task::Task, team::toolset::Toolset,
    },
    domain::{
        ids::TurnId,
        message::CallMode,
        step::{self, Step},
    },
    store::StoreError,
};

const EDITED: &str = "I have corrected my message. Go only by this:";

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
    size::log_concerns(&agent_run.registry, toolset, agent_run.window());
    saved_notes::tell_new(agent_run, journal).await?;
    let briefing = briefing::gather(agent_run, toolset, &task.words).await?;
    let earlier = earlier::gather(agent_run).await?;
    let (prefetched, task) = with_files(agent_run, toolset, task).await?;
    let is_native = abilities.call_mode(&agent_run.model) == CallMode::Native;
    let shortlist = shortlist(agent_run, toolset, &task, prefetched.as_ref(), is_native);
    let mut taught = None;
    if is_native {
        let lessons = Lessons::of(agent_run, toolset).await?;
        taught = lessons
            .news(&task.words, journal)
            .map(|text| Step::Shortlist { text });
    }

    let (told_turns, news) = news(agent_run).await?;
    let news = (!news.is_empty()).then_some(Step::Earlier { text: news });
    let (mut text, images) = shown(agent_run, toolset, &task, abilities.vision).await?;
    if agent_run.may_stay_quiet() {
        text = format!("{text}\n\n{}", no_reply::OFFER);
    }
    let heading = heading::of(agent_run, &task.words);
    let input = Step::Input {
        heading,
        text,
        images,
    };

    let run = agent_run.run.id;
    let turn = agent_run.run.turn;
    let conversation = agent_run.conversation();
    let store = agent_run.store().write(move |db| {
        for step in [
            briefing,
            earlier,
            taught,
            shortlist,
            prefetched,
            news,
            Some(input),
        ]
        .iter()
        .flatten()
        {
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

/// The steps by which the run's request, which has come while it was under way, joins it.
pub async fn joining(agent_run: &AgentRun, toolset: &Toolset) -> Result<Vec<Step>, RunError> {
    let abilities =
        connection::with_model(agent_run, |model| async { Ok(model.abilities) }).await?;
    let request = agent_run.request();
    let mut task = Task::of_request(request);
    if request.is_edit {
        task.words = format!("{EDITED}\n{}", task.words);
    }
    let (prefetched, task) = with_files(agent_run, toolset, &task).await?;
    let (text, images) = shown(agent_run, toolset, &task, abilities.vision).await?;
    let joined = Step::Joined {
        words: request.text.clone(),
        heading: heading::of(agent_run, &task.words),
        text,
        images,
        is_edit: request.is_edit,
    };
    let steps = [
        briefing::gather(agent_run, toolset, &request.text).await?,
        shortlist(
            agent_run,
            toolset,
            &task,
            prefetched.as_ref(),
            abilities.call_mode(&agent_run.model) == CallMode::Native,
        ),
        prefetched,
        Some(joined),
    ];
    Ok(steps.into_iter().flatten().collect())
}

/// Guided mode makes the calls of on-demand tools by code, and is not told of them.
fn shortlist(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    prefetched: Option<&Step>,
    is_native: bool,
) -> Option<Step> {
    let attached = agent_run
        .request()
        .files
        .iter()
        .map(|path| path.display().to_string());
    let mut files: Vec<_> = attached
        .filter(|path| task.attached.contains(path))
        .collect();
    let mut shown = task.attached.clone();
    if let Some(Step::Prefetched { sources, text }) = prefetched {
        files.extend(sources.iter().map(|source| source.name.clone()));
        shown = format!("{shown}\n{text}");
    }
    let now = agent_run.config().now();
    let tools = on_demand::lines(toolset, &now, &task.words, &files, &shown).filter(|_| is_native);
    let text = toolset
        .choices
        .shortlist(&task.words)
        .offer()
        .into_iter()
        .chain(tools)
        .join("\n");
    (!text.is_empty()).then(|| Step::Shortlist {
        text: agent_run.mask(&text),
    })
}

/// What is prefetched for the task, and the task with the images and earlier files that it needs.
async fn with_files(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
) -> Result<(Option<Step>, Task), StoreError> {
    let sent = SentFiles::of(agent_run).await?;
    let prefetched = prefetch::gather(agent_run, toolset, task, &sent).await?;
    let mut task = sent.added_to(task, agent_run).await;
    let sources = step::sources(prefetched.as_slice());
    let named = sources.filter_map(|source| source.image.clone());
    task.images = task.images.into_iter().chain(named).unique().collect();
    Ok((prefetched, task))
}

/// The task, and those of its images that the model can see.
async fn shown(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    has_vision: bool,
) -> Result<(String, Vec<PathBuf>), StoreError> {
    let text = agent_run.fit("message.txt", task.whole_text()).await;
    if has_vision || task.images.is_empty() {
        return Ok((text, task.images.clone()));
    }
    let unseen = vision::report_unseen_images(agent_run, toolset).await?;
    Ok((format!("{text}\n\n{unseen}"), Vec::new()))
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
