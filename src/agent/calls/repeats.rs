//! Calls that would bring nothing new.

use crate::{
    agent::moves::{AFTER_ANSWER, AFTER_REPEAT},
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
