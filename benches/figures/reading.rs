//! How long a file takes to read, from the message that it comes with to the model request.

use std::time::Duration;

use crate::report::{Report, note, percentile};
use crate::support::{files::pdf, prelude::*};

const PAGES: usize = 200;
const LINES_A_PAGE: usize = 45;

pub fn files(report: &mut Report) {
    let home = Home::new();
    let bot = home.start();
    let seconds = |name: &str, bytes: &[u8], last_words: &str| {
        let times: Vec<Duration> = (0..3)
            .map(|_| time_to_request(&home, &bot, name, bytes, last_words))
            .collect();
        percentile(&times, 50) / 1000.0
    };

    let page = |n| {
        format!(
            "{}End of page {n}.",
            (prose(80) + "\n").repeat(LINES_A_PAGE)
        )
    };
    let manual = pdf(&(1..=PAGES).map(page).collect::<Vec<_>>());
    let time = seconds("manual.pdf", &manual, "page 200.");
    report.at_most("a PDF of 200 full pages", time, 3.0, "s");

    for (what, scale) in [("450 KB", 1), ("4.5 MB", 10)] {
        let rows = "<tr><td>a row</td><td>ok</td></tr>".repeat(10_000 * scale);
        let cell = prose(100_000 * scale);
        let page = format!("<table><tr><td>{cell}</td></tr>{rows}</table>The end.");
        let time = seconds("table.html", page.as_bytes(), "The end.");
        note(
            &format!("a page of {what} with one long table cell"),
            time,
            "s",
        );
    }
}

fn time_to_request(home: &Home, bot: &Bot, name: &str, bytes: &[u8], words: &str) -> Duration {
    home.model.script(MAIN, [say("I have read it.")]);
    let channel = home.discord.new_channel();
    let question = home
        .discord
        .post(owner("Look.").at(channel).file(name, bytes));
    bot.until("an answer", || {
        !home.discord.posts_after(channel, question.id).is_empty()
    });
    bot.settle();
    let request = home.model.last(MAIN);
    request.news().has(words);
    request.arrived - question.created
}
