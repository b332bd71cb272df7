//! Long runs under faults, and many crashes.

use std::fs;
use std::time::{Duration, Instant};

use crate::report::{Report, mebibytes, note};
use crate::support::prelude::*;
use crate::support::workload::{self, Job};

const CONVERSATIONS: usize = 1000;
const TURNS: usize = 10_000;
/// How many conversations have a turn under way at any moment.
const AT_ONCE: usize = 16;

struct Resources {
    threads: usize,
    descriptors: usize,
    children: usize,
}

impl Resources {
    fn of(process: &Process) -> Self {
        let list = |name| {
            fs::read_dir(format!("/proc/{}/{name}", process.pid()))
                .unwrap()
                .flatten()
        };
        let parent = format!("\nPPid:\t{}\n", process.pid());
        let everyone = fs::read_dir("/proc").unwrap().flatten();
        let statuses = everyone.flat_map(|entry| fs::read_to_string(entry.path().join("status")));
        Self {
            threads: list("task").count(),
            descriptors: list("fd").count(),
            children: statuses.filter(|status| status.contains(&parent)).count(),
        }
    }
}

pub fn soak(report: &mut Report) {
    let home = Home::new();
    let server = workload::install(&home, Duration::ZERO);
    let discord = &home.discord;
    let channels: Vec<_> = (0..CONVERSATIONS).map(|_| discord.new_channel()).collect();
    let bot = home.start();
    let mut random = fastrand::Rng::with_seed(1);
    let mut jobs = Vec::<Job>::new();
    let mut open = Vec::<usize>::new();
    let began = Instant::now();
    let mut early = None;
    let mut faults = 0;
    set_patience(Duration::from_mins(2));

    while jobs.len() < TURNS {
        for &channel in &channels {
            // A job that is still open from the round before would merge with this one.
            bot.until("room for another turn", || {
                open.retain(|&index| !jobs[index].is_answered(discord));
                open.len() < AT_ONCE
            });
            if random.u8(..100) == 0 {
                inject(&home, &mut random);
                faults += 1;
            }
            // The offset gives each conversation every kind of job in turn.
            let number = jobs.len() + jobs.len() / CONVERSATIONS;
            open.push(jobs.len());
            jobs.push(Job::post(discord, number, channel));
            home.model.forget();
        }
        bot.until("the round to end", || {
            open.iter().all(|&index| jobs[index].is_answered(discord))
        });
        bot.settle();
        early.get_or_insert_with(|| Resources::of(&bot.process));
    }

    let early = early.unwrap();
    let late = Resources::of(&bot.process);
    note("turns, over 1,000 conversations", jobs.len(), "");
    note("faults injected", faults, "");
    note("time taken", began.elapsed().as_secs_f64(), "s");
    report.at_most(
        "turns not answered exactly once",
        jobs.iter()
            .filter(|job| job.answers(discord) != (1, 1))
            .count(),
        0,
        "",
    );
    report.at_most(
        "tool calls repeated",
        workload::repeated_calls(&server).len(),
        0,
        "",
    );
    report.at_most(
        "peak resident",
        mebibytes(bot.process.status("VmHWM")),
        60.0,
        "MiB",
    );
    // Pools of threads and connections breathe with the load, so those two get that much room.
    for (what, early, late, room) in [
        ("threads", early.threads, late.threads, AT_ONCE),
        ("descriptors", early.descriptors, late.descriptors, AT_ONCE),
        ("child processes", early.children, late.children, 1),
    ] {
        report.at_most(
            &format!("{what} at the end ({early} after 1,000 turns)"),
            late,
            early + room,
            "",
        );
    }
    bot.stop();
    report.at_most("processes left after SIGTERM", server.running(), 0, "");
}

fn inject(home: &Home, random: &mut fastrand::Rng) {
    let discord = &home.discord;
    match random.u8(..9) {
        0 => discord.inject(Fault::status(429)),
        1 => discord.inject(Fault::status(502).applied()),
        2 => discord.inject(Fault::dropped_connection().applied()),
        3 => discord.inject(Fault::status(500).on("PATCH", "/messages")),
        4 => discord.disconnect(true),
        5 => home.model.script(MAIN, [Reply::default()]),
        6 => home
            .model
            .script(MAIN, [say("Half an answer").then_hang_up()]),
        7 => home
            .model
            .script(MAIN, [refuse(503, "server busy, please try again")]),
        _ => home.model.script(
            MAIN,
            [call("mcp__desk__die", json!({"fault": random.u64(..)}))],
        ),
    }
}

pub fn crash_native(report: &mut Report) {
    crash_in_mode(report, "native");
}

pub fn crash_guided(report: &mut Report) {
    crash_in_mode(report, "guided");
}

pub fn crash_questions(report: &mut Report) {
    let kills = 100;
    let (questions, answers) = crate::support::question_crash::run(&Home::new(), seed(), kills);
    note("SIGKILLs around open questions", kills, "");
    report.at_most("questions not shown exactly once", questions, 0, "");
    report.at_most("answers not shown exactly once", answers, 0, "");
}

fn seed() -> u64 {
    std::env::var("SEED").map_or(1, |seed| seed.parse().expect("SEED must be a number"))
}

fn crash_in_mode(report: &mut Report, tool_calling: &str) {
    let seed = seed();
    let kills = 250;
    let home = Home::new();
    let outcome = crate::support::crash::run(&home, tool_calling, seed, kills);
    note(
        &format!("SIGKILLs in {tool_calling} mode, with SEED={seed}"),
        kills,
        "",
    );
    note("restores of an earlier backup", outcome.restores, "");
    note("messages", outcome.jobs, "");
    note("of them edited", outcome.edited, "");
    note("of them deleted", outcome.deleted, "");
    note("of them followed by a second", outcome.followed_up, "");
    note("of them alerts", outcome.alerts, "");
    note("messages and edits that joined a turn", outcome.joined, "");
    note(
        "given up with a notice, after three crashes each",
        outcome.given_up,
        "",
    );
    note(
        "cut short by a restore, with a notice",
        outcome.told_of_restore,
        "",
    );
    report.at_most("messages lost", outcome.lost.len(), 0, "");
    report.at_most("messages answered twice", outcome.doubled.len(), 0, "");
    report.at_most("tool calls repeated", outcome.repeated_calls.len(), 0, "");
    report.at_most(
        "failed integrity checks",
        usize::from(outcome.integrity != "ok"),
        0,
        "",
    );
    if !outcome.lost.is_empty() || !outcome.doubled.is_empty() {
        eprintln!(
            "{}\nlost: {:?}\ndoubled: {:?}",
            home.discord.transcript(),
            outcome.lost,
            outcome.doubled
        );
    }
}
