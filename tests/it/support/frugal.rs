//! What a scripted conversation costs the model, in characters and reloads.

use super::check::prose;
use super::discord::owner;
use super::home::Home;
use super::model::{MAIN, UNNAMED, delegate, say};

pub struct Cost {
    /// The first request, tool definitions included.
    pub first_request: usize,
    /// All that a cold prefix cache does not cover, the first request included.
    pub uncached: usize,
}

/// Thirty turns of 200 characters with replies of 600: the built-in prompt, two subagents, a 32k
/// window.
pub fn thirty_turns() -> Cost {
    let home = Home::new();
    home.set("{system_prompt: null, model: {context_window: 32k, preload: false}}");
    home.agent(
        "researcher",
        "description: Looks things up on the web and reports with sources.",
    );
    home.agent(
        "code-reviewer",
        "description: Reviews code for bugs and security holes.",
    );
    let bot = home.start();
    for turn in 0..30 {
        let answer = format!("{} Reply {turn:02}.", prose(590));
        home.model.script(UNNAMED, [say(&answer)]);
        home.discord
            .post(owner(&format!("Query {turn:02}. {}", prose(190))));
        bot.sees(&answer);
    }
    let requests = home.model.all();
    let mut cache = String::new();
    let mut uncached = 0;
    for request in &requests {
        let shared = request
            .text
            .chars()
            .zip(cache.chars())
            .take_while(|(a, b)| a == b)
            .count();
        uncached += request.text.chars().count() - shared;
        cache = request.cached();
    }
    Cost {
        first_request: requests[0].text.chars().count(),
        uncached,
    }
}

/// The reloads that ten delegations cause, to a subagent on the same model with another window.
pub fn reloads(orchestrator_window: u32, subagent_window: u32) -> usize {
    let home = Home::new();
    home.set(serde_json::json!({"model": {"context_window": orchestrator_window}}));
    home.agent(
        "scout",
        serde_json::json!({"context_window": subagent_window}),
    );
    home.model.script(
        MAIN,
        (0..10).flat_map(|n| {
            [
                delegate("scout", &format!("Look at hill {n}.")),
                say("Seen."),
            ]
        }),
    );
    home.pipe(&["chat"], &"Have a look.\n".repeat(10)).ok();
    assert_eq!(home.model.of("scout").len(), 10);
    home.model.reloads()
}
