//! What must not grow: memory with agents times skills, and the start with the database.

use crate::report::{Report, mebibytes};
use crate::size::median_start;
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

/// `COLLECTIONS` names a folder with published collections in it.
pub fn collections(report: &mut Report) {
    let Some(folder) = std::env::var_os("COLLECTIONS") else {
        return println!("  skipped: set COLLECTIONS to a folder of agents and skills");
    };
    let home = Home::new();
    std::os::unix::fs::symlink(folder, home.path("agents")).unwrap();
    report.at_most("start to READY, median", median_start(&home), 300.0, "ms");

    let bot = home.start();
    let request = bot.turn(owner("Review the security of my Python API."), []);
    report.at_most("first request", request.text.chars().count(), 9000, "chars");
    let peak = mebibytes(bot.process.status("VmHWM"));
    report.at_most("peak resident", peak, 40.0, "MiB");
}

pub fn large_database(report: &mut Report) {
    let home = Home::new();
    home.ask("Hello");
    let sql = "
        WITH RECURSIVE numbers (n) AS (SELECT 1 UNION SELECT n + 1 FROM numbers WHERE n < 100000)
        INSERT INTO steps (run, body)
        SELECT 1, json_object('kind', 'nudge', 'text', hex(zeroblob(990))) FROM numbers";
    home.database().execute(sql, []).unwrap();

    let median = median_start(&home);
    report.at_most("start to READY with 200 MB, median", median, 300.0, "ms");
}
