//! Images that an agent's own model cannot see.

use std::sync::Arc;

use super::{agent_run::AgentRun, toolset::Toolset};
use crate::{config::Agent, domain::outbox::OutboxItem, store::StoreError};

/// The first of the agent's subagents whose model has vision.
pub async fn delegate_that_sees<'a>(
    agent_run: &AgentRun,
    toolset: &'a Toolset,
) -> Option<&'a Arc<Agent>> {
    for delegate in &toolset.delegates {
        let model = agent_run.model_of(delegate);
        let abilities = agent_run.services.hosts.of(&model).abilities(&model).await;
        if abilities.is_ok_and(|abilities| abilities.vision) {
            return Some(delegate);
        }
    }
    None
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
