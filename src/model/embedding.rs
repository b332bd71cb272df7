//! What the providers' requests for embeddings have in common.

use std::time::Duration;

use serde_json::Value;

use super::{error::ModelError, http};
use crate::config::Model;

/// Others wait for the host meanwhile.
const MAX_BACKGROUND_TIME: Duration = Duration::from_secs(30);
/// For a person's query. It is enough to load a small model.
pub const MAX_QUERY_TIME: Duration = Duration::from_secs(8);

/// Sends the request, and reads the answer.
pub async fn ask(model: &Model, route: &str, body: &Value) -> Result<Value, ModelError> {
    http::json_within(model, route, Some(body), MAX_BACKGROUND_TIME).await
}

/// The lists of numbers in an answer, which must be one for each text.
pub fn vectors<'a>(
    model: &Model,
    lists: impl Iterator<Item = &'a Value>,
    texts: &[String],
) -> Result<Vec<Vec<f32>>, ModelError> {
    let read = |list: &Value| serde_json::from_value(list.clone()).ok();
    let vectors: Vec<Vec<f32>> = lists.filter_map(read).collect();
    if vectors.len() != texts.len() || vectors.iter().any(Vec::is_empty) {
        return Err(ModelError::Refused(format!(
            "The model {} gave no embeddings. Name an embedding model under \
             `runtime.embedding_model`.",
            model.name
        )));
    }
    Ok(vectors)
}
