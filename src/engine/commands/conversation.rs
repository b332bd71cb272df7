//! Commands that change this conversation.

use std::path::PathBuf;

use jiff::Timestamp;

use super::{Engine, Invocation, Rendered};
use crate::{
    domain::{
        identity::{Limits, Scope},
        request::{Mode, Request},
    },
    engine::intake,
    model::ModelError,
    tools::notes,
    util::{files, text},
};

const BUSY: &str = "Too much is waiting just now. Try again in a minute.";

pub async fn ask(engine: &Engine, call: &Invocation) -> Rendered {
    let (agent, prompt) = (
        engine
            .config()
            .agent(call.get("agent").unwrap_or_default())?
            .name
            .clone(),
        call.get("prompt").unwrap_or_default(),
    );
    let request = Request {
        agent: Some(agent.clone()),
        ..Request::new(
            call.person.clone(),
            call.place,
            Mode::Aside,
            prompt.to_owned(),
        )
    };
    engine.submit(request, Vec::new()).await?.ok_or(BUSY)?;
    Ok(format!(
        "Asking {agent}: {}",
        text::clip(&text::one_line(prompt), 300)
    ))
}

pub async fn new(engine: &Engine, call: &Invocation) -> Rendered {
    let place = call.place;
    engine
        .store
        .write(move |db| db.begin_conversation(&place))
        .await?;
    Ok("A new conversation starts here.".to_owned())
}

pub async fn stop(engine: &Engine, call: &Invocation) -> Rendered {
    let (address, user) = (call.place.address, call.person.id);
    if engine.cancel(&call.person, address, None) > 0 {
        Ok("Stopping.".to_owned())
    } else if engine
        .store
        .write(move |db| db.withdraw(address, user))
        .await?
    {
        Ok("Your waiting messages are withdrawn.".to_owned())
    } else {
        Err(if call.person.is_owner() {
            "Nothing is running here."
        } else {
            "Nothing of yours is running here."
        }
        .into())
    }
}

pub async fn undo(engine: &Engine, call: &Invocation, again: bool) -> Rendered {
    let (person, place) = (call.person.clone(), call.place);
    let undone = engine.store.write(move |db| {
        if db
            .open_turns(place.address)?
            .iter()
            .any(|turn| turn.request.mode != Mode::Background)
        {
            return Ok(Err(
                "I am still working here. Wait for the answer, or use /stop first.",
            ));
        }
        let Some(turn) = db.last_turn(db.conversation(&place)?)? else {
            return Ok(Err("There is nothing to go back to."));
        };
        let mut request = Request {
            at: Timestamp::now(),
            limits: Limits::default(),
            ..turn.request.clone()
        };
        if !person.is_owner() && request.person.id != person.id {
            return Ok(Err("The last request was someone else's."));
        } else if again && intake::admit(db, &request)?.is_none() {
            return Ok(Err(BUSY));
        }
        db.undo(&turn)?;
        if again {
            // Whoever asks again may have lost rights since.
            request.person.rank = request.person.rank.min(person.rank);
            db.enqueue(turn.conversation, &request)?;
        }
        Ok(Ok(()))
    });
    undone.await??;
    Ok(if again {
        "Trying again."
    } else {
        "I have forgotten the last exchange. What its tools did stays done."
    }
    .to_owned())
}

pub async fn model(engine: &Engine, call: &Invocation) -> Rendered {
    let (config, place) = (engine.config(), call.place);
    if let Some(name) = call.get("name") {
        let chosen = (!["default", "inherit"].contains(&name)).then(|| name.to_owned());
        let model = config.model_of(&config.main, chosen.as_deref());
        if let Err(missing @ ModelError::Missing(_)) =
            engine.services.hosts.of(&model).abilities(&model).await
            && !model.auto_pull
        {
            return Err(missing.to_string().into());
        }
        engine
            .store
            .write(move |db| db.choose_model(&place, chosen.as_deref()))
            .await?;
    }
    Ok(format!(
        "This conversation uses `{}`.",
        text::label(&super::info::model_here(engine, call).await?.name)
    ))
}

/// The scope's own file, then its subagents'.
fn note_files(engine: &Engine, call: &Invocation) -> Vec<PathBuf> {
    let (config, scope) = (engine.config(), call.place.scope());
    [
        vec![notes::of_scope(&config, scope)],
        files::entries(&notes::folder(&config, scope)),
    ]
    .concat()
}

pub async fn view_notes(engine: &Engine, call: &Invocation) -> Rendered {
    let mut sections = Vec::new();
    for (n, file) in note_files(engine, call).into_iter().enumerate() {
        let title = if n == 0 {
            "Notes".to_owned()
        } else {
            format!(
                "Notes of {}",
                file.file_stem().unwrap_or_default().display()
            )
        };
        let lines = tokio::task::spawn_blocking(move || notes::lines(&file))
            .await
            .map_err(|error| error.to_string())?;
        let lines = lines.map_err(|error| format!("The notes cannot be read: {error}."))?;
        sections.extend((!lines.is_empty()).then(|| format!("**{title}**\n{}", lines.join("\n"))));
    }
    Ok(if sections.is_empty() {
        "There are no notes here.".to_owned()
    } else {
        sections.join("\n\n")
    })
}

pub async fn clear_notes(engine: &Engine, call: &Invocation) -> Rendered {
    if !call.person.is_owner() && !call.place.is_dm() {
        return Err(
            "Only an owner can clear a channel's notes. You can clear your own in a DM.".into(),
        );
    }
    let (scope, mut kept) = (call.place.scope(), "");
    for file in note_files(engine, call)
        .into_iter()
        .filter(|file| file.exists())
    {
        // MEMORY.md is also written by hand.
        let cleared = if file == engine.config().owner_notes() {
            kept = " MEMORY.md was renamed to MEMORY.md.bak.";
            tokio::fs::rename(&file, file.with_extension("md.bak")).await
        } else {
            tokio::fs::remove_file(&file).await
        };
        cleared.map_err(|error| format!("The notes could not be cleared: {error}."))?;
    }
    engine
        .store
        .write(move |db| db.drop_notes((scope != Scope::Terminal).then_some(scope), &[]))
        .await?;
    Ok(format!("The notes here are cleared.{kept}"))
}
