//! `llamero doctor`: tries everything that a first run depends on, and names each fix.

use std::{process::ExitCode, sync::Arc};

use futures_util::future::join_all;

use super::screen;
use crate::{
    agent::{AgentRegistry, PromptSize, ToolAvailability, Toolset},
    config::{Agent, Config, Model, Provider},
    domain::tool_names,
    frontends::discord,
    mcp::Servers,
    model::{Hosts, ModelError, TokenBudget, TokenEstimator},
    store::Store,
    tools::{self, sandbox},
    util::{files, text},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grade {
    Fine,
    Note,
    Fail,
}

type Finding = (Grade, String);

fn graded(result: Result<String, String>) -> Finding {
    result.map_or_else(|why| (Grade::Fail, why), |what| (Grade::Fine, what))
}

pub async fn run(config: Config) -> ExitCode {
    let (servers, hosts) = (Servers::default(), Hosts::default());
    let registry = AgentRegistry::new(config, &servers);
    let config = &registry.config;
    let (discord, storage, models, agents, search) = tokio::join!(
        discord(config),
        storage(config),
        join_all(
            config
                .all_models()
                .into_iter()
                .map(|model| self::model(&hosts, model))
        ),
        join_all(
            config
                .agents()
                .map(|agent| self::agent(&registry, &hosts, agent))
        ),
        search(config),
    );
    let settings = registry.warnings.iter().map(|warning| {
        (
            if warning.message.contains("skipped") {
                Grade::Fail
            } else {
                Grade::Note
            },
            warning.to_string(),
        )
    });
    let mcp = join_all(registry.servers().into_iter().map(async |server| {
        let (name, tools) = (
            format!(
                "The MCP server {} of {}",
                server.settings.name, server.settings.owner
            ),
            server.listing().await.tools.len(),
        );
        graded(server.failure().map_or(
            Ok(format!("{name} has {}.", text::plural(tools, "tool"))),
            |why| Err(format!("{name} failed: {why}")),
        ))
    }));
    let mut findings = [
        settings.collect(),
        vec![discord],
        storage,
        models.concat(),
        mcp.await,
        search,
        vec![shell(config)],
        agents.concat(),
    ]
    .concat();
    findings.dedup();
    for (grade, text) in &findings {
        screen::print(&config.secrets.mask(&format!(
            "{}  {text}",
            ["ok  ", "note", "FAIL"][*grade as usize]
        )));
    }
    servers.stop().await;
    super::exit_code(findings.iter().all(|(grade, _)| *grade != Grade::Fail))
}

async fn discord(config: &Config) -> Finding {
    let found = discord::identify(&config.gateway)
        .await
        .map_err(|error| error.to_string());
    graded(found.map(|(_, me)| {
        format!(
            "Discord knows the token as {}, and Message Content is on. Invite it with {}",
            me.name, me.invite
        )
    }))
}

async fn storage(config: &Config) -> Vec<Finding> {
    let database = async {
        let store = Store::open(&config.data_dir).await?;
        match store.write(|db| Ok((db.damage()?, db.pause()?))).await? {
            (Some(damage), _) => Err(format!(
                "The database in {} is damaged ({damage}). Restore a backup.",
                config.data_dir.display()
            )),
            (None, Some(_)) => Ok((
                Grade::Note,
                "llamero is paused. `llamero resume` ends that.".to_owned(),
            )),
            (None, None) => Ok((
                Grade::Fine,
                format!("The database in {} is sound.", config.data_dir.display()),
            )),
        }
    };
    let workspace = std::fs::create_dir_all(&config.workspace)
        .and_then(|()| tempfile::tempfile_in(&config.workspace));
    let workspace =
        workspace.map(|_| format!("The workspace {} is writable.", config.workspace.display()));
    vec![
        database.await.unwrap_or_else(|why| (Grade::Fail, why)),
        graded(workspace.map_err(|error| files::unwritable(&config.workspace, &error))),
    ]
}

async fn model(hosts: &Hosts, model: &Model) -> Vec<Finding> {
    let (host, name) = (hosts.of(model), &model.name);
    let abilities = match host.abilities(model).await {
        Ok(abilities) => abilities,
        Err(ModelError::Missing(_)) if model.auto_pull => {
            return vec![(
                Grade::Note,
                format!("The model {name} is not pulled yet. `auto_pull` fetches it on first use."),
            )];
        }
        Err(error) => return vec![(Grade::Fail, error.to_string())],
    };
    if model.provider == Provider::OpenAi {
        return vec![match host.installed(model).await {
            Ok(served) if served.contains(name) => {
                (Grade::Fine, format!("The model {name} is served."))
            }
            Ok(served) => (
                Grade::Note,
                format!(
                    "The server does not list the model {name}. {}",
                    text::suggest(name, served)
                ),
            ),
            Err(error) => (Grade::Fail, error.to_string()),
        }];
    }
    let can = [
        ("chat", true),
        ("tools", abilities.tools),
        ("thinking", abilities.can_think()),
        ("vision", abilities.vision),
    ];
    let can: Vec<_> = can
        .into_iter()
        .filter_map(|(what, able)| able.then_some(what))
        .collect();
    let mut findings = vec![(
        Grade::Fine,
        format!("The model {name} is there, with {}.", can.join(", ")),
    )];
    if host
        .loaded(model)
        .await
        .is_ok_and(|loaded| loaded.is_some_and(|loaded| loaded.is_spilled()))
    {
        findings.push((
            Grade::Note,
            format!(
                "The model {name} has spilled from the GPU to the CPU, which is slow. \
            Lower `context_window`, or use a smaller model."
            ),
        ));
    }
    findings
}

async fn agent(registry: &AgentRegistry, hosts: &Hosts, agent: &Arc<Agent>) -> Vec<Finding> {
    let (model, toolset, estimator) = (
        &agent.model,
        Toolset::gather(registry, agent, ToolAvailability::DISCORD).await,
        TokenEstimator::default(),
    );
    let abilities = hosts.of(model).abilities(model).await.ok();
    let window = abilities
        .as_ref()
        .map_or(model.window, |abilities| abilities.window(model));
    let PromptSize {
        tokens,
        largest_parts: parts,
        ..
    } = PromptSize::of(&toolset, TokenBudget::guessed(window));
    let size = format!(
        "{} on {}: its prompt takes about {tokens} of {window} tokens ({parts}).",
        agent.name, model.name
    );
    let concerns = crate::agent::concerns(
        &toolset,
        TokenBudget {
            estimator,
            tokens: window,
        },
    )
    .into_iter()
    .map(|text| {
        (
            if tokens >= window {
                Grade::Fail
            } else {
                Grade::Note
            },
            text,
        )
    });
    let shortfalls = abilities
        .iter()
        .flat_map(|abilities| abilities.shortfalls(model))
        .map(|text| (Grade::Note, format!("{}: {text}", agent.name)));
    std::iter::once((Grade::Fine, size))
        .chain(concerns)
        .chain(shortfalls)
        .collect()
}

async fn search(config: &Config) -> Vec<Finding> {
    vec![match &config.searxng_url {
        Some(url) => graded(
            tools::search_web(url, "weather")
                .await
                .map(|_| "SearXNG answers.".to_owned()),
        ),
        None => (
            Grade::Note,
            "There is no WebSearch. Set `web.searxng_url` to get it.".to_owned(),
        ),
    }]
}

fn shell(config: &Config) -> Finding {
    match sandbox::probe() {
        _ if !config
            .agents()
            .any(|agent| agent.tools.offers(tool_names::BASH)) =>
        {
            (Grade::Fine, "No agent has Bash.".to_owned())
        }
        _ if !config.sandboxed => (
            Grade::Note,
            "The sandbox is off, so an approved command can do whatever this account can."
                .to_owned(),
        ),
        Ok(()) => (
            Grade::Fine,
            "The sandbox is enforced, with Landlock and seccomp.".to_owned(),
        ),
        Err(why) => (
            Grade::Fail,
            format!(
                "There is no sandbox: {why}. Put Bash under `disallowed_tools`, or set `runtime.sandbox: off`."
            ),
        ),
    }
}
