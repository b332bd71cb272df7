//! What the HTTP API adds to a request, alone and in a crowd.

use std::time::Instant;

use crate::report::{Report, mebibytes, note, percentile};
use crate::support::http::{Api, CHAT, DESK, chat, listening_home};
use crate::support::prelude::*;

const CLIENTS: usize = 100;

/// From opening a connection to the model's request, for a message with ten exchanges before it.
pub fn latency(report: &mut Report) {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    let text = prose(200);
    let request = chat(&[text.as_str(); 21]);
    let time = |_| {
        let began = Instant::now();
        api.begin(CHAT, DESK, &request).receives("total_tokens");
        home.model.last(MAIN).arrived - began
    };
    let samples: Vec<_> = (0..300).map(time).collect();
    let median = percentile(&samples, 50);
    report.at_most("API request to model request, median", median, 5.0, "ms");
    let slow = percentile(&samples, 95);
    note("API request to model request, 95th percentile", slow, "ms");
}

/// Half of the clients stream. The model says back what it is told.
pub fn crowd(report: &mut Report) {
    let home = listening_home();
    let bot = home.start();
    let api = Api::of(&bot.process);
    home.model
        .habit(MAIN, |seen| say(seen.news().lines().last().unwrap()));
    let text = |client| format!("Number {client}.");
    let streams = |client: usize| client.is_multiple_of(2);
    let request = |client| {
        let mut request = chat(&[&text(client)]);
        request["stream"] = json!(streams(client));
        request
    };
    let requests: Vec<_> = (0..CLIENTS).map(request).collect();

    let began = Instant::now();
    let replies = api.post_together(CHAT, DESK, &requests);
    let took = began.elapsed();
    let mut wrong = 0;
    for (client, reply) in replies.into_iter().enumerate() {
        let answer = if streams(client) {
            reply.streamed()
        } else {
            reply.answer()
        };
        wrong += usize::from(answer != text(client));
    }
    report.at_most(
        "of 100 clients at once, without their own answer",
        wrong,
        0,
        "",
    );
    note("until all have their answer", took.as_secs_f64(), "s");
    let peak = mebibytes(bot.process.status("VmHWM"));
    note("peak memory", peak, "MiB");
}
