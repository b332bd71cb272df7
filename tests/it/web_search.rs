//! What `WebSearch` passes on, and what is said where there is none.

use crate::support::prelude::*;

/// What the model is told, and what SearXNG was asked.
fn search(query: &str, answer: &Value) -> (String, String) {
    let home = Home::new();
    let site = Site::new();
    site.page("/search", "application/json", answer.to_string());
    home.env("LLAMERO_SEARXNG_URL", &site.url());
    let result = home.result("WebSearch", json!({"query": query}));
    (result, site.hits().concat())
}

#[test]
fn answers_and_infoboxes_come_before_the_results() {
    let answer = json!({
        "results": [{"title": "Llama", "url": "https://a.example/", "content": null}],
        "answers": ["Four.", {"answer": "Five.", "url": "https://b.example/"},
                    {"translations": [{"text": "Lama"}]}],
        "infoboxes": [{"infobox": "Llama", "id": "https://c.example/", "content": "A camelid.",
                       "attributes": [{"label": "Legs", "value": 4}, {"label": "Photo"}]}],
        "unresponsive_engines": [["google", "CAPTCHA"]],
    });
    assert_eq!(
        search("llama", &answer).0,
        "Direct answer: Four.\n\nDirect answer: Five.\nhttps://b.example/\n\n\
         Direct answer: Lama\n\nLlama\nhttps://c.example/\nA camelid.\nLegs: 4\n\n\
         Llama\nhttps://a.example/\n\n[These engines did not answer: google (CAPTCHA).]"
    );
}

#[test]
fn blocked_engines_are_not_passed_off_as_no_results() {
    let blocked = json!({"results": [], "unresponsive_engines": [["brave", "timeout"]]});
    search("llama", &blocked)
        .0
        .has("Error")
        .has("brave (timeout)");
    search("llama", &json!({"results": []})).0.has("No results");
}

#[test]
fn a_query_is_only_words() {
    let (_, asked) = search("css !important !!g :fr", &json!({}));
    asked.has("q=css+%22%21important%22+%22%21%21g%22+%22%3Afr%22&");
}

#[test]
fn without_search_check_says_so_and_nobody_is_offered_as_searching() {
    let home = Home::new();
    home.agent("scout", "tools: [WebSearch, WebFetch]");
    let limit = "only reads addresses that it is given";
    home.cli(&["check", "--strict"])
        .ok()
        .out
        .has("web.searxng_url");
    home.turn([]).body.to_string().has(limit);

    home.set("web: {searxng_url: 'http://127.0.0.1:1'}");
    home.cli(&["check", "--strict"])
        .ok()
        .out
        .lacks("web.searxng_url");
    home.turn([]).body.to_string().lacks(limit);
}
