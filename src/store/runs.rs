//! The record of every run: who ran for whom, how it ended and what it cost.

use jiff::Timestamp;
use rusqlite::Row;
use serde::Serialize;

use super::{
    Db, Result,
    sql::{Json, Time, json, now, timestamp},
};
use crate::domain::{
    identity::Address,
    ids::{RunId, TurnId},
    run::{Outcome, Run, Status, Usage},
};

/// A run that is about to begin.
pub struct NewRun {
    pub turn: TurnId,
    /// None for the run at the top of a tree.
    pub caller: Option<Caller>,
    pub agent: String,
    pub model: String,
}

/// The call that a subagent's run answers.
#[derive(Clone)]
pub struct Caller {
    pub run: RunId,
    pub root: RunId,
    pub call: String,
}

/// What one person's runs of one agent on one model have cost.
#[derive(Clone, Debug, Serialize)]
pub struct UsageRow {
    pub agent: String,
    pub model: String,
    pub user: String,
    pub runs: u32,
    #[serde(flatten)]
    pub usage: Usage,
}

const SELECT_RUNS: &str = "
    SELECT id, turn, root, parent, depth, agent, model, status, answer, started, ended,
        prompt_tokens, output_tokens, queue_ms, load_ms, prefill_ms, generation_ms
    FROM runs";

fn read_run(row: &Row) -> Result<Run> {
    let depth: u8 = row.get(4)?;
    let status: Option<Status> = json(row, 7)?;
    let answer: Option<String> = row.get(8)?;
    let ended: Option<Time> = row.get(10)?;
    Ok(Run {
        id: row.get(0)?,
        turn: row.get(1)?,
        root: row.get(2)?,
        parent: row.get(3)?,
        depth: depth.into(),
        agent: row.get(5)?,
        model: row.get(6)?,
        outcome: status.map(|status| Outcome::new(status, answer.unwrap_or_default())),
        started: timestamp(row, 9)?,
        ended: ended.map(|Time(time)| time),
        usage: read_usage(row, 11)?,
    })
}

/// A host may report any number, and the sums must stay within SQLite's integers.
pub(super) fn capped(count: u64) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

pub(super) fn read_usage(row: &Row, first_column: usize) -> Result<Usage> {
    let count = |offset: usize| row.get(first_column + offset).map(i64::unsigned_abs);
    Ok(Usage {
        prompt_tokens: count(0)?,
        output_tokens: count(1)?,
        queue_ms: count(2)?,
        load_ms: count(3)?,
        prefill_ms: count(4)?,
        generation_ms: count(5)?,
    })
}

