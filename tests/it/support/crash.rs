//! Kills the bot at seeded points of the mixed workload, and counts what went wrong.

use std::time::Duration;

use serde_json::json;

use super::discord::{GENERAL, Message, OTHER_BOT, OWNER, RANDOM, dm, owner};
use super::home::Home;
use super::lane::{Entry, Lane, Twist};
use super::restore::{Backup, Way};
use super::workload;

/// About as long as a job takes, so that a twist can meet it at any stage.
const MAX_TWIST_DELAY_MS: u64 = 150;

/// After one in this many kills, an earlier backup is put back.
const KILLS_A_RESTORE: usize = 6;

pub struct Report {
    pub restores: usize,
    /// Messages that a restore cut short, and that got a notice.
    pub told_of_restore: usize,
    pub jobs: usize,
    pub edited: usize,
    pub deleted: usize,
    pub followed_up: usize,
    /// The messages and edits that joined a turn under way.
    pub joined: usize,
    pub alerts: usize,
    /// Turns that three crashes struck, and that ended with a notice.
    pub given_up: usize,
    /// The numbers of the jobs that got neither an answer nor a rightful notice.
    pub lost: Vec<usize>,
    /// The numbers of the jobs that got any part of their answer twice.
    pub doubled: Vec<usize>,
    pub repeated_calls: Vec<String>,
    pub integrity: String,
}

/// `tool_calling` is `native` or `guided`.
pub fn run(home: &Home, tool_calling: &str, seed: u64, kills: usize) -> Report {
    let token_pause = Duration::from_millis(2);
    let server = workload::install(home, token_pause);
    if tool_calling == "guided" {
        workload::guide(home, token_pause);
    }
    let discord = &home.discord;
    let watched = discord.new_channel();
    let watch = json!({"authors": [OTHER_BOT], "prompt": "See to it."});
    home.set(json!({"gateway": {"channels": {watched.to_string(): {"watch": watch}}}}));
    home.set("permissions: {members: {allow: [mcp__desk__echo]}}");

    let mut random = fastrand::Rng::with_seed(seed);
    let mut delays = random.fork();
    let mut lanes = Vec::from([GENERAL, RANDOM, dm(OWNER)].map(Lane::of_a_person));
    lanes.push(Lane::of_alerts(watched));
    let mut posted = 0;
    let mut feed = |lanes: &mut [Lane]| {
        for lane in lanes {
            if lane.is_drained(home) {
                posted += 1;
                let delay = Duration::from_millis(delays.u64(..MAX_TWIST_DELAY_MS));
                lane.post(discord, posted, delay);
            }
        }
    };
    let drained = |lanes: &mut [Lane]| {
        // Each is looked at, since looking is what brings on its twist.
        let drained = lanes.iter_mut().map(|lane| lane.is_drained(home));
        drained.filter(|is_drained| !is_drained).count() == 0
    };
    let activity = || discord.call_count() + home.model.hit_count();

    // A first start answers nothing old, and a DM can be caught up only once it is known.
    let mut bot = home.start();
    bot.hears(owner("Hello").dm());
    bot.rest();
    feed(&mut lanes);
    bot.until("the first answers", || drained(&mut lanes));

    let mut backup: Option<Backup> = None;
    let mut restores = 0;
    let mut last_restore = 0;
    for _ in 0..kills {
        // Counting requests, not time, spreads the kills over the work on a machine of any speed.
        let fatal = activity() + random.usize(3..60);
        bot.until("the next point to crash at", || {
            feed(&mut lanes);
            activity() >= fatal
        });
        if backup.is_none() && random.usize(..KILLS_A_RESTORE / 2) == 0 {
            // Without its watermark, a restore cannot know whom to tell.
            let way = random.choice([Way::Archive, Way::DatabaseAlone]).unwrap();
            backup = Some(way.back_up(home));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..3000)));
        bot.kill();
        for lane in &mut lanes {
            lane.count_crash(home);
        }
        if let Some(backup) = backup.take_if(|_| random.usize(..KILLS_A_RESTORE / 2) == 0) {
            backup.restore(home);
            restores += 1;
            last_restore = discord.post(owner("Restored.").unaddressed()).id;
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
    // A deletion that was lost would leave its turn open for ever.
    bot.rest();
    bot.until("every Stop button to go", || {
        // A restored database does not know of the later ones.
        let is_stranded = |status: &Message| status.id < last_restore;
        discord.with_button("Stop").iter().all(is_stranded)
    });
    bot.stop();
    report(home, &lanes, restores, workload::repeated_calls(&server))
}

fn report(home: &Home, lanes: &[Lane], restores: usize, repeated_calls: Vec<String>) -> Report {
    let discord = &home.discord;
    let entries: Vec<_> = lanes.iter().flat_map(|lane| &lane.entries).collect();
    let numbers = |keep: &dyn Fn(&Entry) -> bool| -> Vec<usize> {
        let kept = entries.iter().filter(|entry| keep(entry));
        kept.map(|entry| entry.job.number).collect()
    };
    let count = |twist| numbers(&|entry| entry.twist == twist).len();
    let given_up = |entry: &Entry| entry.crashes >= 3 && entry.job.was_given_up(discord);
    let joined = home.count(
        "SELECT count(*) FROM steps JOIN runs ON runs.id = run WHERE kind = 'joined' AND depth = 0",
    );
    let is_told = |entry: &Entry| entry.job.was_told_of_restore(discord);
    Report {
        restores,
        told_of_restore: numbers(&is_told).len(),
        jobs: entries.len(),
        edited: count(Twist::Edit) + count(Twist::Mention),
        deleted: count(Twist::Deletion),
        followed_up: count(Twist::Steering),
        joined: joined.try_into().unwrap(),
        alerts: count(Twist::Alert),
        given_up: numbers(&given_up).len(),
        lost: numbers(&|entry| {
            let is_unanswered = matches!(entry.job.answers(discord), (0, _) | (_, 0));
            is_unanswered && entry.twist != Twist::Deletion && !given_up(entry) && !is_told(entry)
        }),
        doubled: numbers(&|entry| matches!(entry.job.answers(discord), (2.., _) | (_, 2..))),
        repeated_calls,
        integrity: home
            .database()
            .query_row("PRAGMA integrity_check", [], |row| row.get(0))
            .unwrap(),
    }
}
