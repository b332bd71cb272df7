//! A running `llamero run`, seen from Discord.

use std::sync::atomic::{AtomicU32, Ordering};

use super::check::{items, until_some};
use super::discord::{Message, Post};
use super::home::Home;
use super::model::{MAIN, Reply, Request, say};
use super::process::{Output, Process, Signal};

pub struct Bot<'a> {
    pub process: Process,
    home: &'a Home,
}

impl<'a> Bot<'a> {
    #[track_caller]
    pub(super) fn start(home: &'a Home) -> Self {
        let before = home.discord.logins().len();
        let bot = Self {
            process: home.spawn(home.command(&["run"]), ""),
            home,
        };
        bot.until("the bot to come online", || {
            home.discord.logins().len() > before
        });
        bot
    }

    /// Waits for something, but fails at once if the bot exits.
    #[track_caller]
    pub fn until_some<T>(&self, what: &str, mut look: impl FnMut() -> Option<T>) -> T {
        match until_some(what, || {
            look().map(Ok).or_else(|| self.process.exited().map(Err))
        }) {
            Ok(found) => found,
            Err(status) => panic!("the bot ended ({status}) during the wait for {what}"),
        }
    }

    #[track_caller]
    pub fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        self.until_some(what, || holds().then_some(()));
    }

    /// Waits for a message of the bot's, anywhere, that shows `text`.
    #[track_caller]
    pub fn sees(&self, text: &str) -> Message {
        self.until_some(&format!("a message with {text:?}"), || {
            self.home.discord.showing(text).pop()
        })
    }

    #[track_caller]
    pub fn logs(&self, text: &str) {
        self.until(&format!("{text:?} in the log"), || {
            self.process.log().contains(text)
        });
    }

    /// Posts a message on which the orchestrator takes `steps`. Returns the unique answer that it
    /// will then give.
    pub fn begin(&self, post: Post, steps: impl IntoIterator<Item = Reply>) -> String {
        static ANSWERS: AtomicU32 = AtomicU32::new(1);
        let answer = format!(
            "This is answer {}.",
            ANSWERS.fetch_add(1, Ordering::Relaxed)
        );
        self.home
            .model
            .script(MAIN, steps.into_iter().chain([say(&answer)]));
        self.home.discord.post(post);
        answer
    }

    /// One whole turn. Returns the orchestrator's last request.
    #[track_caller]
    pub fn turn(&self, post: Post, steps: impl IntoIterator<Item = Reply>) -> Request {
        self.sees(&self.begin(post, steps));
        self.home.model.last(MAIN)
    }

    /// Waits until the latest turn has ended in the record and in Discord. Its answer can show
    /// before that.
    #[track_caller]
    pub fn settle(&self) {
        let ended = ["done", "partial", "failed", "cancelled"];
        self.until("the latest turn to end", || {
            self.home
                .trace()
                .iter()
                .all(|run| ended.iter().any(|status| run["status"] == *status))
                && self.home.discord.with_button("Stop").is_empty()
        });
    }

    /// Waits until no turn is open, and all that was to be posted is out.
    #[track_caller]
    pub fn rest(&self) {
        let unfinished = "
            SELECT (SELECT count(*) FROM turns WHERE state IN ('queued', 'running'))
                + (SELECT count(*) FROM outbox)";
        self.until("all work to end", || self.home.count(unfinished) == 0);
    }

    /// Posts a message, and waits until it has been stored.
    #[track_caller]
    pub fn hears(&self, post: Post) -> Message {
        let message = self.home.discord.post(post);
        self.has_stored(&format!("message = {}", message.id));
        message
    }

    /// Waits until a turn meets this condition.
    #[track_caller]
    pub fn has_stored(&self, condition: &str) {
        let query = format!("SELECT count(*) FROM turns WHERE {condition}");
        self.until(condition, || self.home.count(&query) > 0);
    }

    /// Runs a slash command, such as `owner("/memory view")`, and returns the first reply.
    #[track_caller]
    pub fn command(&self, post: Post) -> Message {
        let discord = &self.home.discord;
        self.until("the commands to be registered", || {
            !discord.commands().is_empty()
        });
        let id = discord.slash(post, false);
        self.until_some("a reply to the command", || {
            discord.reply_to_interaction(id)
        })
    }

    /// The values that are suggested for the command's last option.
    #[track_caller]
    pub fn suggestions(&self, post: Post) -> Vec<String> {
        let discord = &self.home.discord;
        self.until("the commands to be registered", || {
            !discord.commands().is_empty()
        });
        let id = discord.slash(post, true);
        let callback = self.until_some("suggestions", || discord.callback(id));
        items(&callback["data"]["choices"])
            .iter()
            .map(|choice| choice["value"].as_str().unwrap().into())
            .collect()
    }

    /// Waits for a message with this button.
    #[track_caller]
    pub fn button(&self, label: &str) -> Message {
        self.until_some(&format!("a button {label:?}"), || {
            self.home.discord.with_button(label).pop()
        })
    }

    /// Presses a button, as it was when `message` was seen, and waits for the acknowledgement.
    #[track_caller]
    pub fn press(&self, user: u64, message: &Message, label: &str) {
        let id = self.home.discord.press(user, message, label);
        self.until_some("the press to be acknowledged", || {
            self.home.discord.callback(id)
        });
    }

    /// Stops the bot with SIGTERM.
    #[track_caller]
    pub fn stop(self) -> Output {
        self.process.signal(Signal::TERM);
        self.process.finish().ok()
    }

    /// Ends the bot with SIGKILL.
    #[track_caller]
    pub fn kill(self) {
        self.process.signal(Signal::KILL);
        self.process.finish();
    }
}
