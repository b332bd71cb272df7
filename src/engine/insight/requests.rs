//! Requests: in lists, and one at a time with all its runs.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;

use super::{Decision, Insight, Paged, Waiting, transcript::Transcript};
use crate::{
    config::Config,
    domain::{
        identity::Place,
        ids::{ModelRequestId, TurnId},
        model_request::Ending,
        run::{Run, Status, Usage},
    },
    engine::{owner_actions, turns::progress::ProgressBoard},
    store::{self, Db, StoreError, StoredModelRequest, Troubles, TurnFilter, TurnRecord},
    util::{text, time},
};

const REQUESTS_A_PAGE: u8 = 20;
const MAX_EXCERPT_CHARACTERS: usize = 240;

/// A request in a few words and figures, which cover the background runs that it started.
#[expect(clippy::struct_excessive_bools, reason = "independent flags")]
pub struct RequestSummary {
    pub turn: TurnId,
    pub person: String,
    pub place: Place,
    /// A job or an alert.
    pub is_scheduled: bool,
    pub is_alert: bool,
    /// It was tried in the console.
    pub is_tried: bool,
    pub at: Timestamp,
    /// The start of what was asked, on one line.
    pub text: String,
    /// The start of the answer, or of why there is none.
    pub answer: String,
    pub standing: Standing,
    /// It was taken back, withdrawn or deleted.
    pub is_undone: bool,
    /// Of its runs, in order.
    pub agents: Vec<String>,
    pub usage: Usage,
    /// From when it was asked until its first run's start.
    pub waited: Duration,
    /// From its first run's start until its last one's end, or until now.
    pub took: Option<Duration>,
    pub troubles: Troubles,
}

/// How far a request has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Queued,
    Running,
    Ended(Status),
    /// It was withdrawn, or became part of another request.
    NeverRan,
    /// It has ended, and Discord refused its answer.
    Undelivered,
}

/// One page of requests, newest first.
pub struct RequestList {
    pub requests: Vec<RequestSummary>,
    /// Where the next page starts, if there is one.
    pub older: Option<i64>,
}

/// A run with what its time went on.
pub struct TimedRun {
    pub run: Run,
    pub requests: Vec<StoredModelRequest>,
    /// What it is doing, if this process is working on it.
    pub activity: Option<String>,
}

/// Everything about one request.
pub struct RequestReport {
    pub summary: RequestSummary,
    /// Its whole tree, background runs included.
    pub runs: Vec<TimedRun>,
    /// Of the runs, in the same order.
    pub transcripts: Paged<Transcript>,
    /// Those of this page's runs whose prompts are kept.
    pub decisions: HashMap<ModelRequestId, Decision>,
    pub waiting: Waiting,
    pub can_be_retried: bool,
    /// Those that it can be taught to.
    pub subagents: Vec<String>,
}

impl Insight {
    /// `start` is the `older` of the page before.
    pub async fn requests(
        &self,
        filter: TurnFilter,
        start: Option<i64>,
    ) -> Result<RequestList, StoreError> {
        self.look(move |db, config| {
            let page = db.turn_page(&filter, start, REQUESTS_A_PAGE)?;
            Ok(RequestList {
                requests: summaries(db, config, &page.turns)?,
                older: page.older,
            })
        })
        .await
    }

    /// None if there is no such request, or no longer.
    pub async fn request(
        &self,
        turn: TurnId,
        page: usize,
        runs_a_page: usize,
    ) -> Result<Option<RequestReport>, StoreError> {
        let board = self.engine.progress_board.clone();
        self.look(move |db, config| {
            let Some(summary) = summary(db, config, turn)? else {
                return Ok(None);
            };
            let tree = tree_of(db, turn)?;
            let transcripts = Paged::of(tree.clone(), page, runs_a_page)
                .try_map(|run| Transcript::read(db, run, &config.secrets))?;
            let last = db.turn_if_last(turn)?;
            Ok(Some(RequestReport {
                summary,
                runs: timed(db, config, &board, tree)?,
                decisions: decisions(db, config, &transcripts.items)?,
                transcripts,
                subagents: config.subagents.iter().map(|it| it.name.clone()).collect(),
                waiting: Waiting::read(db, config, Some(turn))?,
                can_be_retried: last.is_some_and(|it| owner_actions::can_be_retried(&it.request)),
            }))
        })
        .await
    }
}

