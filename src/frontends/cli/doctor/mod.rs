//! `llamero doctor`: tries everything that a first run depends on, and names each fix.

mod finding;
mod memory;
mod models;
mod version;

use std::{path::Path, process::ExitCode};

use futures_util::future::join_all;

use self::finding::Finding::{self, Fail, Fine, Note};
use super::screen;
use crate::{
    agent::AgentRegistry,
    config::{Config, Problem},
    domain::tool_names,
    engine::{
        StoreError, probes,
        records::{Condition, Records},
    },
    frontends::discord,
    mcp::{Server, Servers},
    model::Hosts,
    util::{files, text},
};

const MAX_DETAILED_AGENTS: usize = 20;

pub async fn run(config: Config) -> ExitCode {
    let servers = Servers::default();
    let hosts = Hosts::default();
    let registry = AgentRegistry::new(config, &servers);
    let config = &registry.config;
    let all_models = config.all_models().into_iter();
    let (discord, database, models, agents, mcp, search) = tokio::join!(
        discord(config),
        examine_database(config),
        join_all(all_models.map(|model| models::model(&hosts, model))),
        join_all(
            config
                .agents()
                .map(|agent| models::agent(&registry, &hosts, agent))
        ),
        join_all(
            registry
                .servers()
                .into_iter()
                .map(|server| mcp_server(server))
        ),
        search(config),
    );

    let mut findings: Vec<Finding> = registry.warnings.iter().map(setting).collect();
    findings.push(discord);
    findings.push(self::database(&config.data_dir, &database));
    findings.push(workspace(&config.workspace));
    findings.extend(models.concat());
    // During a pause the memory is someone else's.
    if !matches!(database, Ok(Condition::Paused)) {
        findings.extend(memory::try_loading(config, &hosts).await);
        if let Some(model) = &config.embedding_model {
            findings.push(models::embedder(&hosts, model).await);
        }
    }
    findings.extend(mcp);
    findings.push(search);
    findings.push(shell(config));
    findings.extend(of_team(agents));
    findings.dedup();

    for finding in &findings {
        screen::print(&config.secrets.mask(&finding.to_string()));
    }
    servers.stop().await;
    super::exit_code(!findings.iter().any(|finding| matches!(finding, Fail(_))))
}

/// Of a large team's later agents, only the failures are told.
fn of_team(mut agents: Vec<Vec<Finding>>) -> Vec<Finding> {
    let later = agents.split_off(agents.len().min(MAX_DETAILED_AGENTS));
    let mut findings = agents.concat();
    if !later.is_empty() {
        let count = text::plural(later.len(), "more agent");
        findings.push(Note(format!("Of {count}, only failures are shown.")));
    }
    findings.extend(
        later
            .concat()
            .into_iter()
            .filter(|it| matches!(it, Fail(_))),
    );
    findings
}

fn setting(warning: &Problem) -> Finding {
    if warning.skips {
        Fail(warning.to_string())
    } else {
        Note(warning.to_string())
    }
}

async fn discord(config: &Config) -> Finding {
    if !config.gateway.uses_discord {
        return Fine("Discord is off, by `gateway.provider: none`.".to_owned());
    }
    match discord::identify(&config.gateway).await {
        Ok((_, me)) => Fine(format!(
            "Discord knows the token as {}, and Message Content is on. Invite it with {}",
            me.name, me.invite
        )),
        Err(error) => Fail(error.to_string()),
    }
}

async fn examine_database(config: &Config) -> Result<Condition, StoreError> {
    Records::open(config).await?.examine().await
}

fn database(data_dir: &Path, found: &Result<Condition, StoreError>) -> Finding {
    let folder = data_dir.display();
    match found {
        Ok(Condition::Sound) => Fine(format!("The database in {folder} is sound.")),
        Ok(Condition::Paused) => Note("llamero is paused. `llamero resume` ends that.".to_owned()),
        Ok(Condition::Damaged(damage)) => Fail(format!(
            "The database in {folder} is damaged ({damage}). Restore a backup."
        )),
        Err(error) => Fail(error.to_string()),
    }
}

fn workspace(folder: &Path) -> Finding {
    match std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)) {
        Ok(_) => Fine(format!("The workspace {} is writable.", folder.display())),
        Err(error) => Fail(files::unwritable(folder, &error)),
    }
}

async fn mcp_server(server: &Server) -> Finding {
    let settings = &server.settings;
    let name = format!("The MCP server {} of {}", settings.name, settings.owner);
    let tools = text::plural(server.listing().await.tools.len(), "tool");
    match server.failure() {
        Some(why) => Fail(format!("{name} failed: {why}")),
        None => Fine(format!("{name} has {tools}.")),
    }
}

async fn search(config: &Config) -> Finding {
    let Some(url) = &config.searxng_url else {
        return Note("There is no WebSearch. Set `web.searxng_url` to get it.".to_owned());
    };
    match probes::search_web(url, "weather", &config.secrets).await {
        Ok(_) => Fine("SearXNG answers.".to_owned()),
        Err(why) => Fail(why),
    }
}

fn shell(config: &Config) -> Finding {
    if !config.anyone_has(tool_names::BASH) {
        return Fine("No agent has Bash.".to_owned());
    }
    if !config.sandboxed {
        let risk = "The sandbox is off, so an approved command can do whatever this account can.";
        return Note(risk.to_owned());
    }
    match probes::sandbox() {
        Ok(()) => Fine("The sandbox is enforced, with Landlock and seccomp.".to_owned()),
        Err(why) => Fail(format!(
            "There is no sandbox: {why}. Put Bash under `disallowed_tools`, or set \
             `runtime.sandbox: off`."
        )),
    }
}
