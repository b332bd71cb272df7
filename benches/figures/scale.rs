//! What must not grow: memory with agents times skills, and the start with the database.

use std::time::Instant;

use crate::report::{Report, mebibytes, percentile};
use crate::support::prelude::*;

pub fn agents_and_skills(report: &mut Report) {
    let home = Home::new();
    home.set("model: {context_window: 128k}");
    for n in 0..500 {
        let agent = format!(
            "---\nname: a{n}\ndescription: Job {n}.\n---\n{}",
            prose(2000)
        );
        home.write(&format!("agents/a{n}.md"), agent);
        home.skill(&format!("workspace/skills/s{n}"), "A skill.", &prose(3000));
    }
    let bot = home.start();
    bot.turn(owner("Hello"), []);
    let peak = mebibytes(bot.process.status("VmHWM"));
    report.at_most("peak with 500 agents and 500 skills", peak, 50.0, "MiB");
}

pub fn large_database(report: &mut Report) {
    let home = Home::new();
    home.ask("Hello");
    let sql = "
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < 100000)
        INSERT INTO steps (run, body)
        SELECT 1, json_object('kind', 'nudge', 'text', hex(zeroblob(990))) FROM numbers";
    home.database().execute(sql, []).unwrap();

    let start = |_| {
        let began = Instant::now();
        let bot = home.start();
        bot.turn(owner("Hello"), []);
        bot.stop();
        home.discord.logins().pop().unwrap() - began
    };
    let starts: Vec<_> = (0..15).map(start).collect();
    let median = percentile(&starts, 50);
    report.at_most("start to READY with 200 MB, median", median, 300.0, "ms");
}
