//! The one function that turns steps into a request.
//!
//! A step is rendered from itself alone, the same way for ever, so each request begins with the
//! one before it.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::json;

use crate::{
    agent::decide::{
        chosen_calls::{ChosenCall, ChosenCalls},
        repair::defuse,
    },
    agent::team::shortlist,
    domain::{
        message::{Message, Prompt, ToolCall, ToolSpec},
        step::{self, CallOutcome, CallResult, Entry, Reply, Step},
        tool_names,
    },
    tools::guidance::CallForm,
    util::coerce,
};

const NEVER_FINISHED: &str = "It has no result: it was cancelled, or waits for somebody.";

/// The fixed start of an agent's requests, and how its calls are shown after that.
#[derive(Clone, Default)]
pub struct PromptPrefix {
    pub start: Prompt,
    pub calls: CallStyle,
    /// The time and the speaker are left out, where a small model would only copy them.
    pub hides_headings: bool,
}

impl PromptPrefix {
    pub fn new(start: Prompt, calls: CallStyle) -> Self {
        Self {
            start,
            calls,
            hides_headings: false,
        }
    }

    /// Whether the model would choose calls unless it is told to answer.
    pub fn asks_for_calls(&self) -> bool {
        matches!(self.calls, CallStyle::Chosen(_))
    }
}

/// How a prompt shows earlier calls and their results.
#[derive(Clone, Default)]
pub enum CallStyle {
    /// As the host's own messages for calls and results.
    #[default]
    Native,
    /// As the JSON that a guided worker writes, and results as a user's text.
    Chosen(Vec<CallForm>),
    /// Results alone, as a user's text. A model that saw calls in a chat would write some.
    ResultsOnly,
}

impl CallStyle {
    /// Whether the model could call a subagent or load a skill by its name.
    fn can_use_shortlist(&self) -> bool {
        let takes_a_name =
            |form: &CallForm| [tool_names::AGENT, tool_names::SKILL].contains(&form.tool.as_str());
        match self {
            Self::Native => true,
            Self::Chosen(forms) => forms.iter().any(takes_a_name),
            Self::ResultsOnly => false,
        }
    }
}

/// What a model is shown of a journal.
pub struct History<'a> {
    /// Stands in for whatever came before the entries.
    pub summary: Option<&'a str>,
    pub entries: Vec<&'a Entry>,
}

impl<'a> History<'a> {
    /// The latest summary, and the steps that it does not cover.
    pub fn of(entries: &'a [Entry]) -> Self {
        let latest_summary = entries.iter().rev().find_map(|entry| match &entry.step {
            Step::Summary { text, through } => Some((text.as_str(), *through)),
            _ => None,
        });
        let (summary, through) = latest_summary.unzip();
        let is_uncovered = |entry: &&Entry| through.is_none_or(|through| entry.id > through);
        Self {
            summary,
            entries: entries.iter().filter(is_uncovered).collect(),
        }
    }
}

type Results<'a> = HashMap<&'a str, &'a CallResult>;

