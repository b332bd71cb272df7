//! Pins the JSON that is stored, so that renaming a type, a field or a variant cannot change it
//! unseen. Each `.values` file has one line for each variant: the type's name, then its JSON.

use serde::{Serialize, de::DeserializeOwned};

use super::{Db, Logins, Pause, Result, Store, Watermark};
use crate::domain::{
    approval::{Question, Verdict},
    asking::{OpenQuestion, Resolution},
    identity::{Address, Admitted, Limits, Person, Place},
    ids::{ApprovalId, ChannelId, RunId, TurnId},
    message::ToolCall,
    outbox::{OutboxItem, SentPiece, Topic},
    request::{Halt, Mode, Request},
    run::Status,
    schedule::Schedule,
    sent_prompt::{Overlap, SentPrompt},
    step::Step,
};

const FORMAT_1: &str = include_str!("../../tests/fixtures/format-1.values");
/// A database of format 1 whose rows hold those values.
const FORMAT_1_DATABASE: &[u8] = include_bytes!("../../tests/fixtures/format-1-variants.db");
/// The variants and fields that format 2 added.
const FORMAT_2: &str = include_str!("../../tests/fixtures/format-2.values");
/// Those that format 3 added.
const FORMAT_3: &str = include_str!("../../tests/fixtures/format-3.values");

fn to_json(value: impl Serialize) -> String {
    serde_json::to_string(&value).unwrap()
}

fn rewrite<T: Serialize + DeserializeOwned>(json: &str) -> String {
    match serde_json::from_str::<T>(json) {
        Ok(value) => to_json(value),
        Err(error) => panic!("{json} no longer loads: {error}"),
    }
}

fn rewrite_as(type_name: &str, json: &str) -> String {
    match type_name {
        "Address" => rewrite::<Address>(json),
        "Admitted" => rewrite::<Admitted>(json),
        "Halt" => rewrite::<Halt>(json),
        "Limits" => rewrite::<Limits>(json),
        "Logins" => rewrite::<Logins>(json),
        "Mode" => rewrite::<Mode>(json),
        "OpenQuestion" => rewrite::<OpenQuestion>(json),
        "OutboxItem" => rewrite::<OutboxItem>(json),
        "Overlap" => rewrite::<Overlap>(json),
        "Pause" => rewrite::<Pause>(json),
        "Person" => rewrite::<Person>(json),
        "Place" => rewrite::<Place>(json),
        "Question" => rewrite::<Question>(json),
        "Request" => rewrite::<Request>(json),
        "Resolution" => rewrite::<Resolution>(json),
        "Schedule" => rewrite::<Schedule>(json),
        "SentPiece" => rewrite::<SentPiece>(json),
        "SentPrompt" => rewrite::<SentPrompt>(json),
        "Status" => rewrite::<Status>(json),
        "Step" => rewrite::<Step>(json),
        "ToolCall" => rewrite::<ToolCall>(json),
        "Topic" => rewrite::<Topic>(json),
        "Verdict" => rewrite::<Verdict>(json),
        "Watermark" => rewrite::<Watermark>(json),
        other => panic!("{other} is not a stored type"),
    }
}

#[test]
fn every_stored_value_is_written_back_as_it_was_read() {
    for line in [FORMAT_1, FORMAT_2, FORMAT_3]
        .into_iter()
        .flat_map(str::lines)
    {
        let (type_name, json) = line.split_once(' ').unwrap();
        assert_eq!(rewrite_as(type_name, json), json);
    }
}

#[track_caller]
fn assert_are_pinned<T: Serialize>(type_name: &str, values: impl IntoIterator<Item = T>) {
    let prefix = format!("{type_name} ");
    let pinned: Vec<&str> = FORMAT_1
        .lines()
        .filter_map(|line| line.strip_prefix(&prefix))
        .collect();
    let found: Vec<String> = values.into_iter().map(to_json).collect();
    assert_eq!(found, pinned);
}

fn check_requests(db: &Db) -> Result<()> {
    assert_are_pinned("Place", db.known_places()?);
    let mut requests = Vec::new();
    for address in [
        Address::Channel(ChannelId(300)),
        Address::Channel(ChannelId(301)),
        Address::Terminal(7),
    ] {
        requests.extend(db.open_turns(address)?.into_iter().map(|turn| turn.request));
    }
    assert_are_pinned("Request", requests);
    Ok(())
}

fn check_runs(db: &Db) -> Result<()> {
    let runs = db.runs_of(TurnId(1))?;
    assert_are_pinned(
        "Status",
        runs.into_iter().map(|run| run.outcome.unwrap().status),
    );
    let journal = db.journal(RunId(1), None)?;
    assert_are_pinned("Step", journal.into_iter().map(|entry| entry.step));
    assert!(db.approval_for(RunId(1), "call00001")?.is_some());
    assert_are_pinned(
        "Verdict",
        (1..=4).map(|id| db.verdict(ApprovalId(id)).unwrap()),
    );
    Ok(())
}

fn check_outbox(db: &Db) -> Result<()> {
    let mut items = Vec::new();
    for address in [
        Address::Channel(ChannelId(300)),
        Address::Owners,
        Address::Terminal(u64::MAX),
    ] {
        while let Some((id, item)) = db.next_outbox_item(address)? {
            items.push(item);
            db.delivered(id, &[])?;
        }
    }
    assert_are_pinned("OutboxItem", items);
    assert_are_pinned("SentPiece", db.pieces("answer 1", ChannelId(300))?);
    Ok(())
}

fn check_installation(db: &Db) -> Result<()> {
    assert_are_pinned("Admitted", db.admitted()?);
    assert_are_pinned(
        "Schedule",
        db.schedules()?.into_iter().map(|due| due.schedule),
    );
    assert_are_pinned("Pause", db.pause()?);
    assert_are_pinned("Logins", [db.logins()?]);
    assert_eq!(db.caught_up_to()?, "2026-12-01T10:00:00Z".parse().ok());
    Ok(())
}

#[tokio::test]
async fn a_database_of_format_1_gives_back_every_variant() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(super::FILE), FORMAT_1_DATABASE).unwrap();
    let store = Store::open(folder.path()).await.unwrap();
    for check in [check_requests, check_runs, check_outbox, check_installation] {
        store.write(check).await.unwrap();
    }
}
