//! The documents' way to an embedding model: through its host's queue, and not during a pause.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    config::Model,
    documents::Embedder,
    domain::ids::ConversationId,
    model::{Hosts, QueueRequest},
    store::Store,
};

/// Takes turns with the agents' requests.
pub struct HostEmbedder {
    pub hosts: Arc<Hosts>,
    pub store: Store,
}

#[async_trait]
impl Embedder for HostEmbedder {
    async fn embed(
        &self,
        model: &Model,
        texts: &[String],
        is_background: bool,
    ) -> Result<Vec<Vec<f32>>, String> {
        if self.store.read(|db| db.pause()).await?.is_some() {
            return Err("The bot is paused.".to_owned());
        }
        let request = QueueRequest {
            conversation: ConversationId(0),
            background: is_background,
        };
        let host = self.hosts.of(model);
        let vectors = host.embed(model, request, texts).await;
        vectors.map_err(|error| error.to_string())
    }
}
