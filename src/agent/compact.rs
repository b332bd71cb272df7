//! Keeps a run within its window by summarising old exchanges, seldom and in large steps:
//! every summary costs a full reading of the prompt.

use super::{
    AgentRun, RunError, connection::ModelConnection, journal::Journal, opening, prompt,
    repair::ReplyParser, toolset::Toolset,
};
use crate::{
    domain::{
        event::Wait,
        ids::RunId,
        message::{Message, Prompt},
        step::{Entry, Step},
    },
    model::{ModelError, TokenBudget},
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

pub async fn when_idle(
    agent_run: &AgentRun,
    toolset: &Toolset,
    journal: &Journal,
) -> Result<(), RunError> {
    agent_run
        .with_model(|connection| async move {
            compact_if_needed(agent_run, &connection, toolset, journal, Urgency::Idle).await
        })
        .await
}

pub async fn compact_if_needed(
    agent_run: &AgentRun,
    connection: &ModelConnection,
    toolset: &Toolset,
    journal: &Journal,
    urgency: Urgency,
) -> Result<(), RunError> {
    let (window, entries, fixed) = (
        connection.window(),
        journal.entries(),
        toolset.fixed(connection.abilities.tools),
    );
    let (summary, steps) = prompt::visible(&entries);
    let steps: Vec<&Entry> = steps.collect();
    let size = window.estimator.prompt(&prompt::build(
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
        agent_run.run.id,
        TokenBudget {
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
        let half = TokenBudget {
            tokens: (window.estimator.text(&request) / 2).max(100),
            ..window
        };
        let text = agent_run
            .context
            .conversation_files
            .fit("message.txt", request, half)
            .await;
        return Ok(journal
            .append(Step::Summary {
                text,
                through: last.id,
            })
            .await?);
    };
    let (old, budget) = (
        &steps[..cut],
        TokenBudget {
            tokens: (window.tokens / 8).min(2048),
            ..window
        },
    );
    // With a huge fixed prompt there may be little to gain, at every step.
    if !pressing && tokens(old, window) < 2 * budget.tokens {
        return Ok(());
    }
    agent_run.emit_wait(Wait::Summary);
    let gist = summarise(
        agent_run,
        connection,
        prompt::build(fixed, summary, old.iter().copied()),
        &transcript(summary, old),
        budget,
    )
    .await?;
    let task = entries.iter().find_map(|entry| match &entry.step {
        Step::Input { text, .. }
            if entry.run == agent_run.run.id && entry.id <= old[cut - 1].id =>
        {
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
        opening::tell_notes(agent_run, journal).await?;
    }
    Ok(())
}

/// How many steps to summarise. A cut falls before a turn, or before a reply of this run, and so never inside a call.
fn cut(steps: &[&Entry], run: RunId, keep: TokenBudget, pressing: bool) -> Option<usize> {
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

fn tokens(steps: &[&Entry], budget: TokenBudget) -> usize {
    budget.estimator.prompt(&prompt::build(
        Prompt::default(),
        None,
        steps.iter().copied(),
    ))
}

/// Asks at the end of the prompt that the host has cached. Failing that, asks about a shortened
/// transcript without tools. Failing that too, the ends of the transcript must do.
async fn summarise(
    agent_run: &AgentRun,
    connection: &ModelConnection,
    mut cached: Prompt,
    transcript: &str,
    budget: TokenBudget,
) -> Result<String, RunError> {
    let window = connection.window();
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
        .filter(|prompt| window.estimator.prompt(prompt) + budget.tokens <= window.tokens)
    {
        let mut parser = ReplyParser::default();
        match agent_run
            .send(connection, prompt, Some(budget.tokens), &mut |chunk| {
                drop(parser.push(chunk))
            })
            .await
        {
            Ok(done) if done.calls.is_empty() => {
                if let Some(text) = parser.into_text() {
                    return Ok(
                        budget.ends_of(&agent_run.registry.config.secrets.mask(&text), "[…]")
                    );
                }
            }
            Ok(_) | Err(RunError::Model(ModelError::Overflow | ModelError::Garbled(_))) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(budget.ends_of(transcript, "[…]"))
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
