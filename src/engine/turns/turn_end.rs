//! The one transaction that ends a turn: its record, its place in recall, and its answer.

use tracing::{info, warn};

use super::{edits, returned_files};
use crate::{
    config::SKILL_MANIFEST,
    domain::{
        effect::Effect,
        identity::{Address, PersonId},
        ids::TurnId,
        outbox::OutboxItem,
        request::{Halt, Mode, Request, Turn},
        run::{Outcome, Run, Status},
        step::{self, CallOutcome, Step},
    },
    engine::{insight::tables, intake::voice},
    store::{self, Db},
    util::text,
};

/// Recall is for what was said, not for whole files.
const MAX_INDEXED_CHARACTERS: usize = 20_000;
const MAX_QUOTED_CHARACTERS: usize = 300;
const SKILL_NEEDS_RELOAD: &str = "The skill takes effect once an owner has used /reload.";

/// Ends the turn's own run and the turn, and posts the answer. A second call posts nothing.
pub fn finish(db: &Db, id: TurnId, run: &Run, outcome: Outcome) -> store::Result<()> {
    // Messages may have joined it since it began.
    let turn = &db.current(id)?;
    db.end_run(run, &outcome)?;
    let runs = db.runs_of(turn.id)?;
    // A run that had already ended keeps its outcome.
    let stored_outcome = runs.first().and_then(|run| run.outcome.clone());
    let outcome = stored_outcome.unwrap_or(outcome);

    let is_quiet = turn.request.limits.scheduled && outcome.is_quiet();
    let news = news(&turn.request, run, &outcome).filter(|_| !is_quiet);
    if !db.end_turn(turn.id, news.as_deref())? {
        return Ok(());
    }
    log(&turn.request, run, &runs, &outcome);
    db.release_offers(id)?;
    if db.halt_of(id)? == Some(Halt::Withdrawn) {
        if edits::roll_back(db, turn, run)? {
            return post_nothing(db, turn, run);
        }
        // The footer says what had run.
        return post_answer(db, turn, run, &runs, Outcome::new(Status::Cancelled, ""));
    }
    if is_quiet {
        db.mark_unshared(turn.id)?;
        return post_nothing(db, turn, run);
    }
    index_for_recall(db, turn, &outcome)?;
    post_answer(db, turn, run, &runs, outcome)
}

/// An empty answer, which also takes down whatever the turn has shown so far.
fn post_nothing(db: &Db, turn: &Turn, run: &Run) -> store::Result<()> {
    let nothing = OutboxItem::Answer {
        turn: turn.id,
        run: run.id,
        status: Status::Done,
        text: String::new(),
        footer: None,
        // A draft whose sending was never confirmed is found by what it replies to.
        reply_to: turn.request.message,
    };
    db.post(turn.request.place.address, &nothing)
}

fn is_answer(outcome: &Outcome) -> bool {
    matches!(outcome.status, Status::Done | Status::Partial)
}

/// What the conversation is told of a turn that ran outside it.
fn news(request: &Request, run: &Run, outcome: &Outcome) -> Option<String> {
    if request.mode == Mode::Talk || outcome.status == Status::Cancelled {
        return None;
    }
    let asked = text::clip(&request.whole_text(), MAX_QUOTED_CHARACTERS);
    let ending = if is_answer(outcome) {
        "answered"
    } else {
        "failed"
    };
    Some(format!(
        "[Meanwhile, {} was asked for {}: {asked}]\n[It {ending}]\n{}",
        run.agent, request.person.name, outcome.text
    ))
}

fn index_for_recall(db: &Db, turn: &Turn, outcome: &Outcome) -> store::Result<()> {
    // Its answer may repeat what others said, and recall would bring that into a later
    // conversation.
    if db.is_shared(turn)? {
        db.mark_shared(turn.id)?;
    }
    let request = &turn.request;
    if request.mode != Mode::Background {
        let asked = text::clip(&request.whole_text(), MAX_INDEXED_CHARACTERS);
        db.index(turn, &request.person.name, &asked)?;
    }
    if is_answer(outcome) {
        let answered = text::clip(&outcome.text, MAX_INDEXED_CHARACTERS);
        db.index(turn, "you", &answered)?;
    }
    Ok(())
}

fn log(request: &Request, run: &Run, runs: &[Run], outcome: &Outcome) {
    let name = &request.person.name;
    if outcome.status == Status::Failed {
        warn!("Run {} for {name} failed: {}", run.id, outcome.text);
    } else {
        let status = outcome.status.as_str();
        let cost = tables::cost(runs);
        info!("Run {} for {name} is {status}: {cost}", run.id);
    }
}

fn post_answer(
    db: &Db,
    turn: &Turn,
    run: &Run,
    runs: &[Run],
    outcome: Outcome,
) -> store::Result<()> {
    let request = &turn.request;
    let all_steps = db.steps_from_run_down(run.id)?;
    if is_answer(&outcome) {
        returned_files::post(db, turn, run, &all_steps)?;
    }
    let Outcome { status, mut text } = outcome;

    // Why their own schedule failed is told to the owners, and not to its audience.
    let is_local_schedule = request.limits.scheduled && request.person.id == PersonId::Local;
    if status == Status::Failed && is_local_schedule {
        let notice = OutboxItem::Notice {
            text: format!("The schedule `{}` failed: {text}", request.person.name),
            reply_to: None,
        };
        db.post(Address::Owners, &notice)?;
        text.clear();
    }

    if has_written_a_skill(&all_steps) {
        text = format!("{text}\n\n{SKILL_NEEDS_RELOAD}");
    }
    let answer = OutboxItem::Answer {
        turn: turn.id,
        run: run.id,
        status,
        text: voice::under_heard(&request.heard, text),
        footer: tables::footer(runs, &db.steps_of(run.id)?, &all_steps),
        reply_to: request.message,
    };
    db.reset_notices(request.place.address)?;
    // Into the outbox, which wakes the front end that delivers it.
    db.post(request.place.address, &answer)
}

/// Skills are read with the settings, and a reload of those is an owner's decision.
fn has_written_a_skill(steps: &[Step]) -> bool {
    step::finished_calls(steps).any(|(call, result)| {
        let path = call.arguments["path"].as_str().unwrap_or_default();
        let name = path.rsplit('/').next().unwrap_or_default();
        result.outcome == CallOutcome::Worked
            && result.effect == Some(Effect::WriteGuarded)
            && name.eq_ignore_ascii_case(SKILL_MANIFEST)
    })
}
