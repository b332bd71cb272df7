//! What a run does next, as a pure function of its steps so far. Resuming after a crash needs nothing more.

use crate::{
    domain::{
        message::ToolCall,
        run::{Outcome, Status},
        step::{CallOutcome, Step},
        tool_names,
    },
    util::text,
};

const MAX_RETRIES: usize = 2;
/// Small models delegate again after a good result. A user turn stops that; words inside the result do not.
const AFTER_ANSWER: &str = "If that is enough, now give me the answer in your own words.";
const AFTER_REPEAT: &str =
    "Do not call that tool again. Give me your answer now, from what you have.";
const PARTIAL: &str = "[Partial: ";
const CUT_OFF: &str = "[The answer was cut off here by the model's length limit.]";

#[derive(Debug, PartialEq)]
pub enum Move {
    Begin,
    Ask,
    /// The calls of the last reply that have not finished, and how many it had in all.
    Call(Vec<ToolCall>, usize),
    Nudge(&'static str),
    /// End with the answer of the subagent that this call started.
    Relay(String),
    End(Outcome),
}

pub fn next(steps: &[Step], max_turns: usize) -> Move {
    let is_model_call = |step: &&Step| matches!(step, Step::Reply { .. } | Step::Correction { .. });
    if !steps.iter().any(|step| matches!(step, Step::Input { .. })) {
        return Move::Begin;
    }
    let last_reply = steps
        .iter()
        .rposition(|step| matches!(step, Step::Reply { .. }));
    let (earlier, since) = steps.split_at(last_reply.unwrap_or(0));
    let mut nudge = None;
    if let Some(Step::Reply {
        text,
        calls,
        cut_off,
    }) = since.first()
    {
        if calls.is_empty() {
            return Move::End(if *cut_off {
                Outcome::new(Status::Partial, format!("{text}\n\n{CUT_OFF}"))
            } else {
                Outcome::new(Status::Done, text)
            });
        }
        let open: Vec<_> = calls
            .iter()
            .filter(|call| result(since, &call.id).is_none())
            .cloned()
            .collect();
        let ended = |steps: &[Step], how: CallOutcome| last_ended(steps, how).is_some();
        if !open.is_empty() {
            return Move::Call(open, calls.len());
        } else if let Some(call) = last_ended(since, CallOutcome::Direct) {
            return Move::Relay(call.to_owned());
        } else if ended(earlier, CallOutcome::Repeated)
            && calls.iter().all(|call| {
                result(since, &call.id).is_some_and(|(_, end)| end == CallOutcome::Repeated)
            })
        {
            return give_up(steps, Status::Partial, "kept repeating a call");
        }
        nudge = [
            (CallOutcome::Repeated, AFTER_REPEAT),
            (CallOutcome::Answered, AFTER_ANSWER),
        ]
        .into_iter()
        .find(|(how, _)| ended(since, *how))
        .map(|(_, text)| text);
    }
    if since
        .iter()
        .filter(|step| matches!(step, Step::Correction { .. }))
        .count()
        > MAX_RETRIES
    {
        return give_up(
            steps,
            Status::Failed,
            "gave no usable reply in three tries. Try again, or try another model",
        );
    } else if steps.iter().filter(is_model_call).count() >= max_turns {
        return Move::End(out_of(
            steps,
            &format!("used all its {}", text::plural(max_turns, "turn")),
        ));
    }
    match nudge {
        Some(text) if !since.iter().any(|step| matches!(step, Step::Nudge { .. })) => {
            Move::Nudge(text)
        }
        _ => Move::Ask,
    }
}

/// The model will not answer. A subagent's answer is the next best thing.
fn give_up(steps: &[Step], status: Status, why: &str) -> Move {
    match last_ended(steps, CallOutcome::Answered) {
        Some(call) => Move::Relay(call.to_owned()),
        None if status == Status::Partial => Move::End(out_of(steps, why)),
        None => Move::End(Outcome::new(status, format!("The model {why}."))),
    }
}

/// The outcome of a run that must stop before it has answered: what it has found so far, marked as such.
pub fn out_of(steps: &[Step], why: &str) -> Outcome {
    let mut findings: Vec<&str> = Vec::new();
    for found in steps.iter().filter_map(finding) {
        if !found.is_empty() && !findings.contains(&found) {
            findings.push(found);
        }
    }
    let last_call =
        last_ended(steps, CallOutcome::Worked).or_else(|| last_ended(steps, CallOutcome::Failed));
    let findings = match last_call.and_then(|call| result(steps, call)) {
        Some((text, _)) if findings.is_empty() && !text.starts_with(PARTIAL) => {
            format!("Its last result: {}", text::clip(text, 500))
        }
        _ => findings.join("\n\n"),
    };
    Outcome::new(
        Status::Partial,
        format!("{PARTIAL}the agent {why} before it finished.]\n{findings}").trim_end(),
    )
}

fn finding(step: &Step) -> Option<&str> {
    match step {
        Step::Reply { text, .. }
        | Step::Finished {
            text,
            end: CallOutcome::Answered,
            ..
        } => Some(text),
        // A subagent that stopped early too passes on its findings without a second mark.
        Step::Finished { text, .. } => Some(text.strip_prefix(PARTIAL)?.split_once('\n')?.1),
        _ => None,
    }
}

pub fn result<'a>(steps: &'a [Step], id: &str) -> Option<(&'a str, CallOutcome)> {
    steps.iter().rev().find_map(|step| match step {
        Step::Finished { call, text, end } if call == id => Some((text.as_str(), *end)),
        _ => None,
    })
}

