//! One request to a model, beside the closest earlier one.

use super::{Insight, requests};
use crate::{
    config::Config,
    domain::{ids::ModelRequestId, sent_prompt::SentPrompt},
    store::{self, Db, StoreError, StoredModelRequest},
};

/// A request to a model, and what it was sent.
pub struct PromptReport {
    pub stored: StoredModelRequest,
    /// None if it was not kept.
    pub prompt: Option<SentPrompt>,
}

impl Insight {
    /// The request, and the earlier one to the same model and host that shares most with it.
    pub async fn prompt(
        &self,
        id: ModelRequestId,
    ) -> Result<Option<(PromptReport, Option<PromptReport>)>, StoreError> {
        self.look(move |db, config| {
            let Some(report) = read(db, config, id)? else {
                return Ok(None);
            };
            let previous = match report.stored.previous {
                Some(previous) => read(db, config, previous)?,
                None => None,
            };
            Ok(Some((report, previous)))
        })
        .await
    }
}

fn read(db: &Db, config: &Config, id: ModelRequestId) -> store::Result<Option<PromptReport>> {
    let Some(mut stored) = db.model_request(id)? else {
        return Ok(None);
    };
    requests::mask_request(&mut stored, config);
    let prompt = db.sent_prompt(id)?;
    Ok(Some(PromptReport {
        stored,
        prompt: prompt.map(|prompt| prompt.masked(&config.secrets)),
    }))
}
