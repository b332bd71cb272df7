//! What the engine is doing at this moment.

use jiff::Timestamp;

use super::{HostReport, Insight, RequestSummary, TimedRun, Waiting, requests, usage};
use crate::store::{Pause, Split, StoreError, Tally};

/// Of each kind of thing that is under way. The counts tell of the rest.
const MAX_SHOWN: u8 = 10;

/// The state of everything at once.
pub struct Now {
    pub hosts: Vec<HostReport>,
    pub pause: Option<Pause>,
    pub today: Tally,
    pub waiting: Waiting,
    /// When the settings were last read again, unless that failed.
    pub reloaded: Option<Timestamp>,
    pub subagents: Vec<String>,
    /// The oldest of the turns that this process is working on.
    pub running: Vec<RunningTurn>,
    pub running_count: usize,
    /// The oldest of the turns that have not begun.
    pub queued: Vec<RequestSummary>,
    pub queued_count: usize,
}

/// A turn with its tree so far.
pub struct RunningTurn {
    pub summary: RequestSummary,
    pub runs: Vec<TimedRun>,
}

impl Insight {
    pub async fn now(&self) -> Result<Now, StoreError> {
        let hosts = self.hosts();
        let board = self.engine.progress_board.clone();
        let reload = self.engine.last_reload.read().clone();
        let reloaded = reload.filter(|it| it.failure.is_none()).map(|it| it.at);
        self.look(move |db, config| {
            let turns = board.turns();
            let mut running = Vec::new();
            for turn in turns.iter().take(MAX_SHOWN.into()) {
                if let Some(summary) = requests::summary(db, config, *turn)? {
                    let runs = requests::timed(db, config, &board, db.runs_of(*turn)?)?;
                    running.push(RunningTurn { summary, runs });
                }
            }

            let (queued_count, queued) = db.queued_turns(MAX_SHOWN)?;
            let midnight = usage::start_of(usage::today(config), config);
            let today = db.tallies(Split::Agent, midnight, Timestamp::MAX)?;
            Ok(Now {
                hosts,
                pause: db.pause()?,
                today: today.into_iter().map(|(_, tally)| tally).sum(),
                waiting: Waiting::read(db, config, None)?,
                reloaded,
                subagents: config.subagents.iter().map(|it| it.name.clone()).collect(),
                running,
                running_count: turns.len(),
                queued: requests::summaries(db, config, &queued)?,
                queued_count,
            })
        })
        .await
    }
}
