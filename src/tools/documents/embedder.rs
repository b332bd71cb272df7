//! The documents' way to a model that embeds or sees: through its host's queue, and not during a pause.

use std::{path::Path, sync::Arc};

use async_trait::async_trait;

use crate::{
    config::Model,
    documents::{Embedder, reader::Viewer},
    domain::{
        ids::ConversationId,
        message::{Message, Prompt},
    },
    model::{Hosts, QueueRequest},
    store::Store,
};

const TRANSCRIBING: &str = "Write out all the text in this picture exactly, line by line, and \
    nothing else. If it has no text, write only NONE.";
const NO_TEXT: &str = "NONE";

/// Takes turns with the agents' requests.
pub struct HostEmbedder {
    pub hosts: Arc<Hosts>,
    pub store: Store,
}

impl HostEmbedder {
    async fn request(&self, is_background: bool) -> Result<QueueRequest, String> {
        if self.store.read(|db| db.pause()).await?.is_some() {
            return Err("The bot is paused.".to_owned());
        }
        Ok(QueueRequest {
            conversation: ConversationId(0),
            background: is_background,
        })
    }
}

#[async_trait]
impl Embedder for HostEmbedder {
    async fn embed(
        &self,
        model: &Model,
        texts: &[String],
        is_background: bool,
    ) -> Result<Vec<Vec<f32>>, String> {
        let request = self.request(is_background).await?;
        let host = self.hosts.of(model);
        let vectors = host.embed(model, request, texts).await;
        vectors.map_err(|error| error.to_string())
    }
}

#[async_trait]
impl Viewer for HostEmbedder {
    async fn transcribe(&self, model: &Model, picture: &Path) -> Result<String, String> {
        let request = self.request(true).await?;
        let host = self.hosts.of(model);
        let abilities = host.prepare(model, || {}).await;
        let abilities = abilities.map_err(|error| error.to_string())?;
        // It would ignore the picture, and make the text up.
        if !abilities.vision {
            return Err(format!(
                "{} cannot see; name another model as `runtime.ocr`",
                model.name
            ));
        }
        let asking = Message::User {
            text: TRANSCRIBING.to_owned(),
            images: vec![picture.to_owned()],
        };
        let prompt = Prompt {
            without_thinking: true,
            ..Prompt::plain(vec![asking])
        };
        let _slot = host.enter(model, request, |_| {}).await;
        let reply = host.chat(model, &abilities, &prompt, &mut |_| {}).await;
        let reply = reply.map_err(|error| error.to_string())?;
        Ok(match reply.text.trim() {
            words if words.trim_end_matches('.') == NO_TEXT => String::new(),
            words if reply.cut_off => format!("{words}\n[The rest was not read.]"),
            words => words.to_owned(),
        })
    }
}
