//! When to stop: calls that would bring nothing new, and rounds that have brought nothing.

use crate::{
    agent::moves::{self, AFTER_ANSWER, AFTER_REPEAT},
    domain::{
        effect::Effect,
        message::ToolCall,
        step::{self, CallOutcome, CallResult, Step},
    },
};

/// Why the gate should not run a call, if it should not.
pub fn futile(steps: &[Step], call: &ToolCall) -> Option<&'static str> {
    // A small model may hand on the latest user turn, even when that is a nudge.
    let prompt = call.arguments["prompt"].as_str().unwrap_or_default();
    if [AFTER_ANSWER, AFTER_REPEAT].contains(&prompt.trim()) {
        Some("Not run: those words were meant for you.")
    } else if is_stale(steps, call) {
        Some("Not run: this call has already given the same result twice.")
    } else {
        None
    }
}

/// Whether this call has given the same result twice, with no file edited since that could change
/// it. A subagent words its answer anew each time, so two of its answers in a row count as the
/// same.
fn is_stale(steps: &[Step], call: &ToolCall) -> bool {
    let newest_first: Vec<_> = step::finished_calls(steps)
        .rev()
        .filter(|(_, result)| result.outcome != CallOutcome::Repeated)
        .collect();
    let answers = newest_first.iter().take_while(|(other, result)| {
        other.same_as(call) && result.outcome == CallOutcome::Answered
    });
    if answers.count() >= 2 {
        return true;
    }
    let texts: Vec<&str> = newest_first
        .iter()
        .take_while(|(other, result)| other.same_as(call) || !did(result, Effect::writes_a_file))
        .filter(|(other, _)| other.same_as(call))
        .map(|(_, result)| result.text.as_str())
        .collect();
    matches!(texts[..], [latest, before, ..] if latest == before)
}

/// Whether the call has been made. A read or a command is new again after a change.
pub fn was_made(steps: &[Step], call: &ToolCall) -> bool {
    let mut changed_since = false;
    for (other, result) in step::finished_calls(steps).rev() {
        let changed = did(result, Effect::changes_something);
        if other.same_as(call) {
            return !changed_since || changed && result.effect != Some(Effect::Shell);
        }
        changed_since |= changed;
    }
    false
}

/// Whether an earlier part of the message has made the call for this one. After its first round, a
/// part's worker is asked what is missing, and sees all that the person has said.
pub fn was_made_ahead(steps: &[Step], call: &ToolCall) -> bool {
    let parts = steps.split(|step| matches!(step, Step::PartDone { .. }));
    let later_rounds = parts.flat_map(|part| part.iter().filter_map(Step::as_reply).skip(1));
    let mut calls = later_rounds.flat_map(|reply| &reply.calls);
    calls.any(|other| other.same_as(call)) && was_made(steps, call)
}

/// Whether the call would only read again, from its start, what came with the task.
pub fn was_prefetched(steps: &[Step], call: &ToolCall) -> bool {
    let arguments = &call.arguments;
    let target = arguments["path"].as_str().or(arguments["url"].as_str());
    let is_first_round = !step::has_calls(steps);
    let reads_on = arguments["offset"].as_u64().is_some_and(|line| line > 1);
    let mut read = step::read_sources(steps);
    is_first_round
        && !reads_on
        && read.any(|source| source.tool == call.name && Some(source.name.as_str()) == target)
}

/// Whether the last round of calls brought anything new, and left anything open.
pub fn last_round_left_work(steps: &[Step]) -> bool {
    let (earlier, latest) = moves::split_at_last_reply(steps);
    // One round may mend a failure. After two without success, a small model only flails.
    let is_new = |result: &CallResult| {
        let both_failed =
            |old: &CallResult| old.outcome.is_failure() && result.outcome.is_failure();
        !earlier
            .iter()
            .filter_map(Step::as_result)
            .any(|old| old.text == result.text || both_failed(old))
    };
    let results = || latest.iter().filter_map(Step::as_result);
    results().any(is_new)
        && results().all(|result| result.outcome != CallOutcome::Denied)
        && results().any(|result| result.confirmation.is_none())
}

fn did(result: &CallResult, is_such: fn(Effect) -> bool) -> bool {
    result.outcome == CallOutcome::Worked && result.effect.is_some_and(is_such)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::moves::tests::{after, call, round};

    #[test]
    fn a_repeat_is_stale_until_a_file_changes() {
        let first = round("a", "Bash", "same", CallOutcome::Failed);
        let same = round("b", "Bash", "same", CallOutcome::Failed);
        let other = round("b", "Bash", "other", CallOutcome::Worked);
        let edit = round("e", "Edit", "ok", CallOutcome::Worked);
        let again = call("c", "Bash");
        assert!(is_stale(&after(&[first.clone(), same.clone()]), &again));
        assert!(!is_stale(&after(&[first.clone(), same, edit]), &again));
        assert!(!is_stale(&after(&[first, other]), &again));
    }

    #[test]
    fn two_answers_in_a_row_are_the_same_however_they_are_worded() {
        let first = round("a", "ask_x", "four", CallOutcome::Answered);
        let second = round("b", "ask_x", "4", CallOutcome::Answered);
        let between = round("f", "ask_y", "mended", CallOutcome::Answered);
        let again = call("c", "ask_x");
        assert!(is_stale(&after(&[first.clone(), second.clone()]), &again));
        assert!(!is_stale(&after(&[first, between, second]), &again));
    }
}
