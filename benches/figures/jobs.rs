//! Many jobs that are due at once, and many runs in one tree.

use std::time::{Duration, Instant};

use crate::report::{Report, note};
use crate::size::cpu_time;
use crate::support::prelude::*;

/// Ten times the work may take this many times as long.
const MAX_GROWTH: f64 = 15.0;

pub fn due_at_once(report: &mut Report) {
    set_patience(Duration::from_mins(5));
    let [usual, tenfold] = [100, 1000].map(cpu_seconds_for);
    note("CPU time for 100 jobs in one channel", usual, "s");
    note("for 1,000", tenfold, "s");
    report.at_most(
        "the one against the other",
        tenfold / usual,
        MAX_GROWTH,
        "times",
    );
}

fn cpu_seconds_for(jobs: i64) -> f64 {
    let home = Home::new();
    for number in 0..jobs {
        let front = format!("schedule: 0 0 29 2 *\nchannel_id: {GENERAL}");
        let file = format!("---\n{front}\n---\nCheck feed {number}.\n");
        home.write(&format!("schedules/{number}.md"), file);
    }
    home.model.habit(MAIN, |_| say("All is well."));
    home.start().stop();
    let make_due = "UPDATE schedules SET next = unixepoch() * 1000";
    home.database().execute(make_due, []).unwrap();

    let bot = home.start();
    bot.until("the jobs to end", || {
        std::thread::sleep(Duration::from_millis(100));
        home.count("SELECT count(*) FROM turns WHERE state = 'ended'") == jobs
    });
    bot.rest();
    cpu_time(&bot.process).as_secs_f64()
}

pub fn tree_of_runs(report: &mut Report) {
    let [usual, tenfold] = [2000, 20_000].map(seconds_to_trace);
    note("`trace` of 2,000 runs", usual, "s");
    note("of 20,000", tenfold, "s");
    report.at_most(
        "the one against the other",
        tenfold / usual,
        MAX_GROWTH,
        "times",
    );
}

fn seconds_to_trace(runs: u32) -> f64 {
    let home = Home::new();
    home.ask("Hello");
    let sql = "
        WITH RECURSIVE numbers (n) AS (SELECT 2 UNION SELECT n + 1 FROM numbers WHERE n < ?)
        INSERT INTO runs (turn, root, parent, call, depth, agent, model, started)
        SELECT turn, id, id, n, 1, agent, model, started FROM runs, numbers";
    home.database().execute(sql, [runs]).unwrap();
    let began = Instant::now();
    home.cli(&["trace"]).ok();
    began.elapsed().as_secs_f64()
}
