//! Images that an agent's own model cannot see.

use std::sync::Arc;

use crate::{
    agent::{agent_run::AgentRun, team::toolset::Toolset},
    config::{Agent, Model},
    documents::reader,
    domain::outbox::OutboxItem,
    store::StoreError,
    tools::Output,
};

/// The first of the agent's subagents whose model has vision.
pub async fn delegate_that_sees<'a>(
    agent_run: &AgentRun,
    toolset: &'a Toolset,
) -> Option<&'a Arc<Agent>> {
    for delegate in toolset.delegates() {
        if sees(agent_run, &agent_run.model_of(delegate)).await {
            return Some(delegate);
        }
    }
    None
}

async fn sees(agent_run: &AgentRun, model: &Model) -> bool {
    let abilities = agent_run.services.hosts.of(model).abilities(model).await;
    abilities.is_ok_and(|abilities| abilities.vision)
}

/// A tool's output, with words in place of its images if the agent's model cannot see them.
pub async fn as_seen(agent_run: &AgentRun, toolset: &Toolset, mut output: Output) -> Output {
    if output.images.is_empty() || sees(agent_run, &agent_run.model).await {
        return output;
    }
    let advice = match delegate_that_sees(agent_run, toolset).await {
        Some(delegate) => format!("The helper {} can: give it the path.", delegate.name),
        None => "Do not guess what it shows.".to_owned(),
    };
    output.images.clear();
    output.text = format!("{}\n[You cannot see images. {advice}]", output.text);
    output
}

/// Ollama ignores an image that the model cannot see, so the model is told who can, or the person
/// that nobody can. Returns the words for the model.
pub async fn report_unseen_images(
    agent_run: &AgentRun,
    toolset: &Toolset,
) -> Result<String, StoreError> {
    if let Some(delegate) = delegate_that_sees(agent_run, toolset).await {
        return Ok(format!(
            "[You cannot see images. The helper {} can, and gets them with its task.]",
            delegate.name
        ));
    }
    if agent_run.request().attached.contains(reader::RECOGNISED) {
        return Ok("[You cannot see images, and have only their words.]".to_owned());
    }
    if agent_run.is_top() {
        let request = agent_run.request();
        let address = request.place.address;
        let notice = OutboxItem::Notice {
            text: "I skipped the image: no model here has vision.".to_owned(),
            reply_to: request.message,
        };
        agent_run
            .store()
            .write(move |db| db.post(address, &notice))
            .await?;
    }
    Ok("[You cannot see images, so they were skipped.]".to_owned())
}
