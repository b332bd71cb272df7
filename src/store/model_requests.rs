//! Every request to a model with its timings, and the prompts of the latest ones.

use rusqlite::Row;
use serde_json::Value;

use super::{
    Db, Result,
    runs::{capped, read_usage},
    sql::{Json, Time, json, timestamp},
};
use crate::domain::{
    ids::{ModelRequestId, RunId, TurnId},
    model_request::{Ending, ModelRequest},
    run::Usage,
    sent_prompt::{Overlap, SentPrompt},
};
use crate::util::time;

/// Each prompt repeats its conversation, so keeping all would take quadratic space.
pub const MAX_KEPT_PROMPTS: u32 = 500;
/// Enough to reach back over a guided turn's decisions.
const MAX_COMPARED_PROMPTS: u32 = 16;

/// A request to a model, with its place in the record.
#[derive(Clone, Debug)]
pub struct StoredModelRequest {
    pub id: ModelRequestId,
    /// The earlier one to the same model and host that it is compared with.
    pub previous: Option<ModelRequestId>,
    /// Who sent it, and for which turn. None for a warm-up.
    pub sender: Option<(String, TurnId)>,
    pub request: ModelRequest,
}

const SELECT_REQUESTS: &str = "
    SELECT id, previous, agent, (SELECT turn FROM runs WHERE runs.id = run), run, host, model,
        window_tokens, sent, ended, cached_tokens, stopped, failure, overlap,
        prompt_tokens, output_tokens, queue_ms, load_ms, prefill_ms, generation_ms
    FROM model_requests";

fn read_request(row: &Row) -> Result<StoredModelRequest> {
    let agent: Option<String> = row.get(2)?;
    let turn: Option<TurnId> = row.get(3)?;
    let window: u32 = row.get(7)?;
    let cached_tokens: Option<u32> = row.get(10)?;
    let stopped: bool = row.get(11)?;
    let ending = match row.get(12)? {
        Some(failure) => Ending::Failed(failure),
        None if stopped => Ending::Stopped,
        None => Ending::Answered,
    };
    Ok(StoredModelRequest {
        id: row.get(0)?,
        previous: row.get(1)?,
        sender: agent.zip(turn),
        request: ModelRequest {
            run: row.get(4)?,
            host: row.get(5)?,
            model: row.get(6)?,
            window: window.into(),
            sent: timestamp(row, 8)?,
            ended: timestamp(row, 9)?,
            cached_tokens: cached_tokens.map(u64::from),
            ending,
            overlap: json(row, 13)?,
            usage: read_usage(row, 14)?,
        },
    })
}