pub fn build(prefix: &PromptPrefix, history: &History) -> Prompt {
    let steps = || history.entries.iter().map(|entry| &entry.step);
    let results: Results = steps()
        .filter_map(Step::as_result)
        .map(|result| (result.call.as_str(), result))
        .collect();

    let mut prompt = prefix.start.clone();
    let messages = &mut prompt.messages;
    if let Some(summary) = history.summary {
        messages.push(Message::user(defuse(summary)));
    }
    for step in steps() {
        match step {
            Step::Input {
                heading,
                text,
                images,
            }
            | Step::Joined {
                heading,
                text,
                images,
                ..
            } => {
                let heading = if prefix.hides_headings { "" } else { heading };
                messages.push(Message::User {
                    text: defuse(&step::under(heading, text)),
                    images: images.clone(),
                });
            }
            Step::Replayed { messages: past } => {
                messages.extend(past.iter().map(|message| message.to_message(defuse)));
            }
            Step::Correction {
                is_of_a_choice: true,
                ..
            } if !prefix.asks_for_calls() => {}
            // The news of a turn that was taken back.
            Step::Earlier { text } if text.trim().is_empty() => {}
            Step::Notes { text, .. }
            | Step::Earlier { text }
            | Step::Briefing { text, .. }
            | Step::Prefetched { text, .. }
            | Step::Correction { text, .. }
            | Step::Nudge { text } => messages.push(Message::user(defuse(text))),
            Step::Shortlist { text } if prefix.calls.can_use_shortlist() => {
                messages.push(Message::user(defuse(text)));
            }
            Step::Reply(reply) if reply.calls.is_empty() => {
                messages.push(Message::Assistant(defuse(&reply.text)));
            }
            // A result follows its call whenever it was stored, so the two are never apart.
            Step::Reply(reply) => {
                messages.extend(match &prefix.calls {
                    CallStyle::Native => native_calls(reply, &results, &prefix.start.tools),
                    CallStyle::Chosen(forms) => chosen_calls(reply, forms, &results),
                    CallStyle::ResultsOnly => results_only(reply, &results),
                });
                messages.extend(result_images(reply, &results));
            }
            Step::Shortlist { .. }
            | Step::Reading { .. }
            | Step::PartDone { .. }
            | Step::Approved { .. }
            | Step::Started { .. }
            | Step::Finished(_)
            | Step::Summary { .. } => {}
        }
    }
    prompt
}

fn native_calls(reply: &Reply, results: &Results, listed: &[ToolSpec]) -> Vec<Message> {
    let as_listed = |call: &ToolCall| shortlist::as_listed(call.clone(), listed);
    let mut calls: Vec<_> = reply.calls.iter().map(as_listed).collect();
    for call in &mut calls {
        coerce::each_text(&mut call.arguments, &mut |text| *text = defuse(text));
    }
    let thinking = defuse(&reply.thinking);
    let result = |call: &ToolCall| Message::Tool {
        call_id: call.id.clone(),
        name: call.name.clone(),
        text: defuse(&result_text(call, results)),
    };
    let mut messages: Vec<_> = calls.iter().map(result).collect();
    messages.insert(0, Message::Calls { thinking, calls });
    messages
}

fn chosen_calls(reply: &Reply, forms: &[CallForm], results: &Results) -> Vec<Message> {
    let as_chosen = |call| ChosenCall::from_call(call, forms);
    let calls: Vec<_> = reply.calls.iter().map(as_chosen).collect();
    let outcomes = std::iter::zip(&calls, &reply.calls)
        .map(|(chosen, call)| format!("Result of {}: {}", chosen.tool, result_text(call, results)))
        .join("\n");
    let written = json!(ChosenCalls { calls }).to_string();
    vec![
        Message::Assistant(defuse(&written)),
        Message::user(defuse(&outcomes)),
    ]
}

fn results_only(reply: &Reply, results: &Results) -> Vec<Message> {
    // What the subagents answered is the run's next reply.
    if reply.hands_over {
        return Vec::new();
    }
    let describe = |call: &ToolCall| {
        let result = result_text(call, results);
        let tool = tool_names::without_server(&call.name);
        format!("[You used {tool} {}]\n{result}", call.arguments)
    };
    let outcomes = reply.calls.iter().map(describe).join("\n");
    vec![Message::user(defuse(&outcomes))]
}

/// Few hosts and templates take an image in a result, and all in a user's turn.
fn result_images(reply: &Reply, results: &Results) -> Option<Message> {
    let finished = reply
        .calls
        .iter()
        .filter_map(|call| results.get(call.id.as_str()));
    let images: Vec<_> = finished.flat_map(|result| result.images.clone()).collect();
    (!images.is_empty()).then(|| Message::User {
        text: "[The images from those results]".to_owned(),
        images,
    })
}

