//! How long llamero itself takes, with a model that answers at once.

use std::time::Duration;

use crate::report::{Report, note, percentile};
use crate::support::prelude::*;

/// Posts a message and waits for the first sign of its answer. Returns both.
fn exchange(home: &Home, bot: &Bot, channel: u64) -> (Message, Message) {
    let question = home.discord.post(owner(&prose(200)).at(channel));
    let is_answer = |post: &Message| post.text.contains("Answer");
    let answer = bot.until_some("an answer", || {
        home.discord
            .posts_after(channel, question.id)
            .into_iter()
            .find(is_answer)
    });
    (question, answer)
}

pub fn latency(report: &mut Report) {
    let home = Home::new();
    let bot = home.set("model: {context_window: 32k}").start();
    let mut inbound = Vec::new();
    let mut outbound = Vec::new();
    for _ in 0..10 {
        let channel = home.discord.new_channel();
        for _ in 0..20 {
            // The stream stays open, so what shows is the first token and not a finished answer.
            let gate = Gate::new();
            home.model
                .script(MAIN, [say("Answer ").wait(&gate).say(&prose(600))]);
            let (question, answer) = exchange(&home, &bot, channel);
            let request = home.model.last(MAIN);
            inbound.push(request.arrived - question.created);
            outbound.push(answer.created - *request.first_token.get().unwrap());
            gate.open();
            bot.settle();
        }
    }
    for (what, samples) in [
        ("message to model request", inbound),
        ("first token to visible text", outbound),
    ] {
        report.at_most(
            &format!("{what}, median"),
            percentile(&samples, 50),
            20.0,
            "ms",
        );
        report.at_most(
            &format!("{what}, 95th percentile"),
            percentile(&samples, 95),
            20.0,
            "ms",
        );
    }
}

pub fn recall(report: &mut Report) {
    let home = Home::new();
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    bot.settle();
    bot.command(owner("/new"));
    bot.stop();
    seed(&home, 100_000);

    let bot = home.set("model: {context_window: 128k}").start();
    let queries = [
        ("a rare word", "word4000"),
        ("a question", "what did we say about word300 and word900?"),
        ("the commonest word", "word1"),
    ];
    for (what, query) in queries {
        let time = |_| {
            let told = bot.turn(
                owner("Look back."),
                [call("Recall", json!({"query": query}))],
            );
            told.news().has("word");
            let asked = home.model.of(MAIN).into_iter().rev().nth(1).unwrap();
            told.arrived - *asked.first_token.get().unwrap()
        };
        let samples: Vec<Duration> = (0..15).map(time).collect();
        report.at_most(
            &format!("{what} in 100,000 messages, median"),
            percentile(&samples, 50),
            50.0,
            "ms",
        );
    }
}

/// Adds messages of twenty words to the scope of the one real turn. As in a language, a few words
/// are very common.
fn seed(home: &Home, messages: u32) {
    let mut database = home.database();
    let transaction = database.transaction().unwrap();
    let (scope, turn, now): (rusqlite::types::Value, rusqlite::types::Value, i64) = transaction
        .query_row("SELECT scope, turn, at FROM recall", [], |row| {
            row.try_into()
        })
        .unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for age in 0..messages {
        let mut word = || format!("word{:.0}", 10_000_f64.powf(random.f64()).floor());
        let text = [(); 20].map(|()| word()).join(" ");
        let insert =
            "INSERT INTO recall(text, scope, turn, speaker, at) VALUES (?, ?, ?, 'olive', ?)";
        transaction
            .execute(insert, (text, &scope, &turn, now - i64::from(age)))
            .unwrap();
    }
    transaction.commit().unwrap();
}

pub fn history(report: &mut Report) {
    let homes = [1000, 10_000].map(|turns| {
        let home = Home::new();
        home.model
            .habit(MAIN, |_| say(&format!("Answer. {}", prose(600))));
        let channels = [(); 10].map(|()| home.discord.new_channel());
        let bot = home.start();
        for &channel in channels.iter().cycle().take(turns) {
            exchange(&home, &bot, channel);
            home.model.forget();
        }
        bot.settle();
        bot.stop();
        (home, channels)
    });

    // The two take turns, so that a busy moment of the machine's slows both. `/new` makes their
    // prompts equal.
    let bots = homes.each_ref().map(|(home, _)| home.start());
    let mut samples = [Vec::new(), Vec::new()];
    for turn in 0..200 {
        for (((home, channels), bot), samples) in homes.iter().zip(&bots).zip(&mut samples) {
            let channel = channels[turn / 20];
            if turn % 20 == 0 {
                bot.command(owner("/new").at(channel));
            }
            let (question, answer) = exchange(home, bot, channel);
            samples.push(answer.created - question.created);
            bot.settle();
        }
    }
    let [short, long] = samples.map(|samples| percentile(&samples, 50));
    note("a turn after 1,000 stored turns, median", short, "ms");
    note("a turn after 10,000 stored turns, median", long, "ms");
    report.at_most("their ratio", long / short, 1.2, "");
}