/// The turn's own run and all below it. For a background task, that is part of a larger tree.
fn tree_of(db: &Db, turn: TurnId) -> store::Result<Vec<Run>> {
    let Some(own) = db.own_run(turn)? else {
        return Ok(Vec::new());
    };
    let whole = db.tree(own.id)?;
    let mut runs = vec![Run {
        parent: None,
        ..own
    }];
    for run in whole {
        if runs.iter().any(|above| Some(above.id) == run.parent) {
            runs.push(run);
        }
    }
    Ok(runs)
}

fn decisions(
    db: &Db,
    config: &Config,
    transcripts: &[Transcript],
) -> store::Result<HashMap<ModelRequestId, Decision>> {
    let mut all = HashMap::new();
    for transcript in transcripts {
        for (id, mut schema, reply) in db.replies_to_schemas(transcript.run.id)? {
            config.secrets.mask_json(&mut schema);
            all.insert(id, Decision::read(&schema, &config.secrets.mask(&reply)));
        }
    }
    Ok(all)
}

pub(super) fn timed(
    db: &Db,
    config: &Config,
    board: &ProgressBoard,
    runs: Vec<Run>,
) -> store::Result<Vec<TimedRun>> {
    let mut all = Vec::new();
    for run in runs {
        let mut requests = db.model_requests_of(run.id)?;
        for stored in &mut requests {
            mask_request(stored, config);
        }
        let activity = board.activity(run.turn, run.id);
        all.push(TimedRun {
            run,
            requests,
            activity,
        });
    }
    Ok(all)
}

pub(super) fn mask_request(stored: &mut StoredModelRequest, config: &Config) {
    let request = &mut stored.request;
    request.host = config.secrets.mask(&request.host);
    if let Ending::Failed(why) = &mut request.ending {
        *why = config.secrets.mask(why);
    }
}

pub(super) fn summaries(
    db: &Db,
    config: &Config,
    turns: &[TurnId],
) -> store::Result<Vec<RequestSummary>> {
    let mut all = Vec::new();
    for turn in turns {
        all.extend(summary(db, config, *turn)?);
    }
    Ok(all)
}

pub(super) fn summary(
    db: &Db,
    config: &Config,
    turn: TurnId,
) -> store::Result<Option<RequestSummary>> {
    let Some(record) = db.turn_record(turn)? else {
        return Ok(None);
    };
    let runs = tree_of(db, turn)?;
    let own_run = runs.first();
    let outcome = own_run.and_then(|run| run.outcome.as_ref());
    let standing = standing(&record, own_run);
    let ends = runs
        .iter()
        .map(|run| run.ended.unwrap_or_else(Timestamp::now));
    let took = own_run.zip(ends.max());
    let request = record.request;
    // A background task has the time of the request that led to it.
    let began = own_run.filter(|_| request.chain.is_empty());
    Ok(Some(RequestSummary {
        turn,
        is_tried: owner_actions::is_tried(&request),
        text: excerpt(&request.whole_text(), config),
        answer: excerpt(outcome.map_or("", |outcome| &outcome.text), config),
        person: request.person.name,
        place: request.place,
        is_scheduled: request.limits.scheduled,
        is_alert: request.alert.is_some(),
        at: request.at,
        standing,
        is_undone: record.is_undone,
        agents: runs.iter().map(|run| run.agent.clone()).collect(),
        usage: runs.iter().map(|run| run.usage).sum(),
        waited: began.map_or(Duration::ZERO, |run| time::between(request.at, run.started)),
        took: took.map(|(first, end)| time::between(first.started, end)),
        troubles: db.troubles(turn)?,
    }))
}

fn standing(record: &TurnRecord, own_run: Option<&Run>) -> Standing {
    if record.is_undelivered {
        return Standing::Undelivered;
    }
    match own_run.map(|run| &run.outcome) {
        Some(Some(outcome)) => Standing::Ended(outcome.status),
        _ if record.is_queued => Standing::Queued,
        Some(None) => Standing::Running,
        None => Standing::NeverRan,
    }
}

/// Masking comes first, since half a secret would not be recognised.
pub(super) fn excerpt(text: &str, config: &Config) -> String {
    let masked = config.secrets.mask(text);
    text::one_line(&text::clip(masked.trim_start(), MAX_EXCERPT_CHARACTERS))
}
