//! A run's first steps. Everything that changes from turn to turn goes here, at the end of the prompt.

use std::{collections::HashSet, path::PathBuf};

use jiff::Timestamp;

use super::{AgentRun, RunError, journal::Journal, prompt, run::Task, toolset::Toolset};
use crate::{
    config::ORCHESTRATOR,
    domain::{outbox::OutboxItem, step::Step},
    store::StoreError,
    tools::notes,
    util::time,
};

pub async fn begin(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    journal: &Journal,
) -> Result<(), RunError> {
    // The window, and so what must be shortened, is known only once a host has answered.
    let sees = agent_run
        .with_model(|connection| async move { Ok(connection.abilities.vision) })
        .await?;
    let (context, quarter) = (&agent_run.context, agent_run.window().part(4));
    agent_run
        .registry
        .review(agent_run.agent(), toolset, agent_run.window());
    tell_notes(agent_run, journal).await?;
    let conversation = agent_run.conversation();
    let news = context
        .store
        .read(move |db| conversation.map_or(Ok(Vec::new()), |id| db.news(id)))
        .await?;
    let heard = news
        .iter()
        .map(|(_, text)| text.as_str())
        .collect::<Vec<_>>()
        .join("\n\n");
    let parts = [
        context
            .conversation_files
            .fit("news.txt", heard, quarter)
            .await,
        format!(
            "{}\n{}",
            header(agent_run),
            context
                .conversation_files
                .fit("message.txt", task.text.clone(), quarter)
                .await
        ),
        if sees || task.images.is_empty() {
            String::new()
        } else {
            unseen_images(agent_run, toolset).await?
        },
    ];
    let text = parts
        .iter()
        .filter(|part| !part.is_empty())
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join("\n\n");
    let (run, turn, images) = (
        agent_run.run.id,
        context.turn.id,
        if sees {
            task.images.clone()
        } else {
            Vec::new()
        },
    );
    let store = context.store.write(move |db| {
        db.append(run, conversation, &Step::Input { text, images })?;
        news.iter()
            .try_for_each(|(told, _)| db.mark_told(*told, turn))
    });
    store.await?;
    Ok(journal.reload().await?)
}

/// Ollama ignores an image that the model cannot see, so the model is told who can, or the person that nobody can.
async fn unseen_images(agent_run: &AgentRun, toolset: &Toolset) -> Result<String, StoreError> {
    for helper in &toolset.delegates {
        let model = agent_run
            .registry
            .config
            .model_of(helper, agent_run.chosen_model.as_deref());
        if agent_run
            .services
            .hosts
            .of(&model)
            .abilities(&model)
            .await
            .is_ok_and(|abilities| abilities.vision)
        {
            return Ok(format!(
                "[You cannot see images. The helper {} can, and gets them with its task.]",
                helper.name
            ));
        }
    }
    if agent_run.is_top() {
        let (request, text) = (
            &agent_run.context.turn.request,
            "I skipped the image: no model here has vision.".to_owned(),
        );
        let (address, notice) = (
            request.place.address,
            OutboxItem::Notice {
                text,
                reply_to: request.message,
            },
        );
        agent_run
            .services
            .store
            .write(move |db| db.post(address, &notice))
            .await?;
    }
    Ok("[You cannot see images, so they were skipped.]".to_owned())
}

fn header(agent_run: &AgentRun) -> String {
    let (request, now) = (&agent_run.context.turn.request, Timestamp::now());
    let clock = time::local(now, &agent_run.registry.config.zone);
    match &request.person.name {
        _ if !agent_run.is_top() || !request.chain.is_empty() => format!("[{clock}]"),
        _ if request.limits.scheduled => format!("[{clock}, a scheduled job]"),
        name if agent_run.limits().late => {
            format!(
                "[{clock}, {name}; late: sent {} ago]",
                time::short(time::between(request.at, now))
            )
        }
        name => format!("[{clock}, {name}]"),
    }
}

/// Adds the notes that the model cannot see yet: all at first and after a summary, and otherwise the new ones.
pub async fn tell_notes(agent_run: &AgentRun, journal: &Journal) -> Result<(), StoreError> {
    let files = note_files(agent_run);
    if files.is_empty() {
        return Ok(());
    }
    let read = move || {
        let lines = |file: &PathBuf| {
            notes::lines(file)
                .inspect_err(|error| tracing::warn!("{} is skipped: {error}.", file.display()))
        };
        files
            .iter()
            .flat_map(|file| lines(file).unwrap_or_default())
            .collect::<Vec<_>>()
    };
    let all = tokio::task::spawn_blocking(read).await.unwrap_or_default();
    let entries = journal.entries();
    let told = prompt::visible(&entries).1.filter_map(|entry| {
        if let Step::Notes { lines, .. } = &entry.step {
            Some(lines)
        } else {
            None
        }
    });
    let told: HashSet<&String> = told.flatten().collect();
    let lines: Vec<String> = all
        .iter()
        .map(|line| agent_run.registry.config.secrets.mask(line))
        .filter(|line| !told.contains(line))
        .collect();
    if lines.is_empty() {
        return Ok(());
    }
    if lines.iter().any(|line| notes::is_from_member(line)) {
        agent_run.context.mark_shared().await?;
    }
    let text = agent_run
        .context
        .conversation_files
        .fit(
            "notes.md",
            format!("[Your saved notes]\n{}", lines.join("\n")),
            agent_run.window().part(4),
        )
        .await;
    journal.append(Step::Notes { lines, text }).await
}

fn note_files(agent_run: &AgentRun) -> Vec<PathBuf> {
    let (config, agent, scope) = (
        &agent_run.registry.config,
        agent_run.agent(),
        agent_run.context.turn.request.place.scope(),
    );
    let mut files = Vec::new();
    if agent.name == ORCHESTRATOR || agent_run.conversation().is_some() {
        files.extend([config.owner_notes(), notes::of_scope(config, scope)]);
    }
    files.extend(agent.memory.then(|| notes::of_agent(config, agent, scope)));
    files.dedup();
    files
}
