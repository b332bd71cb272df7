//! Commands that only look. A member sees only this conversation.

use std::time::Duration;

use super::{COMMANDS, Engine, Invocation, Refusal, Rendered};
use crate::{
    config::Model,
    engine::reports,
    util::{
        text::{self, fenced},
        time,
    },
};

pub fn help(call: &Invocation) -> String {
    let usable = COMMANDS
        .iter()
        .filter(|command| call.person.is_owner() || !command.owners_only);
    let lines = usable.map(|command| {
        let parameters = command.parameters.iter().map(|p| {
            if p.required {
                format!(" {}", p.name)
            } else {
                format!(" [{}]", p.name)
            }
        });
        format!(
            "`/{}{}`: {}",
            command.name,
            parameters.collect::<String>(),
            command.about
        )
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn agents(engine: &Engine) -> String {
    let config = engine.config();
    let lines = config.subagents.iter().map(|agent| {
        format!(
            "- `{}` on `{}`: {}",
            agent.name,
            agent.model.name,
            text::clip(&agent.description, 200)
        )
    });
    if config.subagents.is_empty() {
        "There are no subagents.".to_owned()
    } else {
        lines.collect::<Vec<_>>().join("\n")
    }
}

pub async fn model_here(engine: &Engine, call: &Invocation) -> Result<Model, Refusal> {
    let (config, place) = (engine.config(), call.place);
    let chosen = engine
        .store
        .write(move |db| db.chosen_model(db.conversation(&place)?))
        .await?;
    let agent = config
        .gateway
        .rules(&place)
        .agent
        .and_then(|name| config.agent(&name).ok())
        .unwrap_or(&config.main);
    Ok(config.model_of(agent, chosen.as_deref()))
}

pub async fn status(engine: &Engine, call: &Invocation) -> Rendered {
    let (registry, model, address) = (
        engine.registry(),
        model_here(engine, call).await?,
        call.place.address,
    );
    let (pause, open) = engine
        .store
        .read(move |db| Ok((db.pause()?, db.count_open(address)?)))
        .await?;
    let mut lines = vec![
        format!(
            "Model: `{}`, with a window of {} tokens",
            model.name, model.window
        ),
        format!("Here: {} open", text::plural(open, "request")),
    ];
    lines.extend(pause.map(|pause| {
        format!(
            "Paused until {}",
            pause
                .until
                .map_or("an owner resumes".to_owned(), |end| time::local(
                    end,
                    &registry.config.zone
                ))
        )
    }));
    if call.person.is_owner() {
        let load = engine.services.hosts.of(&model).load();
        lines.push(format!(
            "Model host: {} running, {} in the queue",
            load.running, load.waiting
        ));
        lines.extend(
            registry
                .servers()
                .iter()
                .filter(|server| server.failure().is_some())
                .map(|server| {
                    format!(
                        "The MCP server `{}` is down; see the log",
                        server.settings.name
                    )
                }),
        );
        lines.push(format!(
            "llamero {}, up for {}",
            env!("CARGO_PKG_VERSION"),
            time::short(engine.started.elapsed())
        ));
    }
    lines.extend(
        engine
            .progress_board
            .at(address)
            .iter()
            .map(|progress| fenced("", &progress.lines().join("\n"))),
    );
    Ok(lines.join("\n"))
}

pub async fn trace(engine: &Engine, call: &Invocation) -> Rendered {
    let address = call.place.address;
    let runs = engine
        .store
        .read(move |db| {
            db.latest_root(Some(address))?
                .map_or(Ok(Vec::new()), |root| db.tree(root))
        })
        .await?;
    Ok(fenced("", &reports::trace(&runs)))
}

pub async fn usage(engine: &Engine, call: &Invocation) -> Rendered {
    let only_here = (!call.person.is_owner()).then_some(call.place.address);
    Ok(fenced(
        "",
        &reports::usage(
            &engine
                .store
                .read(move |db| db.usage(time::ago(Duration::from_hours(7 * 24)), only_here))
                .await?,
        ),
    ))
}
