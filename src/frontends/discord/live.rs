//! One channel's sender: the outbox first, and between deliveries the typing, status and text of running turns.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::Notify;
use tracing::{debug, warn};

use super::{
    Bot,
    interactions::ButtonPress,
    markup, outbox,
    sender::{Piece, Post},
};
use crate::{
    domain::{
        identity::Address,
        ids::{ChannelId, TurnId},
    },
    engine::Progress,
    util::text,
};

/// Discord allows about five edits in five seconds in a channel.
const TEXT_EVERY: Duration = Duration::from_millis(1100);
const STATUS_EVERY: Duration = Duration::from_millis(1500);
const TYPING_EVERY: Duration = Duration::from_secs(8);
/// A shorter wait is not worth a status message.
const WORTH_TELLING: Duration = Duration::from_secs(2);
/// While a turn runs, its timers are looked at this often.
const TICK: Duration = Duration::from_millis(250);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);

/// Lets a value through when it has changed, but not too often.
#[derive(Default)]
struct Throttle(Option<(String, Instant)>);

impl Throttle {
    fn passes(&mut self, value: &str, every: Duration) -> bool {
        let passes = self
            .0
            .as_ref()
            .is_none_or(|(last, at)| last != value && at.elapsed() >= every);
        if passes {
            self.0 = Some((value.to_owned(), Instant::now()));
        }
        passes
    }
}

#[derive(Default)]
struct Shown {
    typing: Option<Instant>,
    status: Throttle,
    text: Throttle,
}

pub async fn send(bot: Arc<Bot>, address: Address, wake_up: Arc<Notify>) {
    let (mut shown, mut wait) = (HashMap::<TurnId, Shown>::new(), Duration::from_secs(1));
    loop {
        // Taken first: whatever ended before these turns began is in the outbox by now, and goes out before them.
        let running = bot.engine.progress_board.at(address);
        match outbox::deliver_next(&bot, address).await {
            Ok(true) => wait = Duration::from_secs(1),
            Ok(false) if running.is_empty() => return,
            Ok(false) => {
                shown.retain(|turn, _| running.iter().any(|progress| progress.turn == *turn));
                for progress in &running {
                    if let Address::Channel(channel) = address {
                        refresh(
                            &bot,
                            channel,
                            progress,
                            shown.entry(progress.turn).or_default(),
                        )
                        .await;
                    }
                }
                let _ = tokio::time::timeout(TICK, wake_up.notified()).await;
            }
            Err(failure) => {
                warn!("A message is waiting to be sent: {failure}.");
                tokio::time::sleep(wait).await;
                wait = (wait * 2).min(MAX_RETRY_DELAY);
            }
        }
    }
}

async fn refresh(bot: &Arc<Bot>, channel: ChannelId, progress: &Progress, shown: &mut Shown) {
    let show = async |name: String, reply_to, pieces: &[Piece]| {
        if let Err(failure) = bot
            .sender
            .show(
                Post {
                    name: &name,
                    channel,
                    reply_to,
                },
                pieces,
            )
            .await
        {
            debug!("Progress could not be shown: {failure}.");
        }
    };
    if !progress.background
        && !progress.held
        && progress.text.is_empty()
        && shown.typing.is_none_or(|at| at.elapsed() >= TYPING_EVERY)
    {
        shown.typing = Some(Instant::now());
        let typist = bot.clone();
        bot.tasks
            .spawn(async move { typist.sender.typing(channel).await });
    }
    let kept_waiting =
        !progress.background && progress.is_waiting() && progress.began.elapsed() >= WORTH_TELLING;
    if progress.worked || kept_waiting || shown.status.0.is_some() {
        let status = text::fenced("", &text::clip(&progress.lines().join("\n"), 900));
        if shown.status.passes(&status, STATUS_EVERY) {
            show(
                outbox::status_post(progress.turn),
                None,
                &[Piece {
                    buttons: vec![ButtonPress::Stop(progress.turn).button()],
                    ..Piece::text(status)
                }],
            )
            .await;
            // Any message ends the typing.
            shown.typing = None;
        }
    }
    if !progress.text.trim().is_empty() && shown.text.passes(&progress.text, TEXT_EVERY) {
        let mut pieces = markup::pieces(&progress.text);
        pieces.truncate(markup::MAX_PIECES);
        show(
            outbox::answer_post(progress.turn),
            progress.reply_to,
            &pieces,
        )
        .await;
    }
}
