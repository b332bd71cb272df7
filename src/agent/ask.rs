//! One model call: from the journal to the next step in it.

use serde_json::{Value, json};

use super::{
    AgentRun, RunError,
    compact::{self, Urgency},
    connection::ModelConnection,
    journal::Journal,
    prompt,
    repair::{self, Reading, ReplyParser, Shown},
    toolset::Toolset,
};
use crate::{
    domain::{
        event::EventKind,
        message::{Message, Prompt, ToolCall},
        step::Step,
    },
    model::{Completion, ModelError, TokenEstimator},
    util::coerce,
};

const MAX_OVERFLOWS: usize = 3;
/// More than this in one reply is a model stuck in a loop.
const MAX_CALLS: usize = 64;

/// Returns the model's reply, or the correction that it earned.
pub async fn model(
    agent_run: &AgentRun,
    toolset: &Toolset,
    journal: &Journal,
) -> Result<Step, RunError> {
    let attempt = || {
        agent_run.with_model(|connection| within_window(agent_run, connection, toolset, journal))
    };
    match attempt().await {
        // Some servers say so only when offered tools, and the host has now noted it.
        Err(RunError::Model(ModelError::NoTools(_))) => attempt().await,
        result => result,
    }
}

async fn within_window(
    agent_run: &AgentRun,
    connection: ModelConnection,
    toolset: &Toolset,
    journal: &Journal,
) -> Result<Step, RunError> {
    for overflows in 0..MAX_OVERFLOWS {
        compact::compact_if_needed(
            agent_run,
            &connection,
            toolset,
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
        let mut prompt = prompt::build(toolset.fixed(connection.abilities.tools), summary, steps);
        if !connection.abilities.vision {
            prompt.messages.iter_mut().for_each(|message| {
                if let Message::User { images, .. } = message {
                    images.clear();
                }
            });
        }
        match exchange(agent_run, &connection, toolset, &prompt).await {
            Err(RunError::Model(ModelError::Overflow)) => {}
            Err(RunError::Model(ModelError::Garbled(why))) => {
                return Ok(correction(
                    agent_run,
                    toolset,
                    &why,
                    "Your reply broke off.",
                ));
            }
            result => return result,
        }
    }
    let (window, name) = (connection.window().tokens, &agent_run.agent().name);
    let (tokens, parts) = toolset.cost(TokenEstimator::default());
    Err(RunError::Other(format!(
        "The request does not fit the context window of {name}, which is {window} tokens. Its fixed prompt takes \
         about {tokens} ({parts}). Send less, or raise `context_window`."
    )))
}

async fn exchange(
    agent_run: &AgentRun,
    connection: &ModelConnection,
    toolset: &Toolset,
    prompt: &Prompt,
) -> Result<Step, RunError> {
    let secrets = &agent_run.registry.config.secrets;
    let (mut parser, mut pending, mut fresh) = (ReplyParser::default(), String::new(), true);
    let mut on_text = |chunk: &str| {
        let Shown { text, start_over } = parser.push(chunk);
        if start_over {
            (pending, fresh) = (String::new(), true);
        }
        pending.push_str(&text);
        let text = secrets.release(&mut pending);
        if agent_run.streams && !text.is_empty() {
            // What an earlier reply showed stays up until there is something to replace it.
            if std::mem::take(&mut fresh) {
                agent_run.emit(EventKind::TextDiscarded);
            }
            agent_run.emit(EventKind::Text(text));
        }
    };
    let Completion { calls, cut_off, .. } = agent_run
        .send(connection, prompt, None, &mut on_text)
        .await?;
    let was_sent = |markup: &str| {
        let markup = repair::defuse(markup);
        prompt.messages.iter().any(|message| match message {
            Message::User { text, .. } | Message::Tool { text, .. } => text.contains(&markup),
            Message::System(_) | Message::Assistant { .. } => false,
        })
    };
    let (text, mut calls) = match parser.finish(
        |name| connection.abilities.tools && toolset.knows(name),
        was_sent,
    ) {
        Reading::Calls(text, written) if calls.is_empty() => {
            agent_run.emit(EventKind::Repaired);
            (text, written)
        }
        Reading::Broken(_) if calls.is_empty() => {
            return Ok(correction(
                agent_run,
                toolset,
                "a malformed call",
                "That was not a valid tool call, so nothing ran.",
            ));
        }
        Reading::Text(text) | Reading::Calls(text, _) | Reading::Broken(text) => (text, calls),
    };
    if text.is_empty() && calls.is_empty() {
        // Ollama swallows a call to a tool that is not on offer, which looks just like this.
        return Ok(correction(
            agent_run,
            toolset,
            "an empty reply",
            "Your reply was empty.",
        ));
    }
    calls.truncate(MAX_CALLS);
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
        coerce::each_text(arguments, &mut |text| *text = repair::restore(text));
        secrets.mask_json(arguments);
    }
    Ok(Step::Reply {
        text: secrets.mask(&repair::restore(&text)),
        calls,
        cut_off,
    })
}

fn correction(agent_run: &AgentRun, toolset: &Toolset, cause: &str, told: &str) -> Step {
    tracing::info!("The model of {} slipped: {cause}", agent_run.agent().name);
    agent_run.emit(EventKind::Repaired);
    // Told to "call one or answer", a small model always calls.
    let text = format!(
        "{told} {} If you have enough, now give me the answer in your own words.",
        toolset.valid_tools()
    );
    Step::Correction { text }
}