fn last_ended(steps: &[Step], how: CallOutcome) -> Option<&str> {
    steps.iter().rev().find_map(|step| match step {
        Step::Finished { call, end, .. } if *end == how => Some(call.as_str()),
        _ => None,
    })
}

fn calls(steps: &[Step]) -> impl DoubleEndedIterator<Item = &ToolCall> {
    steps.iter().flat_map(|step| {
        if let Step::Reply { calls, .. } = step {
            &calls[..]
        } else {
            &[]
        }
    })
}

/// Why a call is not worth running, if it is not.
pub fn futile(steps: &[Step], call: &ToolCall) -> Option<&'static str> {
    // Examples teach a small model to hand on the latest user turn, even when that is a nudge.
    let prompt = call.arguments["prompt"].as_str().unwrap_or_default();
    if [AFTER_ANSWER, AFTER_REPEAT].contains(&prompt.trim()) {
        return Some("Not run: those words were meant for you.");
    }
    is_stale(steps, call).then_some("Not run: this call has already given the same result twice.")
}

/// Whether this call has given the same result twice, with no file edited since that could change it.
/// A subagent words its answer anew each time, so two of its answers in a row count as the same.
fn is_stale(steps: &[Step], call: &ToolCall) -> bool {
    let with_results = calls(steps)
        .rev()
        .filter_map(|other| Some((other, result(steps, &other.id)?)));
    let finished: Vec<_> = with_results
        .filter(|(_, (_, end))| *end != CallOutcome::Repeated)
        .collect();
    let answers = finished
        .iter()
        .take_while(|(other, (_, end))| other.same_as(call) && *end == CallOutcome::Answered);
    let edits = |other: &ToolCall, end: CallOutcome| {
        [tool_names::WRITE, tool_names::EDIT].contains(&other.name.as_str())
            && end == CallOutcome::Worked
    };
    let recent = finished
        .iter()
        .take_while(|(other, (_, end))| other.same_as(call) || !edits(other, *end));
    let mut results = recent
        .filter(|(other, _)| other.same_as(call))
        .map(|(_, (text, _))| text);
    answers.count() >= 2
        || results
            .next()
            .is_some_and(|latest| results.next() == Some(latest))
}

pub fn has_approved_plan(steps: &[Step]) -> bool {
    calls(steps).any(|call| {
        call.name == tool_names::TODO_WRITE
            && steps.contains(&Step::Approved {
                call: call.id.clone(),
            })
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(id: &str, name: &str) -> ToolCall {
        ToolCall {
            id: id.into(),
            name: name.into(),
            arguments: json!({}),
        }
    }

    fn round(id: &str, name: &str, text: &str, end: CallOutcome) -> Vec<Step> {
        vec![
            Step::Reply {
                text: String::new(),
                calls: vec![call(id, name)],
                cut_off: false,
            },
            Step::Finished {
                call: id.into(),
                text: text.into(),
                end,
            },
        ]
    }

    fn after(rounds: &[Vec<Step>]) -> Vec<Step> {
        [
            vec![Step::Input {
                text: "go".into(),
                images: vec![],
            }],
            rounds.concat(),
        ]
        .concat()
    }

    #[test]
    fn only_unfinished_calls_are_taken_up_again() {
        let mut steps = after(&[round("a", "Read", "x", CallOutcome::Worked)]);
        steps[1] = Step::Reply {
            text: String::new(),
            calls: vec![call("a", "Read"), call("b", "Read")],
            cut_off: false,
        };
        assert_eq!(next(&steps, 9), Move::Call(vec![call("b", "Read")], 2));
    }

    #[test]
    fn a_repeat_is_stale_until_a_file_changes() {
        let twice = [
            round("a", "Bash", "same", CallOutcome::Failed),
            round("b", "Bash", "same", CallOutcome::Failed),
        ];
        assert!(is_stale(&after(&twice), &call("c", "Bash")));
        assert!(!is_stale(
            &after(&[
                twice.concat(),
                round("e", "Edit", "ok", CallOutcome::Worked)
            ]),
            &call("c", "Bash")
        ));
        assert!(!is_stale(
            &after(&[
                twice[0].clone(),
                round("b", "Bash", "other", CallOutcome::Worked)
            ]),
            &call("c", "Bash")
        ));
    }

    #[test]
    fn two_answers_in_a_row_are_the_same_however_they_are_worded() {
        let (first, second) = (
            round("a", "ask_x", "four", CallOutcome::Answered),
            round("b", "ask_x", "4", CallOutcome::Answered),
        );
        assert!(is_stale(
            &after(&[first.clone(), second.clone()]),
            &call("c", "ask_x")
        ));
        assert!(!is_stale(
            &after(&[
                first,
                round("f", "ask_y", "mended", CallOutcome::Answered),
                second
            ]),
            &call("c", "ask_x")
        ));
    }

    #[test]
    fn a_model_that_will_not_answer_is_nudged_and_then_bypassed() {
        let mut rounds = vec![
            round("a", "ask_x", "four", CallOutcome::Answered),
            round("b", "ask_x", "", CallOutcome::Repeated),
        ];
        assert_eq!(next(&after(&rounds), 9), Move::Nudge(AFTER_REPEAT));
        rounds.push(vec![Step::Nudge {
            text: String::new(),
        }]);
        assert_eq!(next(&after(&rounds), 9), Move::Ask);
        rounds.push(round("c", "ask_x", "", CallOutcome::Repeated));
        assert_eq!(next(&after(&rounds), 9), Move::Relay("a".into()));
    }
}
