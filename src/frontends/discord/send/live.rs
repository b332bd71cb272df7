//! The typing, status and text of the turns that are running in a channel.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::debug;

use super::{markup, outbox, piece::Piece, post::Post};
use crate::{
    domain::ids::{ChannelId, TurnId},
    engine::Progress,
    frontends::discord::{bot::Bot, commands::buttons::ButtonPress},
    util::text,
};

/// Discord allows about five edits in five seconds in a channel.
const TEXT_EVERY: Duration = Duration::from_millis(1100);
const STATUS_EVERY: Duration = Duration::from_millis(1500);
const TYPING_EVERY: Duration = Duration::from_secs(8);
/// A shorter wait is not worth a status message.
const WORTH_TELLING: Duration = Duration::from_secs(2);
const MAX_STATUS_LENGTH: usize = 900;
/// More than the messages of a streaming answer can hold.
const MAX_STREAMED_BYTES: usize = 40_000;

/// What one channel has been shown of its running turns, and when.
#[derive(Default)]
pub struct LiveView {
    turns: HashMap<TurnId, TurnView>,
}

impl LiveView {
    /// Shows whatever has changed and is due.
    pub async fn refresh(&mut self, bot: &Arc<Bot>, channel: ChannelId, running: &[Progress]) {
        let is_running = |turn: TurnId| running.iter().any(|progress| progress.turn == turn);
        self.turns.retain(|turn, _| is_running(*turn));
        for progress in running.iter().filter(|progress| !progress.may_stay_quiet) {
            let view = self.turns.entry(progress.turn).or_default();
            view.refresh_typing(bot, channel, progress);
            view.refresh_status(bot, channel, progress).await;
            view.refresh_text(bot, channel, progress).await;
        }
    }
}

#[derive(Default)]
struct TurnView {
    typed_at: Option<Instant>,
    status: Throttle,
    text: Throttle,
}

impl TurnView {
    fn refresh_typing(&mut self, bot: &Arc<Bot>, channel: ChannelId, progress: &Progress) {
        if progress.background || progress.held || !progress.text.is_empty() {
            return;
        }
        if self.typed_at.is_some_and(|at| at.elapsed() < TYPING_EVERY) {
            return;
        }
        self.typed_at = Some(Instant::now());
        let typist = bot.clone();
        let typing = async move { typist.sender.typing(channel).await };
        bot.tasks.spawn(typing);
    }

    async fn refresh_status(&mut self, bot: &Bot, channel: ChannelId, progress: &Progress) {
        let is_kept_waiting = !progress.background
            && progress.is_waiting()
            && progress.began.elapsed() >= WORTH_TELLING;
        let needs_status = progress.worked || is_kept_waiting || self.status.has_passed_any();
        if !needs_status {
            return;
        }
        let lines = text::clip(&progress.lines().join("\n"), MAX_STATUS_LENGTH);
        let status = text::fenced("", &lines);
        if !self.status.passes(&status, STATUS_EVERY) {
            return;
        }

        let post = Post {
            name: &outbox::status_post(progress.turn),
            channel,
            reply_to: None,
        };
        let mut piece = Piece::text(status);
        let stop = ButtonPress::Stop(progress.turn);
        piece.buttons.push(stop.button());
        try_to_show(bot, post, &[piece]).await;
        // Any message ends the typing.
        self.typed_at = None;
    }

    async fn refresh_text(&mut self, bot: &Bot, channel: ChannelId, progress: &Progress) {
        let text = &progress.text[..progress.text.floor_char_boundary(MAX_STREAMED_BYTES)];
        if text.trim().is_empty() {
            return;
        }
        if !self.text.passes(text, TEXT_EVERY) {
            return;
        }
        let post = Post {
            name: &outbox::answer_post(progress.turn),
            channel,
            reply_to: progress.reply_to,
        };
        let mut pieces = markup::pieces(text);
        pieces.truncate(markup::MAX_PIECES);
        try_to_show(bot, post, &pieces).await;
    }
}

/// A failure loses nothing, since the answer will come through the outbox.
async fn try_to_show(bot: &Bot, post: Post<'_>, pieces: &[Piece]) {
    if let Err(failure) = bot.sender.show(post, pieces).await {
        debug!("Progress could not be shown: {failure}.");
    }
}

/// Lets a value through when it has changed, but not too often.
#[derive(Default)]
struct Throttle {
    last: Option<(String, Instant)>,
}

impl Throttle {
    fn passes(&mut self, value: &str, every: Duration) -> bool {
        if let Some((last, at)) = &self.last
            && (last == value || at.elapsed() < every)
        {
            return false;
        }
        self.last = Some((value.to_owned(), Instant::now()));
        true
    }

    fn has_passed_any(&self) -> bool {
        self.last.is_some()
    }
}
