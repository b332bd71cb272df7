//! Kills the bot at seeded points around its questions, and counts what went wrong.

use std::time::Duration;

use serde_json::json;

use super::discord::{OWNER, owner};
use super::home::Home;
use super::model::{MAIN, call, say};

/// How many questions were not shown exactly once, and how many answers.
pub fn run(home: &Home, seed: u64, kills: usize) -> (usize, usize) {
    home.shared_mcp("desk", "");
    home.model.habit(MAIN, |request| {
        let asked = request.said_by("user").concat();
        let (_, job) = asked.rsplit_once("job-").unwrap();
        let (number, _) = job.split_once('.').unwrap();
        let option = format!("Left-{number}.");
        if request.results().concat().contains(&option) {
            return say(&format!("End-{number}."));
        }
        call(
            "AskUserQuestion",
            json!({"question": format!("Side-{number}?"), "options": [option, "Right"]}),
        )
    });
    let discord = &home.discord;
    let activity = || discord.call_count() + home.model.hit_count();
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bot = home.start();

    for number in 0..kills {
        let option = format!("Left-{number}.");
        let is_answered = || !discord.showing(&format!("End-{number}.")).is_empty();
        bot.hears(owner(&format!("Do job-{number}.")).at(discord.new_channel()));
        let fatal = activity() + random.usize(0..8);
        let mut was_pressed = false;
        bot.until("the next point to crash at", || {
            let has_come = activity() >= fatal || is_answered();
            if let Some(question) = discord
                .with_button(&option)
                .pop()
                .filter(|_| !has_come && !was_pressed)
            {
                bot.press(OWNER, &question, &option);
                was_pressed = true;
            }
            has_come
        });
        std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        bot.kill();
        bot = home.start();
        if !was_pressed {
            bot.press(OWNER, &bot.button(&option), &option);
        }
        bot.until("the answer", is_answered);
    }
    bot.rest();
    bot.stop();
    let not_once = |word: &str, mark: char| {
        let counts =
            (0..kills).map(|number| discord.showing(&format!("{word}-{number}{mark}")).len());
        counts.filter(|count| *count != 1).count()
    };
    (not_once("Side", '?'), not_once("End", '.'))
}
