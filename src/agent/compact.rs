//! Keeps a run within its window by summarising old exchanges, seldom and in large steps:
//! every summary costs a full reading of the prompt.

use super::{
    Fault, Frame, journal::Journal, link::Link, opening, outfit::Outfit, prompt, slips::Sieve,
};
use crate::{
    event::EventKind,
    ids::RunId,
    message::{Message, Prompt},
    model::{ModelError, Room},
    store::{Entry, Step},
};

const SUMMARISE: &str = "Summarise everything so far for your own later use: who asked for what, facts, names, \
    paths, results and what is still open. Be brief, and call no tool.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Nobody is waiting, so it is done early.
    Idle,
    /// The next request must leave room for a reply.
    Due,
    /// The server has refused the request.
    Overflowed,
}

pub async fn when_idle(frame: &Frame, outfit: &Outfit, journal: &Journal) -> Result<(), Fault> {
    frame
        .with_model(
            |link| async move { make_room(frame, &link, outfit, journal, Urgency::Idle).await },
        )
        .await
}

pub async fn make_room(
    frame: &Frame,
    link: &Link,
    outfit: &Outfit,
    journal: &Journal,
    urgency: Urgency,
) -> Result<(), Fault> {
    let (window, entries, fixed) = (
        link.window(),
        journal.entries(),
        outfit.fixed(link.abilities.tools),
    );
    let (summary, steps) = prompt::visible(&entries);
    let steps: Vec<&Entry> = steps.collect();
    let size = window.meter.prompt(&prompt::build(
        fixed.clone(),
        summary,
        steps.iter().copied(),
    ));
    let (limit, keep) = match urgency {
        Urgency::Idle => (window.tokens * 7 / 10, window.tokens / 6),
        Urgency::Due => (
            window.tokens - (window.tokens / 5).min(8192),
            window.tokens / 6,
        ),
        Urgency::Overflowed => (0, 0),
    };
    if size <= limit {
        return Ok(());
    }
    let pressing = urgency == Urgency::Overflowed || size > window.tokens;
    let Some(cut) = cut(
        &steps,
        frame.run.id,
        Room {
            tokens: keep,
            ..window
        },
        pressing,
    ) else {
        let Some(last) = entries.last().filter(|_| urgency == Urgency::Overflowed) else {
            return Ok(());
        };
        // There is only the request itself, so that is what must shrink.
        let request = transcript(summary, &steps);
        let half = Room {
            tokens: (window.meter.text(&request) / 2).max(100),
            ..window
        };
        let text = frame.context.shelf.fit("message.txt", request, half).await;
        return Ok(journal
            .append(Step::Summary {
                text,
                through: last.id,
            })
            .await?);
    };
    let (old, room) = (
        &steps[..cut],
        Room {
            tokens: (window.tokens / 8).min(2048),
            ..window
        },
    );
    // With a huge fixed prompt there may be little to gain, at every step.
    if !pressing && tokens(old, window) < 2 * room.tokens {
        return Ok(());
    }
    frame.emit(EventKind::Waiting("summarising".to_owned()));
    let gist = summarise(
        frame,
        link,
        prompt::build(fixed, summary, old.iter().copied()),
        &transcript(summary, old),
        room,
    )
    .await?;
    let task = entries.iter().find_map(|entry| match &entry.step {
        Step::Input { text, .. } if entry.run == frame.run.id && entry.id <= old[cut - 1].id => {
            Some(format!("\n\n[The latest request]\n{text}"))
        }
        _ => None,
    });
    journal
        .append(Step::Summary {
            text: format!(
                "[Summary of what came before]\n{gist}{}",
                task.unwrap_or_default()
            ),
            through: old[cut - 1].id,
        })
        .await?;
    if urgency != Urgency::Idle {
        opening::tell_notes(frame, journal).await?;
    }
    Ok(())
}

/// How many steps to summarise. A cut falls before a turn, or before a reply of this run, and so never inside a call.
fn cut(steps: &[&Entry], run: RunId, keep: Room, pressing: bool) -> Option<usize> {
    let is_reply = |entry: &&Entry| matches!(entry.step, Step::Reply { .. });
    // Before the first reply there is only a request, which this run still needs and an earlier one left unanswered.
    let first = steps
        .iter()
        .position(|entry| entry.run != run || is_reply(entry))?;
    let is_boundary = |n: &usize| {
        steps[*n].run != steps[n - 1].run
            || steps[*n].run == run
                && is_reply(&steps[*n])
                && steps[..*n].iter().any(|e| e.run == run && is_reply(e))
    };
    let (mut best, mut kept, mut end) = (None, 0, steps.len());
    for boundary in (first + 1..steps.len()).rev().filter(is_boundary) {
        kept += tokens(&steps[boundary..end], keep);
        if kept > keep.tokens && best.is_some() {
            break;
        }
        (best, end) = (Some(boundary), boundary);
    }
    best.or((pressing
        && steps
            .iter()
            .any(|entry| entry.run == run && is_reply(entry)))
    .then_some(steps.len()))
}

fn tokens(steps: &[&Entry], room: Room) -> usize {
    room.meter.prompt(&prompt::build(
        Prompt::default(),
        None,
        steps.iter().copied(),
    ))
}

/// Asks at the end of the prompt that the host has cached. Failing that, asks about a shortened
/// transcript without tools. Failing that too, the ends of the transcript must do.
async fn summarise(
    frame: &Frame,
    link: &Link,
    mut cached: Prompt,
    transcript: &str,
    room: Room,
) -> Result<String, Fault> {
    let window = link.window();
    let plain = format!(
        "{}\n\n{SUMMARISE}",
        window.part(2).ends_of(transcript, "[…]")
    );
    let plain = Prompt {
        messages: vec![cached.messages[0].clone(), Message::user(plain)],
        tools: Vec::new(),
    };
    cached.messages.push(Message::user(SUMMARISE));
    for prompt in [cached, plain]
        .iter()
        .filter(|prompt| window.meter.prompt(prompt) + room.tokens <= window.tokens)
    {
        let mut sieve = Sieve::default();
        match frame
            .send(link, prompt, Some(room.tokens), &mut |chunk| {
                drop(sieve.push(chunk))
            })
            .await
        {
            Ok(done) if done.calls.is_empty() => {
                if let Some(text) = sieve.into_text() {
                    return Ok(room.ends_of(&frame.team.config.secrets.mask(&text), "[…]"));
                }
            }
            Ok(_) | Err(Fault::Model(ModelError::Overflow | ModelError::Garbled(_))) => {}
            Err(fault) => return Err(fault),
        }
    }
    Ok(room.ends_of(transcript, "[…]"))
}

fn transcript(summary: Option<&str>, steps: &[&Entry]) -> String {
    let line = |message: Message| match message {
        Message::System(text) | Message::User { text, .. } => text,
        Message::Assistant { text, calls } => {
            format!(
                "You: {text}{}",
                calls
                    .iter()
                    .map(|call| format!(" (called {} {})", call.name, call.arguments))
                    .collect::<Vec<_>>()
                    .concat()
            )
        }
        Message::Tool { text, .. } => format!("Result: {text}"),
    };
    prompt::build(Prompt::default(), summary, steps.iter().copied())
        .messages
        .into_iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}
