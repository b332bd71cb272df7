//! The one function that turns steps into a request.
//!
//! A step is rendered from itself alone, the same way for ever, so each request begins with the one before it.

use std::collections::HashMap;

use super::repair::defuse;
use crate::{
    domain::{
        message::{Message, Prompt},
        step::{Entry, Step},
    },
    util::coerce,
};

const NEVER_FINISHED: &str = "Cancelled before it finished.";

/// The latest summary, and the steps that it does not cover.
pub fn visible(entries: &[Entry]) -> (Option<&str>, impl Iterator<Item = &Entry>) {
    let summary = entries.iter().rev().find_map(|entry| match &entry.step {
        Step::Summary { text, through } => Some((text.as_str(), *through)),
        _ => None,
    });
    (
        summary.map(|(text, _)| text),
        entries
            .iter()
            .filter(move |entry| summary.is_none_or(|(_, through)| entry.id > through)),
    )
}

pub fn build<'a>(
    mut fixed: Prompt,
    summary: Option<&str>,
    entries: impl IntoIterator<Item = &'a Entry>,
) -> Prompt {
    let steps: Vec<&Step> = entries.into_iter().map(|entry| &entry.step).collect();
    let finished = steps.iter().filter_map(|step| {
        if let Step::Finished { call, text, .. } = step {
            Some((call, text.as_str()))
        } else {
            None
        }
    });
    let results: HashMap<_, _> = finished.collect();
    let messages = &mut fixed.messages;
    messages.extend(summary.map(|text| Message::user(defuse(text))));
    for step in steps {
        match step {
            Step::Input { text, images } => messages.push(Message::User {
                text: defuse(text),
                images: images.clone(),
            }),
            Step::Notes { text, .. } | Step::Correction { text } | Step::Nudge { text } => {
                messages.push(Message::user(defuse(text)));
            }
            // A result follows its call whenever it was stored, so the two are never apart.
            Step::Reply { text, calls, .. } => {
                let mut shown = calls.clone();
                for call in &mut shown {
                    coerce::each_text(&mut call.arguments, &mut |text| *text = defuse(text));
                }
                messages.push(Message::Assistant {
                    text: defuse(text),
                    calls: shown,
                });
                messages.extend(calls.iter().map(|call| Message::Tool {
                    call_id: call.id.clone(),
                    name: call.name.clone(),
                    text: defuse(results.get(&call.id).unwrap_or(&NEVER_FINISHED)),
                }));
            }
            Step::Approved { .. }
            | Step::Started { .. }
            | Step::Finished { .. }
            | Step::Summary { .. } => {}
        }
    }
    fixed
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::{
        agent::moves::{self, Move},
        domain::{
            ids::{RunId, StepId},
            message::ToolCall,
            step::CallOutcome,
        },
    };

    /// Plays the loop with a model and a person who act by dice, and returns every request.
    fn requests(dice: Vec<(u8, String)>) -> Vec<Prompt> {
        let (mut entries, mut requests, mut run) = (Vec::<Entry>::new(), Vec::new(), 0);
        for (id, (die, text)) in (1..).zip(dice) {
            let own: Vec<_> = entries
                .iter()
                .filter(|entry| entry.run == RunId(run))
                .map(|entry| entry.step.clone())
                .collect();
            let step = match moves::next(&own, 6) {
                Move::Begin if die % 4 == 0 => Step::Notes {
                    lines: vec![],
                    text,
                },
                Move::Begin => Step::Input {
                    text,
                    images: vec![],
                },
                Move::Ask => {
                    requests.push(build(Prompt::default(), None, &entries));
                    let calls = (0..die % 4).map(|n| ToolCall {
                        id: format!("{id}-{n}"),
                        name: "T".into(),
                        arguments: text.as_str().into(),
                    });
                    if die % 5 == 0 {
                        Step::Correction { text }
                    } else {
                        Step::Reply {
                            calls: calls.collect(),
                            text,
                            cut_off: false,
                        }
                    }
                }
                Move::Call(open, _) if die > 20 => {
                    let call = open[usize::from(die) % open.len()].id.clone();
                    Step::Finished {
                        call,
                        text,
                        end: [
                            CallOutcome::Worked,
                            CallOutcome::Answered,
                            CallOutcome::Repeated,
                        ][usize::from(die % 3)],
                    }
                }
                Move::Nudge(text) => Step::Nudge { text: text.into() },
                // The run ended, or was stopped in the middle of its calls.
                Move::Call(..) | Move::Relay(_) | Move::End(_) => {
                    run += 1;
                    continue;
                }
            };
            entries.push(Entry {
                id: StepId(id),
                run: RunId(run),
                step,
            });
        }
        requests
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_request_begins_with_the_last_and_every_call_has_its_result(dice in vec((any::<u8>(), "(<\\|x\\|>|.){0,4}"), 0..80)) {
            let requests = requests(dice);
            for pair in requests.windows(2) {
                prop_assert!(pair[1].messages.starts_with(&pair[0].messages));
            }
            let messages = requests.last().map_or(&[][..], |last| &last.messages);
            for (n, message) in messages.iter().enumerate() {
                let Message::Assistant { calls, .. } = message else { continue };
                for (call, next) in calls.iter().zip(n + 1..) {
                    let answers = matches!(&messages[next], Message::Tool { call_id, .. } if *call_id == call.id);
                    prop_assert!(answers);
                }
            }
        }
    }
}
