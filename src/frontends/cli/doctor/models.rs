//! Whether each model is there, and what each agent makes of its own.

use std::sync::Arc;

use super::{
    finding::Finding::{self, Fail, Fine, Note},
    version,
};
use crate::{
    agent::{self, AgentRegistry, PromptSize, ToolAvailability, Toolset},
    config::{Agent, Model, Provider, ToolCalling},
    domain::ids::ConversationId,
    model::{Abilities, Host, Hosts, ModelError, QueueRequest, TokenBudget},
    util::text,
};

pub async fn model(hosts: &Hosts, model: &Model) -> Vec<Finding> {
    let host = hosts.of(model);
    let name = &model.name;
    let abilities = match host.abilities(model).await {
        Ok(abilities) => abilities,
        Err(ModelError::Missing(_)) if model.auto_pull => {
            return vec![not_pulled_yet(name)];
        }
        Err(error) => return vec![Fail(error.to_string())],
    };
    if model.provider == Provider::OpenAi {
        return vec![is_served(&host, model).await];
    }

    let can = what_it_can_do(&abilities).join(", ");
    let mut findings = vec![Fine(format!("The model {name} is there, with {can}."))];
    findings.extend(version::shortfalls(&host, model, &abilities).await);
    if let Ok(Some(loaded)) = host.loaded(model).await
        && loaded.is_spilled()
    {
        findings.push(Note(format!(
            "The model {name} has spilled from the GPU to the CPU, which is slow. Lower \
             `context_window`, or use a smaller model."
        )));
    }
    findings
}

/// Has the model embed a word. Nothing is fetched.
pub async fn embedder(hosts: &Hosts, model: &Model) -> Finding {
    let name = &model.name;
    let as_it_is = Model {
        auto_pull: false,
        ..model.clone()
    };
    let request = QueueRequest {
        conversation: ConversationId(0),
        background: true,
    };
    let texts = ["llama".to_owned()];
    match hosts.of(model).embed(&as_it_is, request, &texts).await {
        Ok(_) => Fine(format!("The embedding model {name} works.")),
        Err(ModelError::Missing(_)) if model.auto_pull => not_pulled_yet(name),
        Err(error) => Fail(error.to_string()),
    }
}

fn not_pulled_yet(name: &str) -> Finding {
    Note(format!(
        "The model {name} is not pulled yet. `auto_pull` fetches it on first use."
    ))
}

fn what_it_can_do(abilities: &Abilities) -> Vec<&'static str> {
    let all = [
        ("chat", true),
        ("tools", abilities.tools),
        ("thinking", abilities.can_think()),
        ("vision", abilities.vision),
    ];
    let able = all.into_iter().filter(|(_, is_able)| *is_able);
    able.map(|(what, _)| what).collect()
}

async fn is_served(host: &Host, model: &Model) -> Finding {
    let name = &model.name;
    match host.installed(model).await {
        Ok(served) if served.contains(name) => Fine(format!("The model {name} is served.")),
        Ok(served) => {
            let advice = text::suggest(name, served);
            Note(format!(
                "The server does not list the model {name}. {advice}"
            ))
        }
        Err(error) => Fail(error.to_string()),
    }
}

pub async fn agent(registry: &AgentRegistry, hosts: &Hosts, agent: &Arc<Agent>) -> Vec<Finding> {
    let name = &agent.name;
    let model = &agent.model;
    let toolset = Toolset::gather(registry, agent, ToolAvailability::ALL).await;
    let abilities = hosts.of(model).abilities(model).await.ok();
    let window = abilities
        .as_ref()
        .map_or(model.window, |known| known.window(model));
    let size = PromptSize::of(&toolset, TokenBudget::guessed(window));

    let mut findings = Vec::new();
    if size.fits() {
        findings.push(Fine(format!(
            "{name} on {}: its prompt takes about {} of {window} tokens ({}).",
            model.name, size.tokens, size.largest_parts
        )));
    }
    let grade = if size.fits() { Note } else { Fail };
    let concerns = agent::concerns(&toolset, TokenBudget::guessed(window));
    findings.extend(concerns.into_iter().map(grade));
    if let Some(abilities) = &abilities {
        findings.push(Fine(format!("{name}: {}", call_mode(model, abilities))));
        for shortfall in abilities.shortfalls(model) {
            findings.push(Note(format!("{name}: {shortfall}")));
        }
    }
    findings
}

fn call_mode(model: &Model, abilities: &Abilities) -> String {
    let mode = abilities.call_mode(model).as_str();
    if model.tool_calling != ToolCalling::Auto {
        return format!("`tool_calling` is {mode}.");
    }
    let reason = match abilities.parameters {
        _ if !abilities.follows_schemas() => "its host ignores schemas".to_owned(),
        _ if !abilities.tools => "its model has no tool support".to_owned(),
        Some(count) => {
            let tenths = count / 100_000_000;
            format!(
                "its model has {}.{} billion parameters",
                tenths / 10,
                tenths % 10
            )
        }
        None => "its host does not report the model's size".to_owned(),
    };
    format!("`tool_calling: auto` comes to {mode}, since {reason}.")
}
