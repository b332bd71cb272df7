//! What `examples`, `reply: direct` and the warm start buy on a real model.

use std::time::Instant;

use crate::report::{Report, note};
use crate::support::check::items;
use crate::support::prelude::*;
use crate::support::real::{LARGE, OllamaLog, ollama, on_ollama, with_calculator};

pub fn examples(_: &mut Report) {
    for (what, with_examples) in [("with examples", true), ("without", false)] {
        let home = starter_home(with_examples);
        unload();
        let scores = cost(what, || {
            home.cli(&["eval", "evals/held-out.yaml", "--route-only", "--json"])
                .json()
        });
        let score = &items(&scores)[0];
        note(
            &format!("{what}: right first decisions, of {}", score["delegations"]),
            &score["right_delegations"],
            "",
        );
    }
}

pub fn direct(_: &mut Report) {
    let sums = [(48213, 17529), (7306, 91877), (25164, 30958)];
    let questions = sums
        .map(|(a, b)| format!("What is {a} plus {b}?\n"))
        .concat();
    for reply in ["direct", "parent"] {
        let home = with_calculator();
        home.agent("calculator", json!({"reply": reply}));
        unload();
        let answers = cost(reply, || home.pipe(&["chat"], &questions).ok().out);
        let right = sums
            .iter()
            .filter(|(a, b)| answers.contains(&(a + b).to_string()))
            .count();
        note(
            &format!("{reply}: right answers, of {}", sums.len()),
            right,
            "",
        );
    }
}

pub fn warm(_: &mut Report) {
    for (what, preload) in [("warm", true), ("cold", false)] {
        let home = starter_home(true);
        home.set(json!({"model": {"preload": preload}}));
        unload();
        let bot = home.start();
        if preload {
            bot.logs("is warm");
        }
        cost(what, || {
            home.discord.post(owner("Hello!"));
            bot.until("the first words", || {
                home.discord
                    .posts(GENERAL)
                    .iter()
                    .any(|post| post.reply_to.is_some())
            });
        });
        bot.stop();
    }
}

fn cost<T>(what: &str, work: impl FnOnce() -> T) -> T {
    let (log, began) = (OllamaLog::from_now(), Instant::now());
    let result = work();
    note(&format!("{what}: time"), began.elapsed().as_secs_f64(), "s");
    note(
        &format!("{what}: read"),
        log.tokens_read().iter().map(|(_, read)| read).sum::<u64>(),
        "tokens",
    );
    result
}

/// So that no run profits from the cache of the one before.
fn unload() {
    ollama(&["stop", LARGE]);
    until("the model to be unloaded", || {
        !ollama(&["ps"]).contains(LARGE)
    });
}

fn starter_home(with_examples: bool) -> Home {
    let examples = regex::Regex::new(r"(?m)^ *examples:\n( *- .*\n)+").unwrap();
    let file = |text: &str| {
        if with_examples {
            text.to_owned()
        } else {
            examples.replace_all(text, "").into_owned()
        }
    };
    let settings = file(include_str!("../../settings.yaml.example"))
        .as_str()
        .value();
    let home = on_ollama(LARGE, 8192);
    home.set(json!({"system_prompt": null, "subagents": settings["subagents"]}));
    home.cli(&["init"]).ok();
    home.write(
        "agents/coordinator.md",
        file(&home.read("agents/coordinator.md")),
    );
    home
}
