//! Documents are searched by meaning too, with an embedding model.

use crate::support::prelude::*;

const EMBEDDER: &str = "embed:small";
const TOPICS: [&str; 3] = ["bike Bicycles", "rent flat", "Hello"];

fn home() -> Home {
    let home = Home::new();
    home.model.install_embedder(EMBEDDER, &TOPICS);
    home.set(json!({"runtime": {"embedding_model": EMBEDDER}}));
    home.write("workspace/documents/a.md", "Bicycles are covered.");
    home.write("workspace/documents/b.md", "The rent is 980.");
    home
}

fn found(home: &Home, query: &str) -> String {
    home.result("SearchDocuments", json!({"query": query}))
}

fn times_embedded(home: &Home, part: &str) -> usize {
    let texts = home.model.embedded();
    texts.iter().filter(|text| text.contains(part)).count()
}

#[test]
fn a_passage_with_other_words_is_found_and_prefetched_but_small_talk_costs_nothing() {
    let home = home();
    found(&home, "bike").has("Bicycles").lacks("rent");
    home.ask("Is my bike insured?");
    home.model.last(MAIN).news().has("Bicycles").lacks("rent");
    assert_eq!(times_embedded(&home, "Bicycles"), 1);

    home.ask("Good morning, how are you?");
    assert_eq!(times_embedded(&home, "morning"), 0);
}

#[test]
fn another_model_on_another_kind_of_host_embeds_everything_anew() {
    let home = home();
    found(&home, "bike");
    home.model.install_embedder("other", &TOPICS);
    let base_url = format!("{}/v1", home.model.url());
    home.set(json!({
        "models": {"far": {"provider": "openai", "name": "other", "base_url": base_url}},
        "runtime": {"embedding_model": "far"},
    }));
    found(&home, "flat").has("980").lacks("Bicycles");
    assert_eq!(times_embedded(&home, "Bicycles"), 2);
}

#[test]
fn without_the_model_words_still_work_and_the_log_says_why() {
    let home = home();
    home.set("runtime: {embedding_model: absent}");
    found(&home, "rent").has("980");
    home.log().has("ollama pull absent");

    home.set("model: {auto_pull: true}");
    found(&home, "bike").has("Bicycles");
}

#[test]
fn doctor_tries_the_model() {
    let home = home();
    home.cli(&["doctor"]).out.has("embed:small works");
    home.set("runtime: {embedding_model: absent}");
    home.cli(&["doctor"]).exits(1).out.has("ollama pull absent");
}

#[test]
fn meanings_do_not_get_around_privacy() {
    let home = home();
    home.set("documents: [{path: workspace/documents, private: true}]");
    let bot = home.start();
    let question = "Is my bike insured?";
    bot.turn(owner(question).dm(), []).news().has("Bicycles");
    bot.turn(owner(question), []).text.lacks("Bicycles");
}

#[test]
fn a_model_that_was_trained_with_prefixes_gets_them() {
    let home = home();
    home.model.install_embedder("nomic-embed-text", &TOPICS);
    home.set("runtime: {embedding_model: nomic-embed-text}");
    found(&home, "bike").has("Bicycles");
    assert_eq!(times_embedded(&home, "search_document: "), 2);
    assert_eq!(times_embedded(&home, "search_query: bike"), 1);
}
