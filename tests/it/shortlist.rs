//! More agents and skills than a window holds.

use crate::support::guided::{guided_home, no_calls, route};
use crate::support::prelude::*;

const QUESTION: &str = "Why do my hives lose their queens?";

/// Adds one agent in the settings, and a collection with an agent and a skill about bees.
fn with_collection(home: Home) -> Home {
    home.agent("porter", "");
    let mut descriptions: Vec<_> = (0..150)
        .map(|number| (format!("filler{number}"), "Knows of ledgers. ".repeat(12)))
        .collect();
    descriptions.push((
        "beekeeper".to_owned(),
        "Tends a hive and its queen.".to_owned(),
    ));
    for (name, description) in descriptions {
        let trade = if name == "filler7" {
            "Files VAT returns."
        } else {
            ""
        };
        let body = persona(&name) + trade;
        let text = format!("---\nname: {name}\ndescription: {description}\n---\n{body}\n");
        home.write(&format!("agents/kit/{name}.md"), text);
        home.skill(
            &format!("agents/kit/skills/{name}-guide"),
            &description,
            "Smoke.",
        );
    }
    home
}

#[test]
fn each_message_brings_its_own_shortlist_after_the_same_prefix() {
    let home = with_collection(Home::new());
    let bot = home.start();
    let greeted = bot.turn(owner("Good morning!"), []);
    greeted.text.lacks("beekeeper").lacks("filler");
    assert!(greeted.offers("ask_porter") && greeted.text.len() < 9000);

    home.model.script("beekeeper", [say("They swarm.")]);
    let ask = call("Agent", "{subagent_type: beekeeper, prompt: Explain.}");
    let asked = bot.turn(
        owner(QUESTION),
        [ask, call("Skill", "name: beekeeper-guide")],
    );
    asked
        .text
        .has("beekeeper: Tends")
        .has("beekeeper-guide: Tends")
        .lacks("filler");
    asked.results().concat().has("They swarm.").has("Smoke.");
    assert!(asked.cached().starts_with(&greeted.cached()));
}

#[test]
fn the_rest_can_be_searched_and_a_wrong_name_is_corrected() {
    let home = with_collection(Home::new());
    let found = home.result("FindHelp", r#"query: 'queens" OR *'"#);
    found.has("beekeeper: Tends").lacks("filler");
    home.result("FindHelp", "query: VAT").has("filler7:");
    home.result("FindHelp", "query: zeppelin").has("None");
    let wrong = home.result("Agent", "{subagent_type: beekeper, prompt: Go.}");
    wrong.has("beekeeper").lacks("filler");
}

#[test]
fn what_an_agent_may_not_use_is_never_suggested() {
    let home = with_collection(Home::new());
    home.set("disallowed_tools: [Agent(beekeeper), Skill(beekeeper-guide)]");
    home.result("FindHelp", "query: hive").has("None");
}

#[test]
fn a_small_team_pays_nothing() {
    let home = Home::new();
    home.agent("porter", "");
    let request = home.turn([]);
    assert!(!request.offers("FindHelp") && !request.offers("Agent"));
}

#[test]
fn a_guided_model_routes_among_the_shortlist_and_keeps_it_for_a_follow_up() {
    let home = with_collection(guided_home());
    let bot = home.start();
    for (message, answer) in [(QUESTION, "They swarm."), ("And then?", "They settle.")] {
        home.model.choose(MAIN, [route("beekeeper")]);
        home.model.choose("beekeeper", [no_calls()]);
        home.model.script("beekeeper", [say(answer)]);
        home.discord.post(owner(message));
        bot.sees(answer);
    }
    let decisions = home.model.decisions();
    let [first, _, second, _] = &decisions[..] else {
        panic!("expected four decisions");
    };
    assert_eq!(first.system(), second.system());
    first.system().has("porter").lacks("beekeeper");
    first.news().has("beekeeper: Tends");
    second.schema().to_string().has("beekeeper").lacks("filler");
}
