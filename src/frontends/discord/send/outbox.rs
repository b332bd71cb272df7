//! What each kind of outbox item looks like in Discord, and its delivery.

use std::path::Path;

use tracing::warn;

use super::{markup, piece::Piece, post::Post, split, undelivered};
use crate::{
    domain::{
        identity::Address,
        ids::{ChannelId, TurnId},
        outbox::OutboxItem,
        platform::PlatformError,
        run::Status,
    },
    engine::Undelivered,
    frontends::discord::{
        bot::Bot,
        commands::{approval, question, reminder},
        connect::rest,
    },
    util::text,
};

/// The name of the post that has a turn's answer, first as it streams and then for good.
pub fn answer_post(turn: TurnId) -> String {
    format!("answer {turn}")
}

/// The name of the post that has a turn's progress, and in the end its footer.
pub fn status_post(turn: TurnId) -> String {
    format!("status {turn}")
}

/// Returns whether there was an item. After an error it is still there.
pub async fn deliver_next(bot: &Bot, address: Address) -> Result<bool, PlatformError> {
    let Some((id, item)) = bot.engine.next_outbox_item(address).await? else {
        return Ok(false);
    };
    let name = post_name(id, &item);
    let undelivered = if let Address::Channel(channel) = address {
        deliver_to_channel(bot, channel, &name, &item).await?
    } else {
        deliver_to_owners(bot, &name, &item).await?;
        None
    };

    let settled = match item {
        OutboxItem::Answer { turn, .. } => vec![name, status_post(turn)],
        // The verdict will take the question's place.
        OutboxItem::Approval { verdict: None, .. }
        | OutboxItem::Question {
            resolution: None, ..
        } => Vec::new(),
        _ => vec![name],
    };
    for post in &settled {
        bot.sender.settle(post);
    }
    bot.books.mark_delivered(id, settled, undelivered).await?;
    Ok(true)
}

fn post_name(item_id: i64, item: &OutboxItem) -> String {
    match item {
        OutboxItem::Answer { turn, .. } => answer_post(*turn),
        OutboxItem::Approval { id, .. } => format!("approval {id}"),
        OutboxItem::Question { id, .. } => format!("question {id}"),
        _ => format!("mail {item_id}"),
    }
}

/// Whether the item must stay for another try. With a dead token the bot is about to stop, and the
/// item must outlast that.
pub(super) fn may_pass(failure: &PlatformError) -> bool {
    matches!(
        failure,
        PlatformError::Temporary(_) | PlatformError::Refused(rest::UNAUTHORIZED, _)
    )
}

/// Returns what to store, if Discord refused.
async fn deliver_to_channel(
    bot: &Bot,
    channel: ChannelId,
    name: &str,
    item: &OutboxItem,
) -> Result<Option<Undelivered>, PlatformError> {
    match show(bot, channel, name, item).await {
        Ok(()) => Ok(None),
        Err(failure) if may_pass(&failure) => Err(failure),
        Err(refusal) => undelivered::prepare(bot, channel, item, &refusal)
            .await
            .map(Some),
    }
}

async fn deliver_to_owners(bot: &Bot, name: &str, item: &OutboxItem) -> Result<(), PlatformError> {
    for owner in bot.engine.owners() {
        let shown = match bot.rest.dm(owner).await {
            Ok(dm) => show(bot, dm, name, item).await,
            Err(failure) => Err(failure),
        };
        match shown {
            Ok(()) => {}
            Err(failure) if may_pass(&failure) => return Err(failure),
            Err(refusal) => warn!(
                "The owner {owner} could not be sent a DM. {refusal}. They must share a server \
                 with the bot, and allow DMs from it."
            ),
        }
    }
    Ok(())
}

async fn show(
    bot: &Bot,
    channel: ChannelId,
    name: &str,
    item: &OutboxItem,
) -> Result<(), PlatformError> {
    let reply_to = match item {
        OutboxItem::Answer { reply_to, .. } | OutboxItem::Notice { reply_to, .. } => *reply_to,
        OutboxItem::Question { question, .. } => question.reply_to,
        _ => None,
    };
    let post = Post {
        name,
        channel,
        reply_to,
    };
    let pieces = match item {
        OutboxItem::Answer {
            turn,
            status,
            text,
            footer,
            ..
        } => {
            show_footer(bot, channel, *turn, footer.as_deref()).await?;
            return show_answer(bot, post, *status, text).await;
        }
        OutboxItem::Notice { text, .. } => markup::whole(text, "notice.md"),
        OutboxItem::Question {
            id,
            question,
            resolution,
        } => question::pieces(*id, question, resolution.as_ref()),
        OutboxItem::Reminder {
            user, text, firing, ..
        } => reminder::pieces(*user, text, *firing),
        OutboxItem::File { path, name } => return show_file(bot, post, path, name).await,
        OutboxItem::Approval {
            id,
            question,
            verdict,
        } => match verdict {
            Some(verdict) => vec![approval::decided(question, *verdict)],
            None => vec![approval::asking(*id, question)],
        },
    };
    bot.sender.show(post, &pieces).await
}

/// Puts the footer in the place of the turn's progress. Without one, the progress is deleted.
async fn show_footer(
    bot: &Bot,
    channel: ChannelId,
    turn: TurnId,
    footer: Option<&str>,
) -> Result<(), PlatformError> {
    let post = Post {
        name: &status_post(turn),
        channel,
        reply_to: None,
    };
    let pieces = match footer {
        Some(footer) => vec![small_print(footer)],
        None => Vec::new(),
    };
    match bot.sender.show(post, &pieces).await {
        Err(failure) if may_pass(&failure) => Err(failure),
        // A refused footer must not cost the answer.
        _ => Ok(()),
    }
}

async fn show_answer(
    bot: &Bot,
    post: Post<'_>,
    status: Status,
    text: &str,
) -> Result<(), PlatformError> {
    let text = if status == Status::Cancelled {
        format!("{}\n{}", split::closed(text), markup::subtext("Stopped."))
    } else {
        text.to_owned()
    };
    let pieces = markup::whole(&text, "answer.md");
    match bot.sender.show(post, &pieces).await {
        Err(refusal) if !may_pass(&refusal) => {
            // It may be the file that is not allowed.
            bot.sender.show(post, &markup::without_file(&text)).await
        }
        result => result,
    }
}

/// Where the file itself is the trouble, the people who wait for it are told.
async fn show_file(
    bot: &Bot,
    post: Post<'_>,
    path: &Path,
    name: &str,
) -> Result<(), PlatformError> {
    let label = text::label(name);
    let why = match tokio::fs::read(path).await {
        Ok(bytes) => {
            let piece = small_print(&label).with_file(name, bytes);
            match bot.sender.show(post, &[piece]).await {
                Err(PlatformError::Refused(rest::BROKEN_UPLOAD | rest::TOO_LARGE, why)) => why,
                result => return result,
            }
        }
        Err(error) => error.to_string(),
    };
    let apology = Piece::text(format!("The file `{label}` could not be sent: {why}."));
    bot.sender.show(post, &[apology]).await
}

fn small_print(plain: &str) -> Piece {
    Piece::text(markup::subtext(&markup::escape(plain)))
}