fn result_text(call: &ToolCall, results: &Results) -> String {
    match results.get(call.id.as_str()) {
        None => NEVER_FINISHED.to_owned(),
        Some(CallResult {
            outcome: CallOutcome::Denied,
            text,
            ..
        }) => format!("Error: {text} Do not try it another way; tell the person."),
        Some(result) => result.text.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::{
        agent::moves::{self, Move},
        domain::ids::{RunId, StepId},
    };

    fn reply(id: i64, die: u8, text: String) -> Step {
        let calls = (0..die % 4).map(|n| ToolCall {
            id: format!("{id}-{n}"),
            name: "T".into(),
            arguments: json!({"text": text}),
        });
        Step::Reply(Reply {
            calls: calls.collect(),
            ..Reply::answer(text)
        })
    }

    fn result(steps: &[Step], reply: &Reply, die: u8, text: &str) -> Step {
        let mut open = reply.calls.clone();
        open.retain(|call| step::result_of(steps, call).is_none());
        let outcomes = [
            CallOutcome::Worked,
            CallOutcome::Answered,
            CallOutcome::Repeated,
        ];
        let call = &open[usize::from(die) % open.len()].id;
        let outcome = outcomes[usize::from(die % 3)];
        Step::Finished(CallResult::plain(call, text, outcome, None))
    }

    /// Plays the loop with a model and a person who act by dice, and returns every request.
    fn requests(calls: CallStyle, dice: Vec<(u8, String)>) -> Vec<Prompt> {
        let prefix = PromptPrefix {
            calls,
            ..PromptPrefix::default()
        };
        let mut entries = Vec::<Entry>::new();
        let mut requests = Vec::new();
        let mut run = RunId(0);
        for (id, (die, text)) in (1..).zip(dice) {
            let own = entries.iter().filter(|entry| entry.run == run);
            let own: Vec<_> = own.map(|entry| entry.step.clone()).collect();
            let next = moves::next(&own, 6);
            if next == Move::Ask {
                requests.push(build(&prefix, &History::of(&entries)));
            }
            let step = match next {
                Move::Begin if die % 4 == 0 => Step::Notes {
                    lines: vec![],
                    text,
                },
                Move::Begin => Step::Input {
                    heading: text.clone(),
                    text,
                    images: vec![],
                },
                Move::Ask if die % 5 == 0 => Step::Correction {
                    text,
                    is_of_a_choice: false,
                },
                Move::Ask => reply(id, die, text),
                Move::Call(reply) if die > 20 => result(&own, &reply, die, &text),
                Move::Nudge(text) => Step::Nudge { text: text.into() },
                // The run ended, or was stopped in the middle of its calls.
                Move::Call(_) | Move::Relay(_) | Move::StopEarly(_) | Move::End(_) => {
                    run.0 += 1;
                    continue;
                }
            };
            let id = StepId(id);
            entries.push(Entry { id, run, step });
        }
        requests
    }

    fn dice() -> impl Strategy<Value = Vec<(u8, String)>> {
        vec((any::<u8>(), "(<\\|x\\|>|.){0,4}"), 0..80)
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_request_begins_with_the_last(dice in dice()) {
            for style in [CallStyle::Native, CallStyle::Chosen(vec![]), CallStyle::ResultsOnly] {
                for pair in requests(style, dice.clone()).windows(2) {
                    prop_assert!(pair[1].messages.starts_with(&pair[0].messages));
                }
            }
        }

        #[test]
        fn every_call_has_its_result(dice in dice()) {
            let messages = requests(CallStyle::Native, dice).pop().unwrap_or_default().messages;
            for (n, message) in messages.iter().enumerate() {
                let Message::Calls { calls, .. } = message else { continue };
                for (call, next) in calls.iter().zip(n + 1..) {
                    let Message::Tool { call_id, .. } = &messages[next] else { panic!() };
                    prop_assert_eq!(call_id, &call.id);
                }
            }
        }
    }
}
