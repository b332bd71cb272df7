//! Where guided mode does not go by the router's first pick.

use crate::support::garden::{self, answering, changes, watered};
use crate::support::guided::{guided_home, picks, read_as, route};
use crate::support::prelude::*;

#[test]
fn common_knowledge_is_not_searched_for() {
    let home = guided_home();
    home.set(json!({"web": {"searxng_url": Site::new().url()}}));
    picks(&home, "source: textbook");
    home.model.choose(MAIN, [read_as("web_search", "ask")]);
    assert_eq!(
        home.ask("How many legs has a wasp?"),
        "Plain words from main."
    );
    home.model.last(MAIN).text.lacks("WebSearch");
}

#[test]
fn a_day_is_not_called_free_for_having_no_reminder() {
    let home = guided_home();
    home.set("runtime: {timezone: UTC}");
    let visits = json!([{"id": 3, "title": "Beekeeper", "start": "2041-03-09T10:00:00Z"}]);
    let server = home.mcp(
        "diary",
        json!({"tools": [answering("list_visits", "", &visits)]}),
    );
    home.agent(
        "clerk",
        json!({"tools": [], "mcp_servers": [server.entry_with("{}")]}),
    );
    home.model.choose(MAIN, [read_as("reminder", "ask")]);
    home.ask("Is anything on for 9 March 2041?")
        .has("from clerk");
    home.model.last("clerk").text.has("Beekeeper");
}

#[test]
fn a_follow_up_without_a_time_sets_no_reminder() {
    let home = guided_home();
    let server = garden::with_gardener(&home, "{}");
    let choices = [
        read_as("gardener", "ask"),
        route("reminder"),
        route("gardener"),
    ];
    home.model.choose(MAIN, choices);
    home.pipe(&["chat"], "How are the beans?\nwater that\n")
        .ok();
    assert_eq!(changes(&server), watered(&[85]));
}

#[test]
fn days_are_counted_and_not_looked_for_among_reminders() {
    let home = guided_home();
    home.model.choose(MAIN, [read_as("reminder", "ask")]);
    home.ask("How many days from 1 March 2041 to 18 March 2041?");
    home.model.last(MAIN).text.has("17 days");
}
