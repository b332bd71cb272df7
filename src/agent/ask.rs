//! One model call: from the journal to the next step in it.

use serde_json::{Value, json};

use super::{
    Fault, Frame,
    compact::{self, Urgency},
    journal::Journal,
    link::Link,
    outfit::Outfit,
    prompt,
    slips::{self, Reading, Shown, Sieve},
};
use crate::{
    event::EventKind,
    message::{Message, Prompt, ToolCall},
    model::{Completion, Meter, ModelError},
    shape,
    store::Step,
};

const MOST_OVERFLOWS: usize = 3;
/// More than this in one reply is a model stuck in a loop.
const MOST_CALLS: usize = 64;

/// Returns the model's reply, or the correction that it earned.
pub async fn model(frame: &Frame, outfit: &Outfit, journal: &Journal) -> Result<Step, Fault> {
    let attempt = || frame.with_model(|link| within_window(frame, link, outfit, journal));
    match attempt().await {
        // Some servers say so only when offered tools, and the host has now noted it.
        Err(Fault::Model(ModelError::NoTools(_))) => attempt().await,
        result => result,
    }
}

async fn within_window(
    frame: &Frame,
    link: Link,
    outfit: &Outfit,
    journal: &Journal,
) -> Result<Step, Fault> {
    for overflows in 0..MOST_OVERFLOWS {
        compact::make_room(
            frame,
            &link,
            outfit,
            journal,
            if overflows == 0 {
                Urgency::Due
            } else {
                Urgency::Overflowed
            },
        )
        .await?;
        let entries = journal.entries();
        let (summary, steps) = prompt::visible(&entries);
        let mut prompt = prompt::build(outfit.fixed(link.abilities.tools), summary, steps);
        if !link.abilities.vision {
            prompt.messages.iter_mut().for_each(|message| {
                if let Message::User { images, .. } = message {
                    images.clear();
                }
            });
        }
        match exchange(frame, &link, outfit, &prompt).await {
            Err(Fault::Model(ModelError::Overflow)) => {}
            Err(Fault::Model(ModelError::Garbled(why))) => {
                return Ok(correction(frame, outfit, &why, "Your reply broke off."));
            }
            result => return result,
        }
    }
    let (window, name) = (link.window().tokens, &frame.agent().name);
    let (tokens, parts) = outfit.cost(Meter::default());
    Err(Fault::Other(format!(
        "The request does not fit the context window of {name}, which is {window} tokens. Its fixed prompt takes \
         about {tokens} ({parts}). Send less, or raise `context_window`."
    )))
}

async fn exchange(
    frame: &Frame,
    link: &Link,
    outfit: &Outfit,
    prompt: &Prompt,
) -> Result<Step, Fault> {
    let secrets = &frame.team.config.secrets;
    let (mut sieve, mut pending, mut fresh) = (Sieve::default(), String::new(), true);
    let mut on_text = |chunk: &str| {
        let Shown { text, start_over } = sieve.push(chunk);
        if start_over {
            (pending, fresh) = (String::new(), true);
        }
        pending.push_str(&text);
        let text = secrets.release(&mut pending);
        if frame.streams && !text.is_empty() {
            // What an earlier reply showed stays up until there is something to replace it.
            if std::mem::take(&mut fresh) {
                frame.emit(EventKind::TextDiscarded);
            }
            frame.emit(EventKind::Text(text));
        }
    };
    let Completion { calls, cut_off, .. } = frame.send(link, prompt, None, &mut on_text).await?;
    let was_sent = |markup: &str| {
        let markup = slips::defuse(markup);
        prompt.messages.iter().any(|message| match message {
            Message::User { text, .. } | Message::Tool { text, .. } => text.contains(&markup),
            Message::System(_) | Message::Assistant { .. } => false,
        })
    };
    let (text, mut calls) =
        match sieve.finish(|name| link.abilities.tools && outfit.knows(name), was_sent) {
            Reading::Calls(text, written) if calls.is_empty() => {
                frame.emit(EventKind::Repaired);
                (text, written)
            }
            Reading::Broken(_) if calls.is_empty() => {
                return Ok(correction(
                    frame,
                    outfit,
                    "a malformed call",
                    "That was not a valid tool call, so nothing ran.",
                ));
            }
            Reading::Text(text) | Reading::Calls(text, _) | Reading::Broken(text) => (text, calls),
        };
    if text.is_empty() && calls.is_empty() {
        // Ollama swallows a call to a tool that is not on offer, which looks just like this.
        return Ok(correction(
            frame,
            outfit,
            "an empty reply",
            "Your reply was empty.",
        ));
    }
    calls.truncate(MOST_CALLS);
    for ToolCall {
        name, arguments, ..
    } in &mut calls
    {
        *name = secrets.mask(name.trim().trim_start_matches("functions."));
        // Replaying anything but an object would fail every later request.
        let parsed = arguments
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok());
        *arguments = Some(parsed.unwrap_or_else(|| arguments.take()))
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        shape::each_text(arguments, &mut |text| *text = slips::restore(text));
        secrets.mask_json(arguments);
    }
    Ok(Step::Reply {
        text: secrets.mask(&slips::restore(&text)),
        calls,
        cut_off,
    })
}

fn correction(frame: &Frame, outfit: &Outfit, cause: &str, told: &str) -> Step {
    tracing::info!("The model of {} slipped: {cause}", frame.agent().name);
    frame.emit(EventKind::Repaired);
    // Told to "call one or answer", a small model always calls.
    let text = format!(
        "{told} {} If you have enough, now give me the answer in your own words.",
        outfit.valid_tools()
    );
    Step::Correction { text }
}