impl Db<'_> {
    /// Stores the request, and works out its overlap from the prompts.
    pub fn record_model_request(
        &self,
        request: &ModelRequest,
        prompt: Option<&SentPrompt>,
    ) -> Result<()> {
        // A request that the host refused has left its cache alone.
        let sql = "
            SELECT id FROM model_requests
            WHERE host = ? AND model = ? AND failure IS NULL
            ORDER BY id DESC LIMIT ?";
        let params = (&request.host, &request.model, MAX_COMPARED_PROMPTS);
        let earlier = self.rows(sql, params, |row| row.get(0))?;
        let usage = self.settle_usage(request)?;
        let id = self.insert_model_request(request, usage, earlier.first().copied())?;
        let Some(prompt) = prompt else {
            return Ok(());
        };

        if let Some((closest, overlap)) = self.closest_prompt(prompt, &earlier)? {
            let sql = "UPDATE model_requests SET previous = ?, overlap = ? WHERE id = ?";
            self.execute(sql, (closest, Json(overlap), id))?;
        }
        let sql = "
            INSERT INTO prompts VALUES (
                ?,
                (SELECT conversation FROM runs JOIN turns ON turns.id = turn WHERE runs.id = ?),
                ?
            )";
        self.execute(sql, (id, request.run, Json(prompt)))?;
        let sql = "DELETE FROM prompts WHERE request <= ? - ?";
        self.execute(sql, (id, MAX_KEPT_PROMPTS))
    }

    /// A host gives no timings for a stopped request, so its run is charged for the time here.
    fn settle_usage(&self, request: &ModelRequest) -> Result<Usage> {
        if request.ending != Ending::Stopped {
            return Ok(request.usage);
        }
        let usage = Usage {
            generation_ms: time::millis(time::between(request.sent, request.ended)),
            ..request.usage
        };
        if let Some(run) = request.run {
            self.charge(run, &request.model, usage)?;
        }
        Ok(usage)
    }

    /// The one of these, given newest first, with which the prompt shares most.
    fn closest_prompt(
        &self,
        prompt: &SentPrompt,
        earlier: &[ModelRequestId],
    ) -> Result<Option<(ModelRequestId, Overlap)>> {
        let mut closest: Option<(ModelRequestId, Overlap)> = None;
        for (position, id) in earlier.iter().enumerate() {
            let Some(kept) = self.sent_prompt(*id)? else {
                continue;
            };
            let mut overlap = prompt.overlap_with(&kept);
            overlap.others_between = position > 0;
            let only_adds = overlap.differs_in.is_none();
            if closest
                .as_ref()
                .is_none_or(|(_, most)| overlap.percent > most.percent)
            {
                closest = Some((*id, overlap));
            }
            if only_adds {
                break;
            }
        }
        Ok(closest)
    }

    fn insert_model_request(
        &self,
        request: &ModelRequest,
        usage: Usage,
        previous: Option<ModelRequestId>,
    ) -> Result<ModelRequestId> {
        let sql = "
            INSERT INTO model_requests (
                run, agent, previous, host, model, window_tokens, sent, ended, cached_tokens,
                stopped, failure,
                prompt_tokens, output_tokens, queue_ms, load_ms, prefill_ms, generation_ms
            )
            VALUES (
                ?1, (SELECT agent FROM runs WHERE id = ?1), ?, ?, ?, ?, ?, ?, ?,
                ?, ?,
                ?, ?, ?, ?, ?, ?
            )
            RETURNING id";
        let failure = match &request.ending {
            Ending::Failed(why) => Some(why),
            Ending::Answered | Ending::Stopped => None,
        };
        let params = (
            request.run,
            previous,
            &request.host,
            &request.model,
            capped(request.window),
            Time(request.sent),
            Time(request.ended),
            request.cached_tokens.map(capped),
            request.ending == Ending::Stopped,
            failure,
            capped(usage.prompt_tokens),
            capped(usage.output_tokens),
            capped(usage.queue_ms),
            capped(usage.load_ms),
            capped(usage.prefill_ms),
            capped(usage.generation_ms),
        );
        self.value(sql, params)
    }

    pub fn model_request(&self, id: ModelRequestId) -> Result<Option<StoredModelRequest>> {
        let sql = format!("{SELECT_REQUESTS} WHERE id = ?");
        self.optional_row(&sql, [id], read_request)
    }

    /// Oldest first.
    pub fn model_requests_of(&self, run: RunId) -> Result<Vec<StoredModelRequest>> {
        let sql = format!("{SELECT_REQUESTS} WHERE run = ? ORDER BY id");
        self.rows(&sql, [run], read_request)
    }

    /// Newest first.
    pub fn latest_model_requests(&self, agent: &str, max: u32) -> Result<Vec<StoredModelRequest>> {
        let sql = format!("{SELECT_REQUESTS} WHERE agent = ? ORDER BY id DESC LIMIT ?");
        self.rows(&sql, (agent, max), read_request)
    }

    /// The schema and the reply of each of the run's kept prompts that was held to one.
    pub fn replies_to_schemas(&self, run: RunId) -> Result<Vec<(ModelRequestId, Value, String)>> {
        let sql = "
            SELECT id, body -> 'schema', body ->> 'reply'
            FROM model_requests JOIN prompts ON request = id
            WHERE run = ? AND body ->> 'schema' IS NOT NULL";
        self.rows(sql, [run], |row| {
            Ok((row.get(0)?, json(row, 1)?, row.get(2)?))
        })
    }

    /// None if it was not kept.
    pub fn sent_prompt(&self, request: ModelRequestId) -> Result<Option<SentPrompt>> {
        let sql = "SELECT body FROM prompts WHERE request = ?";
        self.optional_row(sql, [request], |row| json(row, 0))
    }
}
