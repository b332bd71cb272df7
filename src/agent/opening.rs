//! A run's first steps. Everything that changes from turn to turn goes here, at the end of the prompt.

use std::{collections::HashSet, path::PathBuf};

use jiff::Timestamp;

use super::{Fault, Frame, journal::Journal, outfit::Outfit, prompt, run::Task};
use crate::{
    config::ORCHESTRATOR,
    store::{Mail, Step, StoreError},
    time,
    tools::notes,
};

pub async fn begin(
    frame: &Frame,
    outfit: &Outfit,
    task: &Task,
    journal: &Journal,
) -> Result<(), Fault> {
    // The window, and so what must be shortened, is known only once a host has answered.
    let sees = frame
        .with_model(|link| async move { Ok(link.abilities.vision) })
        .await?;
    let (context, quarter) = (&frame.context, frame.window().part(4));
    frame.team.review(frame.agent(), outfit, frame.window());
    tell_notes(frame, journal).await?;
    let conversation = frame.conversation();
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
        context.shelf.fit("news.txt", heard, quarter).await,
        format!(
            "{}\n{}",
            header(frame),
            context
                .shelf
                .fit("message.txt", task.text.clone(), quarter)
                .await
        ),
        if sees || task.images.is_empty() {
            String::new()
        } else {
            unseen_images(frame, outfit).await?
        },
    ];
    let text = parts
        .iter()
        .filter(|part| !part.is_empty())
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join("\n\n");
    let (run, turn, images) = (
        frame.run.id,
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
async fn unseen_images(frame: &Frame, outfit: &Outfit) -> Result<String, StoreError> {
    for helper in &outfit.delegates {
        let model = frame
            .team
            .config
            .model_of(helper, frame.chosen_model.as_deref());
        if frame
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
    if frame.is_top() {
        let (request, text) = (
            &frame.context.turn.request,
            "I skipped the image: no model here has vision.".to_owned(),
        );
        let (address, notice) = (
            request.place.address,
            Mail::Notice {
                text,
                reply_to: request.message,
            },
        );
        frame
            .services
            .store
            .write(move |db| db.post(address, &notice))
            .await?;
    }
    Ok("[You cannot see images, so they were skipped.]".to_owned())
}

fn header(frame: &Frame) -> String {
    let (request, now) = (&frame.context.turn.request, Timestamp::now());
    let clock = time::local(now, &frame.team.config.zone);
    match &request.person.name {
        _ if !frame.is_top() || !request.chain.is_empty() => format!("[{clock}]"),
        _ if request.limits.scheduled => format!("[{clock}, a scheduled job]"),
        name if frame.limits().late => {
            format!(
                "[{clock}, {name}; late: sent {} ago]",
                time::short(time::between(request.at, now))
            )
        }
        name => format!("[{clock}, {name}]"),
    }
}

/// Adds the notes that the model cannot see yet: all at first and after a summary, and otherwise the new ones.
pub async fn tell_notes(frame: &Frame, journal: &Journal) -> Result<(), StoreError> {
    let files = note_files(frame);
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
        .map(|line| frame.team.config.secrets.mask(line))
        .filter(|line| !told.contains(line))
        .collect();
    if lines.is_empty() {
        return Ok(());
    }
    if lines.iter().any(|line| notes::is_from_member(line)) {
        frame.context.mark_shared().await?;
    }
    let text = frame
        .context
        .shelf
        .fit(
            "notes.md",
            format!("[Your saved notes]\n{}", lines.join("\n")),
            frame.window().part(4),
        )
        .await;
    journal.append(Step::Notes { lines, text }).await
}

fn note_files(frame: &Frame) -> Vec<PathBuf> {
    let (config, agent, scope) = (
        &frame.team.config,
        frame.agent(),
        frame.context.turn.request.place.scope(),
    );
    let mut files = Vec::new();
    if agent.name == ORCHESTRATOR || frame.conversation().is_some() {
        files.extend([config.owner_notes(), notes::of_scope(config, scope)]);
    }
    files.extend(agent.memory.then(|| notes::of_agent(config, agent, scope)));
    files.dedup();
    files
}
