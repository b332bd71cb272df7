//! Loads the team's models, since Ollama says neither how much memory it has nor what a template
//! does until it is tried.

use std::{
    cmp::Reverse,
    time::{Duration, Instant},
};

use itertools::Itertools;
use serde_json::json;

use super::finding::Finding::{self, Fail, Fine, Note};
use crate::{
    config::{Config, Model, Provider},
    domain::message::{CallMode, Message, Prompt, ToolSpec},
    model::{Abilities, Host, Hosts, ModelError},
    util::{files::MIB, time},
};

const FIRST_MESSAGE: &str = "The first message.";

/// Whether each host holds its models together, and whether their prompts stay cached.
pub async fn try_loading(config: &Config, hosts: &Hosts) -> Vec<Finding> {
    let models = local_models(config);
    let mut findings = Vec::new();
    for url in models.iter().map(|model| &model.base_url).unique() {
        let mut loaded = Vec::new();
        for model in models.iter().filter(|model| model.base_url == *url) {
            let host = hosts.of(model);
            // A model that is missing has been reported already.
            let Ok(abilities) = host.abilities(model).await else {
                continue;
            };
            match caching(&host, model, &abilities).await {
                Ok(finding) => {
                    findings.extend(finding);
                    loaded.push((*model, abilities));
                }
                Err(error) => findings.push(Fail(error.to_string())),
            }
        }
        findings.extend(fit(hosts, &loaded).await);
    }
    findings
}

/// The agents' models that an Ollama holds in memory, each with the largest window that it gets.
fn local_models(config: &Config) -> Vec<&Model> {
    config
        .agents()
        .map(|agent| &agent.model)
        .filter(|model| model.provider == Provider::Ollama && !model.is_in_the_cloud())
        .sorted_by_key(|model| Reverse(model.window))
        .unique_by(|model| (&model.base_url, &model.name))
        .collect()
}

/// Loads the model. None if the host does not show what its template makes of a request.
async fn caching(
    host: &Host,
    model: &Model,
    abilities: &Abilities,
) -> Result<Option<Finding>, ModelError> {
    let mut prompt = sample_prompt(model, abilities);
    let Some(first) = host.render(model, abilities, &prompt).await? else {
        return Ok(None);
    };
    prompt
        .messages
        .push(Message::Assistant("An answer.".to_owned()));
    let prompt = prompt.followed_by("The second message.");
    let second = host
        .render(model, abilities, &prompt)
        .await?
        .unwrap_or_default();

    let name = &model.name;
    let (before_message, _) = first.split_once(FIRST_MESSAGE).unwrap_or((&first, ""));
    Ok(Some(
        if second.starts_with(&format!("{before_message}{FIRST_MESSAGE}")) {
            Fine(format!(
                "The template of {name} keeps the prompt cached from turn to turn."
            ))
        } else {
            Note(format!(
                "The template of {name} moves part of the prompt at every turn, so that part is \
                 read again. If it moves the tools, `tool_calling: guided` avoids that."
            ))
        },
    ))
}

fn sample_prompt(model: &Model, abilities: &Abilities) -> Prompt {
    let system = Message::System("The instructions.".to_owned());
    let mut prompt = Prompt::plain(vec![system]).followed_by(FIRST_MESSAGE);
    // For a host that answers in place of showing the request.
    prompt.max_tokens = Some(1);
    if abilities.tools && abilities.call_mode(model) == CallMode::Native {
        prompt.tools.push(ToolSpec {
            name: "sample".to_owned(),
            description: "A tool.".to_owned(),
            parameters: json!({"type": "object", "properties": {}}),
        });
    }
    prompt
}

/// For models of one host that have just been loaded in turn.
async fn fit(hosts: &Hosts, models: &[(&Model, Abilities)]) -> Option<Finding> {
    let names = models.iter().map(|(model, _)| &model.name).join(", ");
    let mut bytes = 0;
    for (model, abilities) in models {
        let host = hosts.of(model);
        let Some(loaded) = host.loaded(model).await.ok()? else {
            let cost = time::short(time_to_load(&host, model, abilities).await?);
            return Some(Note(format!(
                "These models do not stay in memory together: {names}. A swap back to {} took \
                 {cost}, and its prompt is then read again. Use fewer or smaller models, or \
                 smaller windows, and check OLLAMA_MAX_LOADED_MODELS and `keep_alive`.",
                model.name
            )));
        };
        bytes += loaded.bytes;
    }
    let size = bytes / MIB;
    match models {
        [] => None,
        [_] => Some(Fine(format!(
            "The model {names} fits in memory, and takes {size} MiB."
        ))),
        _ => Some(Fine(format!(
            "These models fit in memory together, in {size} MiB, so none is swapped: {names}."
        ))),
    }
}

async fn time_to_load(host: &Host, model: &Model, abilities: &Abilities) -> Option<Duration> {
    let began = Instant::now();
    host.render(model, abilities, &sample_prompt(model, abilities))
        .await
        .ok()?;
    Some(began.elapsed())
}