impl Db<'_> {
    pub fn begin_run(&self, new: &NewRun) -> Result<Run> {
        let caller = new.caller.as_ref();
        let parent = caller.map(|caller| caller.run);
        let call = caller.map(|caller| &caller.call);
        let sql = "
            INSERT INTO runs (turn, parent, call, depth, agent, model, started)
            VALUES (?1, ?2, ?3, coalesce((SELECT depth + 1 FROM runs WHERE id = ?2), 0), ?4, ?5, ?6)
            RETURNING id";
        let id: RunId = self.value(sql, (new.turn, parent, call, &new.agent, &new.model, now()))?;

        let root = caller.map_or(id, |caller| caller.root);
        self.execute("UPDATE runs SET root = ? WHERE id = ?", (root, id))?;

        let sql = format!("{SELECT_RUNS} WHERE id = ?");
        self.row(&sql, [id], read_run)
    }

    /// The turn's runs, its own first.
    pub fn runs_of(&self, turn: TurnId) -> Result<Vec<Run>> {
        let sql = format!("{SELECT_RUNS} WHERE turn = ? ORDER BY id");
        self.rows(&sql, [turn], read_run)
    }

    /// The run that answers the turn, once that has begun.
    pub fn own_run(&self, turn: TurnId) -> Result<Option<Run>> {
        Ok(self.runs_of(turn)?.into_iter().next())
    }

    /// The subagent's run that this call started.
    pub fn run_for_call(&self, parent: RunId, call: &str) -> Result<Option<Run>> {
        let sql = format!("{SELECT_RUNS} WHERE parent = ? AND call = ?");
        self.optional_row(&sql, (parent, call), read_run)
    }

    pub fn count_subagent_runs(&self, root: RunId) -> Result<usize> {
        let sql = "SELECT count(*) FROM runs WHERE root = ? AND id != root";
        self.count(sql, [root])
    }

    /// The whole tree that this run is part of, background runs included.
    pub fn tree(&self, member: RunId) -> Result<Vec<Run>> {
        let sql =
            format!("{SELECT_RUNS} WHERE root = (SELECT root FROM runs WHERE id = ?) ORDER BY id");
        self.rows(&sql, [member], read_run)
    }

    /// The top of the newest tree at an address, or anywhere.
    pub fn latest_root(&self, address: Option<Address>) -> Result<Option<RunId>> {
        let sql = "
            SELECT runs.id FROM runs JOIN turns ON turns.id = turn
            WHERE parent IS NULL AND (?1 IS NULL OR address = ?1)
            ORDER BY runs.id DESC LIMIT 1";
        self.optional_value(sql, [address.map(Json)])
    }

    /// Adds to what the run has cost. `model` is the one that really answered, which may be a
    /// fallback.
    pub fn charge(&self, run: RunId, model: &str, usage: Usage) -> Result<()> {
        let sql = "
            UPDATE runs SET
                model = ?,
                prompt_tokens = prompt_tokens + ?,
                output_tokens = output_tokens + ?,
                queue_ms = queue_ms + ?,
                load_ms = load_ms + ?,
                prefill_ms = prefill_ms + ?,
                generation_ms = generation_ms + ?
            WHERE id = ?";
        let params = (
            model,
            capped(usage.prompt_tokens),
            capped(usage.output_tokens),
            capped(usage.queue_ms),
            capped(usage.load_ms),
            capped(usage.prefill_ms),
            capped(usage.generation_ms),
            run,
        );
        self.execute(sql, params)
    }

    /// Ends the run, and cancels whatever below it in the same turn is unfinished or awaits
    /// approval.
    pub fn end_run(&self, run: &Run, outcome: &Outcome) -> Result<()> {
        let sql = "
            WITH RECURSIVE below (id) AS (
                SELECT ?1
                UNION
                SELECT runs.id FROM runs JOIN below ON parent = below.id
                WHERE turn = ?2 AND status IS NULL
            )
            SELECT id FROM below";
        let ending: Vec<RunId> = self.rows(sql, (run.id, run.turn), |row| row.get(0))?;
        for id in ending {
            if id == run.id {
                self.end_one_run(id, outcome.status, &outcome.text)?;
            } else {
                self.end_one_run(id, Status::Cancelled, "")?;
            }
        }
        Ok(())
    }

    fn end_one_run(&self, run: RunId, status: Status, answer: &str) -> Result<()> {
        let sql = "
            UPDATE runs SET status = ?, answer = ?, ended = ?
            WHERE id = ? AND status IS NULL";
        self.execute(sql, (Json(status), answer, now(), run))?;
        self.withdraw_questions(run, "")?;
        self.withdraw_approvals(run)
    }

    /// The cost of the runs at an address, or anywhere. The most tokens come first.
    pub fn usage(&self, since: Timestamp, address: Option<Address>) -> Result<Vec<UsageRow>> {
        // Local people share one id and alerts another, so they are told apart by name.
        let sql = "
            SELECT agent, model, request ->> '$.person.name' AS name, count(*),
                sum(prompt_tokens), sum(output_tokens),
                sum(queue_ms), sum(load_ms), sum(prefill_ms), sum(generation_ms)
            FROM runs JOIN turns ON turns.id = turn
            WHERE started >= ?1 AND (?2 IS NULL OR address = ?2)
            GROUP BY agent, model, user, iif(user IN (0, 1), name, '')
            ORDER BY sum(prompt_tokens + output_tokens) DESC";
        self.rows(sql, (Time(since), address.map(Json)), |row| {
            Ok(UsageRow {
                agent: row.get(0)?,
                model: row.get(1)?,
                user: row.get(2)?,
                runs: row.get(3)?,
                usage: read_usage(row, 4)?,
            })
        })
    }
}
