//! What llamero takes up: on disk, in memory, and in the model's prompt.

use std::time::{Duration, Instant};

use crate::report::{Report, mebibytes, percentile};
use crate::support::frugal;
use crate::support::prelude::*;

pub fn footprint(report: &mut Report) {
    let bytes = std::fs::metadata(env!("CARGO_BIN_EXE_llamero"))
        .unwrap()
        .len();
    report.at_most(
        "binary",
        mebibytes(u32::try_from(bytes / 1024).unwrap()),
        35.0,
        "MiB",
    );

    let home = Home::new();
    report.at_most("start to READY, median", median_start(&home), 300.0, "ms");

    let bot = home.start();
    bot.turn(
        owner("Remind me."),
        [call(
            "Schedule",
            "{action: remind, text: Feed the herd, when: 2h}",
        )],
    );
    bot.settle();
    let before = cpu_time(&bot.process);
    std::thread::sleep(Duration::from_secs(10));
    let used = cpu_time(&bot.process).saturating_sub(before);
    report.at_most(
        "resident when idle",
        mebibytes(bot.process.status("VmRSS")),
        25.0,
        "MiB",
    );
    report.at_most(
        "CPU time in 10 idle seconds, with a reminder set",
        used.as_secs_f64() * 1000.0,
        10.0,
        "ms",
    );
}

/// From the start of the process to READY, in milliseconds.
pub fn median_start(home: &Home) -> f64 {
    let start = |_| {
        let began = Instant::now();
        let bot = home.start();
        // An answer shows that READY was heard, so that this start is not counted as a failed
        // login.
        bot.turn(owner("Hello"), []);
        bot.stop();
        home.discord.logins().pop().unwrap() - began
    };
    let starts: Vec<_> = (0..15).map(start).collect();
    percentile(&starts, 50)
}

/// From `schedstat`, because `stat` counts only in steps of 10 ms.
pub fn cpu_time(process: &Process) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{}/task", process.pid()))
        .unwrap()
        .flatten();
    let stats = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("schedstat")));
    stats
        .map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap()))
        .sum()
}

pub fn prompt(report: &mut Report) {
    let cost = frugal::thirty_turns();
    report.at_most("first request", cost.first_request, 5000, "chars");
    report.at_most(
        "outside the cached prefix, 30 turns",
        cost.uncached,
        14_000,
        "chars",
    );
    report.at_most(
        "reloads in ten delegations to a smaller window",
        frugal::reloads(32_768, 8192),
        1,
        "",
    );
    report.at_most(
        "reloads in ten delegations to a larger window",
        frugal::reloads(8192, 32_768),
        1,
        "",
    );
}
