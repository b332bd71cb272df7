//! Kills the bot at seeded points of the mixed workload, and counts what went wrong.

use std::time::Duration;

use super::discord::{GENERAL, OWNER, RANDOM, dm};
use super::home::Home;
use super::workload::{self, Job};

pub struct Report {
    pub jobs: usize,
    /// Turns that three crashes struck, and that ended with a notice.
    pub given_up: usize,
    /// The numbers of the jobs that got neither an answer nor a rightful notice.
    pub lost: Vec<usize>,
    /// The numbers of the jobs that got any part of their answer twice.
    pub doubled: Vec<usize>,
    pub repeated_calls: usize,
    pub integrity: String,
}

/// One conversation. It has one job open at a time, because waiting messages would merge into one
/// turn.
struct Lane {
    channel: u64,
    /// Each job, with the number of crashes that it lived through.
    jobs: Vec<(Job, usize)>,
}

impl Lane {
    fn open(&mut self, home: &Home) -> Option<&mut (Job, usize)> {
        self.jobs
            .last_mut()
            .filter(|(job, _)| !job.is_answered(&home.discord) && !job.was_given_up(&home.discord))
    }
}

/// `tool_calling` is `native` or `guided`.
pub fn run(home: &Home, tool_calling: &str, seed: u64, kills: usize) -> Report {
    let token_pause = Duration::from_millis(2);
    let server = workload::install(home, token_pause);
    if tool_calling == "guided" {
        workload::guide(home, token_pause);
    }
    let discord = &home.discord;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut lanes = [GENERAL, RANDOM, dm(OWNER)].map(|channel| Lane {
        channel,
        jobs: Vec::new(),
    });
    let mut posted = 0;
    let mut feed = |lanes: &mut [Lane]| {
        for lane in lanes {
            if lane.open(home).is_none() {
                posted += 1;
                lane.jobs
                    .push((Job::post(discord, posted, lane.channel), 0));
            }
        }
    };
    let drained = |lanes: &mut [Lane]| lanes.iter_mut().all(|lane| lane.open(home).is_none());
    let activity = || discord.call_count() + home.model.hit_count();

    // A first start answers nothing old, and a DM can be caught up only once it is known.
    let mut bot = home.start();
    feed(&mut lanes);
    bot.until("the first answers", || drained(&mut lanes));

    for _ in 0..kills {
        // Counting requests, not time, spreads the kills over the work on a machine of any speed.
        let fatal = activity() + random.usize(3..60);
        bot.until("the next point to crash at", || {
            feed(&mut lanes);
            activity() >= fatal
        });
        std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        bot.kill();
        for (_, crashes) in lanes.iter_mut().filter_map(|lane| lane.open(home)) {
            *crashes += 1;
        }
        if random.bool() {
            discord.forget_nonces();
        }
        if random.bool() {
            feed(&mut lanes);
        }
        home.model.forget();
        bot = home.start();
    }

    // A last job in each conversation comes after whatever the crashes left to be sent.
    bot.until("the open jobs to be answered", || drained(&mut lanes));
    feed(&mut lanes);
    bot.until("the last jobs to be answered", || drained(&mut lanes));
    bot.until("every Stop button to go", || {
        discord.with_button("Stop").is_empty()
    });
    bot.stop();

    let jobs: Vec<_> = lanes.iter().flat_map(|lane| &lane.jobs).collect();
    let numbers = |keep: &dyn Fn(&Job, usize) -> bool| -> Vec<usize> {
        jobs.iter()
            .filter(|(job, crashes)| keep(job, *crashes))
            .map(|(job, _)| job.number)
            .collect()
    };
    let given_up = |job: &Job, crashes| crashes >= 3 && job.was_given_up(discord);
    Report {
        jobs: jobs.len(),
        given_up: numbers(&given_up).len(),
        lost: numbers(&|job, crashes| {
            matches!(job.answers(discord), (0, _) | (_, 0)) && !given_up(job, crashes)
        }),
        doubled: numbers(&|job, _| matches!(job.answers(discord), (2.., _) | (_, 2..))),
        repeated_calls: workload::repeated_calls(&server),
        integrity: home
            .database()
            .query_row("PRAGMA integrity_check", [], |row| row.get(0))
            .unwrap(),
    }
}
