//! What each kind of stored mail looks like in Discord, and its delivery.

use tracing::warn;

use super::{
    Bot,
    interactions::ButtonPress,
    markup,
    sender::{Piece, Post},
};
use crate::{
    domain::{
        approval::{Question, Verdict},
        identity::Address,
        ids::{ApprovalId, ChannelId, TurnId},
        outbox::OutboxItem,
        platform::PlatformError,
        run::Status,
    },
    util::text,
};

pub fn answer_post(turn: TurnId) -> String {
    format!("answer {turn}")
}

pub fn status_post(turn: TurnId) -> String {
    format!("status {turn}")
}

/// Returns whether there was mail. After an error it is still there.
pub async fn deliver_next(bot: &Bot, address: Address) -> Result<bool, PlatformError> {
    let Some((id, item)) = bot
        .engine
        .store
        .read(move |db| db.next_outbox_item(address))
        .await?
    else {
        return Ok(false);
    };
    let posts = match &item {
        OutboxItem::Answer { turn, .. } => vec![answer_post(*turn), status_post(*turn)],
        OutboxItem::Approval { id, .. } => vec![format!("approval {id}")],
        _ => vec![format!("mail {id}")],
    };
    let mut complaint = None;
    if let Address::Channel(channel) = address {
        complaint = refusal(deliver(bot, channel, &posts[0], &item).await)?.map(|why| {
            format!(
                "I could not post in <#{channel}>. {why}. If it still exists, give me View Channel, Send \
                Messages, Send Messages in Threads and Attach Files there."
            )
        });
    } else {
        for owner in bot.engine.owners() {
            if let Some(why) = refusal(
                async { deliver(bot, bot.directory.dm(owner).await?, &posts[0], &item).await }
                    .await,
            )? {
                warn!(
                    "The owner {owner} could not be sent a DM. {why}. They must share a server with the bot, and \
                     allow DMs from it."
                );
            }
        }
    }
    let settled = if matches!(item, OutboxItem::Approval { verdict: None, .. }) {
        Vec::new()
    } else {
        posts
    };
    for post in &settled {
        bot.sender.settle(post);
    }
    if let Some(text) = &complaint {
        warn!("{text}");
    }
    let done = bot.engine.store.write(move |db| {
        db.delivered(id, &settled)?;
        complaint.map_or(Ok(()), |text| db.tell_owners_once(address, &text))
    });
    done.await.map(|()| true).map_err(PlatformError::from)
}

/// Keeps trouble that will pass as an error, and turns a refusal into its reason.
fn refusal(result: Result<(), PlatformError>) -> Result<Option<PlatformError>, PlatformError> {
    match result {
        // With a dead token the bot is about to stop, and the mail must outlast that.
        Err(
            failure @ (PlatformError::Temporary(_)
            | PlatformError::Refused(super::rest::UNAUTHORIZED, _)),
        ) => Err(failure),
        other => Ok(other.err()),
    }
}

async fn deliver(
    bot: &Bot,
    channel: ChannelId,
    name: &str,
    item: &OutboxItem,
) -> Result<(), PlatformError> {
    let post = Post {
        name,
        channel,
        reply_to: None,
    };
    match item {
        OutboxItem::Answer {
            turn,
            status,
            text,
            footer,
            reply_to,
            ..
        } => {
            let line: Vec<_> = footer
                .iter()
                .map(|line| Piece::text(format!("-# {}", markup::escape(line))))
                .collect();
            refusal(
                bot.sender
                    .show(
                        Post {
                            name: &status_post(*turn),
                            ..post
                        },
                        &line,
                    )
                    .await,
            )?;
            let post = Post {
                reply_to: *reply_to,
                ..post
            };
            let text = if *status == Status::Cancelled {
                format!("{}\n-# Stopped.", super::split::closed(text))
            } else {
                text.clone()
            };
            match refusal(
                bot.sender
                    .show(post, &markup::whole(&text, "answer.md"))
                    .await,
            )? {
                // It may be the file that is not allowed.
                Some(_) => bot.sender.show(post, &markup::pieces(&text)).await,
                None => Ok(()),
            }
        }
        OutboxItem::Notice { text, reply_to } => {
            bot.sender
                .show(
                    Post {
                        reply_to: *reply_to,
                        ..post
                    },
                    &markup::whole(text, "notice.md"),
                )
                .await
        }
        OutboxItem::Reminder { user, text } => {
            let text = user.map_or_else(|| text.clone(), |user| format!("<@{user}> {text}"));
            let mut pieces = markup::pieces(&text);
            pieces
                .iter_mut()
                .take(1)
                .for_each(|first| first.ping = *user);
            bot.sender.show(post, &pieces).await
        }
        OutboxItem::File { path, name } => {
            let piece = match tokio::fs::read(path).await {
                Ok(bytes) => Piece {
                    file: Some((name.clone(), bytes.into())),
                    ..Piece::text(format!("-# {}", markup::escape(&text::label(name))))
                },
                Err(error) => Piece::text(format!(
                    "The file `{}` could not be sent: {error}.",
                    text::label(name)
                )),
            };
            bot.sender.show(post, &[piece]).await
        }
        OutboxItem::Approval {
            id,
            question,
            verdict,
        } => {
            bot.sender
                .show(post, &[approval(*id, question, *verdict)])
                .await
        }
    }
}

fn approval(id: ApprovalId, question: &Question, verdict: Option<Verdict>) -> Piece {
    let Question {
        agent,
        requester,
        origin,
        call,
        ..
    } = question;
    let who = requester
        .on_discord()
        .map_or_else(String::new, |user| format!(" (<@{user}>)"));
    let place = match origin {
        Address::Channel(channel) if question.address() != *origin => format!(" in <#{channel}>"),
        _ => String::new(),
    };
    let title = format!(
        "`{agent}` wants to call `{}` for `{}`{who}{place}",
        call.name, requester.name
    );
    let exact = text::exact_json(&call.arguments);
    let mut piece = match verdict {
        Some(verdict) => Piece::text(format!(
            "-# {}: `{}` for `{}`",
            verdict.past_tense(),
            call.name,
            requester.name
        )),
        None if exact.encode_utf16().count() <= 1500 => {
            Piece::text(format!("{title}:\n{}", text::fenced("json", &exact)))
        }
        None => Piece {
            text: format!(
                "{title}. This is only its start; the whole call is in the file.\n{}",
                text::fenced("json", &text::clip(&exact, 700))
            ),
            file: Some(("call.json".to_owned(), exact.into_bytes().into())),
            ..Piece::default()
        },
    };
    if verdict.is_none() {
        let choices = [Verdict::Approve, Verdict::Always, Verdict::Deny]
            .into_iter()
            .filter(|choice| *choice != Verdict::Always || question.offer_always);
        piece.buttons = choices
            .map(|choice| ButtonPress::Decide(id, choice).button())
            .collect();
        piece.ping = requester.on_discord().filter(|_| requester.is_owner());
    }
    piece
}
