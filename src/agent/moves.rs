//! What a run does next, as a pure function of its steps so far. Resuming after a crash needs
//! nothing more.

use crate::{
    domain::{
        run::{Outcome, Status},
        step::{self, CallOutcome, CallResult, Reply, Step},
    },
    util::text,
};

/// How often a model that slips is asked again.
pub const MAX_RETRIES: usize = 2;
/// Small models delegate again after a good result. A user turn stops that; words inside the
/// result do not.
pub const AFTER_ANSWER: &str = "If that is enough, now give me the answer in your own words.";
pub const AFTER_REPEAT: &str =
    "Do not call that tool again. Give me your answer now, from what you have.";
const CUT_OFF: &str = "[The answer was cut off here by the model's length limit.]";
const NO_USABLE_REPLY: &str =
    "The model gave no usable reply in three tries. Try again, or try another model.";

/// The next thing that a run does.
#[derive(Debug, PartialEq)]
pub enum Move {
    /// Store the task, and what comes with it.
    Begin,
    /// Get the next reply. In guided mode, code writes many of them.
    Ask,
    /// Carry out those calls of this reply that have no result yet.
    Call(Reply),
    /// Tell the model this before it is asked again.
    Nudge(&'static str),
    /// End with the answers of the subagents behind these results.
    Relay(Vec<CallResult>),
    /// End with what has been found, because the agent did this.
    StopEarly(String),
    End(Outcome),
}

/// The move that follows from a run's own steps.
pub fn next(steps: &[Step], max_turns: usize) -> Move {
    if !steps.iter().any(|step| matches!(step, Step::Input { .. })) {
        return Move::Begin;
    }
    let (earlier, latest) = split_at_last_reply(steps);
    if let Some(Step::Reply(reply)) = latest.first()
        && let Some(follow_up) = after_reply(reply, earlier, latest)
    {
        return follow_up;
    }
    if slips_in_a_row(steps) > MAX_RETRIES {
        let failure = Move::End(Outcome::new(Status::Failed, NO_USABLE_REPLY));
        return relay_last_answer(steps).unwrap_or(failure);
    }
    if turns_used(steps) >= max_turns {
        return Move::StopEarly(format!("used all its {}", text::plural(max_turns, "turn")));
    }

    let was_nudged = latest.iter().any(|step| matches!(step, Step::Nudge { .. }));
    if was_nudged || step::has_joined(latest) {
        Move::Ask
    } else if last_result(latest, CallOutcome::Repeated).is_some() {
        Move::Nudge(AFTER_REPEAT)
    } else if last_result(latest, CallOutcome::Answered).is_some() {
        Move::Nudge(AFTER_ANSWER)
    } else {
        Move::Ask
    }
}

/// What the last reply leads to, unless that is for the model to say.
fn after_reply(reply: &Reply, earlier: &[Step], latest: &[Step]) -> Option<Move> {
    if reply.calls.is_empty() {
        return Some(Move::End(outcome_of_answer(reply)));
    }
    let results = reply.calls.iter().map(|call| step::result_of(latest, call));
    let Some(results) = results.collect::<Option<Vec<_>>>() else {
        return Some(Move::Call(reply.clone()));
    };
    let ends_the_turn = [CallOutcome::Direct, CallOutcome::Unanswered];
    if reply.hands_over
        || results
            .iter()
            .any(|result| ends_the_turn.contains(&result.outcome))
    {
        let was_run = |result: &&CallResult| result.outcome != CallOutcome::Repeated;
        let is_for_people = |result: &&CallResult| {
            reply.hands_over
                || ends_the_turn.contains(&result.outcome)
                || result.outcome == CallOutcome::Answered
        };
        let relayed = results.into_iter().filter(was_run).filter(is_for_people);
        return Some(Move::Relay(relayed.cloned().collect()));
    }
    let only_repeats = results
        .iter()
        .all(|result| result.outcome == CallOutcome::Repeated);
    if only_repeats && last_result(earlier, CallOutcome::Repeated).is_some() {
        let stop = Move::StopEarly("kept repeating a call".to_owned());
        return Some(relay_last_answer(earlier).unwrap_or(stop));
    }
    None
}

fn outcome_of_answer(reply: &Reply) -> Outcome {
    if reply.cut_off {
        Outcome::new(Status::Partial, format!("{}\n\n{CUT_OFF}", reply.text))
    } else {
        Outcome::new(Status::Done, &reply.text)
    }
}

/// For a model that will not answer, a subagent's answer is the next best thing.
fn relay_last_answer(steps: &[Step]) -> Option<Move> {
    let answer = last_result(steps, CallOutcome::Answered)?;
    Some(Move::Relay(vec![answer.clone()]))
}

fn last_result(steps: &[Step], outcome: CallOutcome) -> Option<&CallResult> {
    let mut results = steps.iter().filter_map(Step::as_result);
    results.rfind(|result| result.outcome == outcome)
}

/// The steps before the last reply, and the rest. Without a reply, all are the rest.
pub fn split_at_last_reply(steps: &[Step]) -> (&[Step], &[Step]) {
    let last_reply = steps.iter().rposition(|step| step.as_reply().is_some());
    steps.split_at(last_reply.unwrap_or(0))
}

/// How many unusable replies have come since the last usable one.
pub fn slips_in_a_row(steps: &[Step]) -> usize {
    let (_, latest) = split_at_last_reply(steps);
    let is_slip = |step: &&Step| matches!(step, Step::Correction { .. });
    latest.iter().filter(is_slip).count()
}

/// How much of `max_turns` is spent.
pub fn turns_used(steps: &[Step]) -> usize {
    let is_from_model = |step: &&Step| matches!(step, Step::Reply(_) | Step::Correction { .. });
    steps.iter().filter(is_from_model).count()
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;
    use crate::domain::{effect::Effect, message::ToolCall};

    pub fn call(id: &str, name: &str) -> ToolCall {
        ToolCall {
            id: id.into(),
            name: name.into(),
            arguments: json!({}),
        }
    }

    /// A reply with one call, and its result.
    pub fn round(id: &str, name: &str, text: &str, outcome: CallOutcome) -> Vec<Step> {
        let effect = match name {
            "Edit" => Effect::Write,
            "Bash" => Effect::Shell,
            _ => Effect::Read,
        };
        let result = CallResult::plain(id, text, outcome, Some(effect));
        let reply = Reply::calling(vec![call(id, name)]);
        vec![Step::Reply(reply), Step::Finished(result)]
    }

    /// A task, and these rounds.
    pub fn after(rounds: &[Vec<Step>]) -> Vec<Step> {
        let input = Step::Input {
            heading: String::new(),
            text: "go".into(),
            images: vec![],
        };
        [vec![input], rounds.concat()].concat()
    }

    fn relayed_calls(next: Move) -> Vec<String> {
        let Move::Relay(results) = next else {
            panic!("{next:?} relays nothing");
        };
        results.into_iter().map(|result| result.call).collect()
    }

    #[test]
    fn a_reply_is_taken_up_again_until_all_its_calls_have_finished() {
        let mut steps = after(&[round("a", "Read", "x", CallOutcome::Worked)]);
        assert_eq!(next(&steps, 9), Move::Ask);
        let reply = Reply::calling(vec![call("a", "Read"), call("b", "Read")]);
        steps[1] = Step::Reply(reply.clone());
        assert_eq!(next(&steps, 9), Move::Call(reply));
    }

    #[test]
    fn a_hand_over_is_relayed_however_it_ended() {
        let mut steps = after(&[round("a", "ask_x", "no", CallOutcome::Denied)]);
        steps[1] = Step::Reply(Reply {
            hands_over: true,
            ..Reply::calling(vec![call("a", "ask_x")])
        });
        assert_eq!(relayed_calls(next(&steps, 1)), ["a"]);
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
        assert_eq!(relayed_calls(next(&after(&rounds), 9)), ["a"]);
    }
}
