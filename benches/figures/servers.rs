//! What large MCP servers cost: many tools, many things, and long results.

use std::time::Instant;

use crate::report::{Report, mebibytes, note, percentile};
use crate::support::garden::{self, answering};
use crate::support::guided::{guided_home, picks, route};
use crate::support::prelude::*;

fn listing(rows: usize, filler: usize) -> Value {
    let row = |id: usize| json!({"id": id, "name": format!("Valve v{id}"), "area": format!("Field f{}", id % 70), "note": prose(filler)});
    let mut tool = answering(
        "list_valves",
        "",
        &(0..rows).map(row).collect::<Value>().to_string().into(),
    );
    tool["annotations"] = json!({"readOnlyHint": true});
    tool
}

pub fn many_tools_and_things(report: &mut Report) {
    for mode in ["native", "guided"] {
        let home = Home::new();
        let worked = json!({"success": true});
        let mut tools = vec![
            listing(5000, 1),
            answering("open_valve", "valve_id: {type: integer}", &worked),
        ];
        tools.extend((2..2000).map(|number| {
            answering(
                &format!("tune_part{number}"),
                "level: {type: integer}",
                &worked,
            )
        }));
        home.shared_mcp("farm", json!({"tools": tools}));
        home.set(json!({"model": {"context_window": "8k", "tool_calling": mode}}));
        home.model.habit(MAIN, |_| say("So."));
        home.model
            .habit_of_choosing(MAIN, |_| say(&route("chat").to_string()));
        picks(&home, "{}");

        let bot = home.start();
        let mut samples = Vec::new();
        for number in 0..60 {
            let channel = home.discord.new_channel();
            home.model.forget();
            let question = home
                .discord
                .post(owner(&format!("Open valve v{} please", number * 80)).at(channel));
            bot.until("an answer", || {
                !home.discord.posts_after(channel, question.id).is_empty()
                    && !home.model.of(MAIN).is_empty()
            });
            samples.push(home.model.of(MAIN)[0].arrived - question.created);
            bot.settle();
        }
        report.at_most(
            &format!("message to model request, {mode}, median"),
            percentile(&samples, 50),
            20.0,
            "ms",
        );
        note(
            "the first, which waits for the server",
            percentile(&samples[..1], 100),
            "ms",
        );
    }
}

pub fn repeated_command(report: &mut Report) {
    let home = guided_home();
    let _server = garden::with_gardener(&home, "{}");
    home.model.choose(MAIN, [route("gardener")]);
    let bot = home.start();
    let mut samples = Vec::new();
    for _ in 0..=20 {
        let channel = home.discord.new_channel();
        let order = home.discord.post(owner("Water the beans.").at(channel));
        bot.until("the confirmation", || {
            let posts = home.discord.posts_after(channel, order.id);
            posts.iter().any(|post| post.text.contains("Done"))
        });
        samples.push(order.created.elapsed());
        bot.settle();
    }
    let repeats = &samples[1..];
    report.at_most(
        "message to confirmation, the slowest of 20",
        percentile(repeats, 100),
        100.0,
        "ms",
    );
    report.at_most(
        "model requests after the first",
        home.model.decisions().len() - 1,
        0,
        "",
    );
}

pub fn long_results(_: &mut Report) {
    for megabytes in [1, 10] {
        let home = Home::new();
        let server = home.mcp("farm", json!({"tools": [listing(4000 * megabytes, 190)]}));
        home.set(json!({"mcp_servers": [server.entry_with("lookups: false")]}));
        let bot = home.start();
        bot.turn(owner("Hello"), []);
        let began = Instant::now();
        bot.turn(
            owner("Which area has valve v77?"),
            [call("mcp__farm__list_valves", "")],
        );
        note(
            &format!("a result of {megabytes} MB"),
            began.elapsed().as_secs_f64(),
            "s",
        );
        note(
            "peak resident",
            mebibytes(bot.process.status("VmHWM")),
            "MiB",
        );
    }
}
