//! The record of every run: who ran for whom, how it ended and what it cost.

use jiff::Timestamp;
use rusqlite::Row;
use serde::Serialize;

use super::{
    Db, Result,
    sql::{Json, Time, json, now},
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

#[derive(Clone, Debug, Serialize)]
pub struct UsageRow {
    pub agent: String,
    pub model: String,
    pub user: String,
    pub runs: u32,
    #[serde(flatten)]
    pub usage: Usage,
}

const COLUMNS: &str =
    "SELECT id, turn, root, parent, depth, agent, model, status, answer, started, ended,
    prompt_tokens, output_tokens, queue_ms, load_ms, prefill_ms, generation_ms FROM runs";

fn run(row: &Row) -> Result<Run> {
    let answer = row.get::<_, Option<String>>(8)?.unwrap_or_default();
    Ok(Run {
        id: row.get(0)?,
        turn: row.get(1)?,
        root: row.get(2)?,
        parent: row.get(3)?,
        depth: row.get::<_, u8>(4)?.into(),
        agent: row.get(5)?,
        model: row.get(6)?,
        outcome: json::<Option<Status>>(row, 7)?.map(|status| Outcome::new(status, answer)),
        started: row.get::<_, Time>(9)?.0,
        ended: row.get::<_, Option<Time>>(10)?.map(|time| time.0),
        usage: usage(row, 11)?,
    })
}

fn usage(row: &Row, first: usize) -> Result<Usage> {
    let count = |n: usize| row.get::<_, i64>(first + n).map(i64::unsigned_abs);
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
        let sql = "INSERT INTO runs (turn, parent, call, depth, agent, model, started)
                   VALUES (?1, ?2, ?3, coalesce((SELECT depth + 1 FROM runs WHERE id = ?2), 0), ?4, ?5, ?6) RETURNING id";
        let id: RunId = self.value(
            sql,
            (
                new.turn,
                caller.map(|caller| caller.run),
                caller.map(|caller| &caller.call),
                &new.agent,
                &new.model,
                now(),
            ),
        )?;
        self.run(
            "UPDATE runs SET root = ? WHERE id = ?",
            (caller.map_or(id, |caller| caller.root), id),
        )?;
        self.rows(&format!("{COLUMNS} WHERE id = ?"), [id], run)?
            .pop()
            .ok_or(rusqlite::Error::QueryReturnedNoRows)
    }

    /// The turn's runs, its own first.
    pub fn runs_of(&self, turn: TurnId) -> Result<Vec<Run>> {
        self.rows(
            &format!("{COLUMNS} WHERE turn = ? ORDER BY id"),
            [turn],
            run,
        )
    }

    /// The run that answers the turn, once that has begun.
    pub fn own_run(&self, turn: TurnId) -> Result<Option<Run>> {
        Ok(self.runs_of(turn)?.into_iter().next())
    }

    pub fn run_for_call(&self, parent: RunId, call: &str) -> Result<Option<Run>> {
        Ok(self
            .rows(
                &format!("{COLUMNS} WHERE parent = ? AND call = ?"),
                (parent, call),
                run,
            )?
            .pop())
    }

    pub fn count_subagent_runs(&self, root: RunId) -> Result<usize> {
        self.count(
            "SELECT count(*) FROM runs WHERE root = ? AND id != root",
            [root],
        )
    }

    /// The whole tree that this run is part of, background runs included.
    pub fn tree(&self, member: RunId) -> Result<Vec<Run>> {
        self.rows(
            &format!("{COLUMNS} WHERE root = (SELECT root FROM runs WHERE id = ?) ORDER BY id"),
            [member],
            run,
        )
    }

    pub fn latest_root(&self, address: Option<Address>) -> Result<Option<RunId>> {
        let sql = "SELECT runs.id FROM runs JOIN turns ON turns.id = turn
                   WHERE parent IS NULL AND (?1 IS NULL OR address = ?1) ORDER BY runs.id DESC LIMIT 1";
        self.maybe(sql, [address.map(Json)])
    }

    /// `model` is the one that really answered, which may be a fallback.
    pub fn charge(&self, run: RunId, model: &str, usage: Usage) -> Result<()> {
        let sql = "UPDATE runs SET model = ?, prompt_tokens = prompt_tokens + ?, output_tokens = output_tokens + ?,
                   queue_ms = queue_ms + ?, load_ms = load_ms + ?, prefill_ms = prefill_ms + ?,
                   generation_ms = generation_ms + ? WHERE id = ?";
        let Usage {
            prompt_tokens,
            output_tokens,
            queue_ms,
            load_ms,
            prefill_ms,
            generation_ms,
        } = usage;
        let counts = [
            prompt_tokens,
            output_tokens,
            queue_ms,
            load_ms,
            prefill_ms,
            generation_ms,
        ]
        .map(|n| u32::try_from(n).unwrap_or(u32::MAX));
        self.run(
            sql,
            (
                model, counts[0], counts[1], counts[2], counts[3], counts[4], counts[5], run,
            ),
        )
        .map(drop)
    }

    /// Ends the run, and cancels whatever below it in the same turn is unfinished or awaits approval.
    pub fn end_run(&self, run: &Run, outcome: &Outcome) -> Result<()> {
        let below = "WITH RECURSIVE below (id) AS (
                         SELECT ?1 UNION SELECT runs.id FROM runs JOIN below ON parent = below.id WHERE turn = ?2 AND status IS NULL)
                     SELECT id FROM below";
        for id in self.rows(below, (run.id, run.turn), |row| row.get::<_, RunId>(0))? {
            let (status, answer) = if id == run.id {
                (outcome.status, outcome.text.as_str())
            } else {
                (Status::Cancelled, "")
            };
            self.run(
                "UPDATE runs SET status = ?, answer = ?, ended = ? WHERE id = ? AND status IS NULL",
                (Json(status), answer, now(), id),
            )?;
            self.withdraw_approvals(id)?;
        }
        Ok(())
    }

    pub fn usage(&self, since: Timestamp, address: Option<Address>) -> Result<Vec<UsageRow>> {
        let sql = "SELECT agent, model, request ->> '$.person.name' AS name, count(*), sum(prompt_tokens), sum(output_tokens),
                          sum(queue_ms), sum(load_ms), sum(prefill_ms), sum(generation_ms)
                   FROM runs JOIN turns ON turns.id = turn WHERE started >= ?1 AND (?2 IS NULL OR address = ?2)
                   GROUP BY agent, model, user, iif(user, '', name) ORDER BY sum(prompt_tokens + output_tokens) DESC";
        self.rows(sql, (Time(since), address.map(Json)), |row| {
            Ok(UsageRow {
                agent: row.get(0)?,
                model: row.get(1)?,
                user: row.get(2)?,
                runs: row.get(3)?,
                usage: usage(row, 4)?,
            })
        })
    }
}
