//! One conversation of the crash workload, whose person keeps changing their mind.

use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

use super::discord::{Discord, OTHER_BOT, Post, owner};
use super::home::Home;
use super::workload::{self, FOLLOW_UP, Job};

/// A watch takes no more than 100 an hour.
const MAX_ALERTS: usize = 90;

/// What sets a job apart from a plain message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Twist {
    None,
    /// The mention is edited in.
    Mention,
    Edit,
    Deletion,
    /// A second message follows, which may join its turn.
    Steering,
    Alert,
}

/// Their number shares no factor with that of the workload's kinds, so each meets each.
const TWISTS: [Twist; 7] = [
    Twist::None,
    Twist::Steering,
    Twist::Edit,
    Twist::Deletion,
    Twist::Mention,
    Twist::Steering,
    Twist::None,
];

pub struct Entry {
    pub job: Job,
    pub twist: Twist,
    /// How many it has lived through.
    pub crashes: usize,
    /// When the twist comes, if it has yet to.
    due: Option<Instant>,
}

impl Entry {
    fn is_open(&self, discord: &Discord) -> bool {
        let is_settled = self.twist == Twist::Deletion
            || self.job.is_answered(discord)
            || self.job.was_given_up(discord)
            || self.job.was_told_of_restore(discord);
        self.due.is_some() || !is_settled
    }
}

/// It has one job open at a time, with its follow-up, because waiting messages would merge.
pub struct Lane {
    channel: u64,
    is_watched: bool,
    pub entries: Vec<Entry>,
}

impl Lane {
    pub fn of_a_person(channel: u64) -> Self {
        Self {
            channel,
            is_watched: false,
            entries: Vec::new(),
        }
    }

    pub fn of_alerts(channel: u64) -> Self {
        Self {
            is_watched: true,
            ..Self::of_a_person(channel)
        }
    }

    /// Whether its jobs are done, once any twist that is due has come.
    pub fn is_drained(&mut self, home: &Home) -> bool {
        self.twist_if_due(&home.discord);
        let mut latest = self.entries.iter().rev().take(2);
        !latest.any(|entry| entry.is_open(&home.discord)) && !self.has_open_turn(home)
    }

    /// An answer shows before its turn has ended, and the next job must not join that turn.
    fn has_open_turn(&self, home: &Home) -> bool {
        let query = "
            SELECT EXISTS (
                SELECT 1 FROM turns
                WHERE state IN ('queued', 'running') AND address ->> 'channel' = ?
            )";
        // Read-only, so that what a crash has left in the log is the bot's to take up.
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
        let database = Connection::open_with_flags(home.path("data/llamero.db"), flags);
        let channel = [self.channel.cast_signed()];
        let found = database.and_then(|db| db.query_row(query, channel, |row| row.get(0)));
        found.unwrap_or(true)
    }

    pub fn count_crash(&mut self, home: &Home) {
        // A follow-up shares the fate of a turn that began before it.
        if !self.is_drained(home) {
            for entry in self.entries.iter_mut().rev().take(2) {
                entry.crashes += 1;
            }
        }
    }

    /// Posts the job of this number. Its twist comes after the delay.
    pub fn post(&mut self, discord: &Discord, number: usize, delay: Duration) {
        let task = workload::task(number);
        let twist = if self.is_watched {
            Twist::Alert
        } else {
            TWISTS[number % TWISTS.len()]
        };
        let post = match twist {
            Twist::Alert if self.entries.len() >= MAX_ALERTS => return,
            // Each has a thread, since a bot that posts after each answer is taken for an echo.
            Twist::Alert => {
                let thread = discord.new_thread(self.channel, false);
                Post::by(OTHER_BOT, &task).unaddressed().at(thread)
            }
            Twist::Mention => owner(&task).unaddressed().at(self.channel),
            Twist::Deletion => owner(&workload::endless_task(number)).at(self.channel),
            Twist::None | Twist::Edit | Twist::Steering => owner(&task).at(self.channel),
        };
        let job = Job::of(discord, number, post);
        if twist == Twist::Mention {
            discord.edit(&job.question, owner(&task));
        }
        let comes_later = matches!(twist, Twist::Edit | Twist::Deletion | Twist::Steering);
        self.entries.push(Entry {
            job,
            twist,
            crashes: 0,
            due: comes_later.then(|| Instant::now() + delay),
        });
    }

    fn twist_if_due(&mut self, discord: &Discord) {
        let Some(entry) = self.entries.last_mut() else {
            return;
        };
        if entry.due.take_if(|due| *due <= Instant::now()).is_none() {
            return;
        }
        let job = &mut entry.job;
        match entry.twist {
            Twist::Edit => {
                let text = format!("Please. {}", workload::task(job.number));
                discord.edit(&job.question, owner(&text));
            }
            Twist::Deletion => discord.delete(&job.question),
            _ => {
                let mut follow_up = Job::post(discord, job.number + FOLLOW_UP, self.channel);
                follow_up.partner = Some(job.question.id);
                job.partner = Some(follow_up.question.id);
                let crashes = entry.crashes;
                self.entries.push(Entry {
                    job: follow_up,
                    twist: Twist::None,
                    crashes,
                    due: None,
                });
            }
        }
    }
}
