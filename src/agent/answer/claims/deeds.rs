//! What a run and its subagents really did, and how code tells the person so.

use itertools::Itertools;

use crate::{
    agent::agent_run::AgentRun,
    domain::{
        effect::Effect,
        message::ToolCall,
        step::{self, CallOutcome, CallResult, Step},
        tool_names,
    },
    model::Abilities,
    store::StoreError,
    util::text,
};

const NOTHING_RAN: &str = "I have not done that: no tool ran that could have. If I have one for \
    it, please ask again in other words.";
const MAX_REASON_CHARACTERS: usize = 300;

/// The changes that were made or tried for one task.
#[derive(Default)]
pub struct Deeds {
    /// A sentence for each change that was made.
    changes: Vec<String>,
    /// A sentence for each change that failed or was denied, and was not made good later.
    failures: Vec<String>,
}

impl Deeds {
    /// Reads the journals of the run and of all below it.
    pub async fn of(agent_run: &AgentRun) -> Result<Self, StoreError> {
        let run = agent_run.run.id;
        let read = agent_run
            .store()
            .read(move |db| db.steps_from_run_down(run));
        Ok(Self::in_steps(&read.await?))
    }

    fn in_steps(steps: &[Step]) -> Self {
        let mut deeds = Self::default();
        for (position, step) in steps.iter().enumerate() {
            let Step::Reply(reply) = step else { continue };
            let later_steps = &steps[position + 1..];
            for call in &reply.calls {
                match step::result_of(later_steps, call) {
                    Some(result) if made_a_change(result) => {
                        deeds.changes.push(change(call, result));
                    }
                    Some(result)
                        if result.outcome.is_failure()
                            && could_change(result)
                            && !is_made_good(call, result, later_steps) =>
                    {
                        deeds.failures.push(Self::failure(call, result));
                    }
                    _ => {}
                }
            }
        }
        deeds
    }

    /// A sentence for the person about a call that failed or was denied.
    pub fn failure(call: &ToolCall, result: &CallResult) -> String {
        let tool = tool_label(call);
        let reason = text::clip(&text::one_line(&result.text), MAX_REASON_CHARACTERS);
        match result.outcome {
            CallOutcome::Denied => format!("`{tool}` did not run. {reason}"),
            _ => format!("`{tool}` failed. {reason}"),
        }
    }

    /// Whether something was changed, and nothing went wrong.
    pub fn bear_out_claims(&self) -> bool {
        self.has_changed_something() && !self.has_failures()
    }

    pub fn tried_no_change(&self) -> bool {
        !self.has_changed_something() && !self.has_failures()
    }

    /// Whether an answer that claims too much may stand, with the failures after it. A small model
    /// reports the failed part as done too.
    pub fn leave_room_for_answer(&self, model: &Abilities) -> bool {
        self.has_changed_something() && !model.is_small()
    }

    /// The whole answer for a task that did not work, or not all of it.
    pub fn what_went_wrong(&self) -> String {
        if !self.has_failures() {
            return NOTHING_RAN.to_owned();
        }
        let opening = if self.has_changed_something() {
            "Only part of that worked."
        } else {
            "I could not do that."
        };
        let sentences = self
            .changes
            .iter()
            .chain(&self.failures)
            .unique()
            .join("\n");
        format!("{opening}\n{sentences}")
    }

    /// The answer, and after it what went wrong.
    pub fn with_failures(&self, answer: &str) -> String {
        let failures = self.failures.iter().unique().join("\n");
        format!("{answer}\n\nBut not all of that worked:\n{failures}")
    }

    /// Whether a change was tried in vain.
    pub fn has_failures(&self) -> bool {
        !self.failures.is_empty()
    }

    pub fn has_changed_something(&self) -> bool {
        !self.changes.is_empty()
    }
}

/// A sentence for the person about a call that made a change.
fn change(call: &ToolCall, result: &CallResult) -> String {
    if let Some(confirmation) = &result.confirmation {
        return confirmation.clone();
    }
    let tool = tool_label(call);
    match text::label(&call.arguments.to_string()).as_str() {
        "{}" => format!("`{tool}` worked."),
        arguments => format!("`{tool}` worked: `{arguments}`"),
    }
}

fn tool_label(call: &ToolCall) -> String {
    text::label(tool_names::without_server(&call.name))
}

/// A delegation that has merely worked has started a background run, which is a deed too.
fn made_a_change(result: &CallResult) -> bool {
    result.outcome == CallOutcome::Worked && could_change(result)
}

fn could_change(result: &CallResult) -> bool {
    let is_deed = |effect: Effect| effect.changes_something() || effect == Effect::Delegate;
    result.effect.is_none_or(is_deed)
}

/// A later reply has had the tool work, on the same file. After a malformed call, any tool will do.
fn is_made_good(call: &ToolCall, failure: &CallResult, later_steps: &[Step]) -> bool {
    step::finished_calls(later_steps).any(|(other, result)| {
        let is_same_work =
            other.name == call.name && other.arguments["path"] == call.arguments["path"];
        !result.outcome.is_failure()
            && result.outcome != CallOutcome::Repeated
            && (is_same_work || failure.effect.is_none())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agent::moves::tests::{after, round};

    fn told(rounds: &[(&str, CallOutcome)]) -> Option<String> {
        let rounds = rounds.iter().enumerate();
        let rounds =
            rounds.map(|(n, (tool, outcome))| round(&n.to_string(), tool, "Why.", *outcome));
        let deeds = Deeds::in_steps(&after(&rounds.collect::<Vec<_>>()));
        if deeds.bear_out_claims() {
            return None;
        }
        Some(deeds.what_went_wrong())
    }

    #[test]
    fn only_a_change_that_worked_bears_out_a_claim() {
        use CallOutcome::{Denied, Failed, Worked};
        assert_eq!(told(&[("Edit", Worked)]), None);
        assert_eq!(told(&[("Edit", Failed), ("Edit", Worked)]), None);
        assert_eq!(told(&[("Read", Failed), ("Edit", Worked)]), None);
        assert_eq!(told(&[("Read", Worked)]).unwrap(), NOTHING_RAN);
        assert_eq!(
            told(&[("Bash", Denied)]).unwrap(),
            "I could not do that.\n`Bash` did not run. Why."
        );
        assert_eq!(
            told(&[("Edit", Failed), ("Bash", Worked)]).unwrap(),
            "Only part of that worked.\n`Bash` worked.\n`Edit` failed. Why."
        );
    }
}
