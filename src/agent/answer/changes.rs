//! What a run and its subagents really did, and how code tells the person so.

use itertools::Itertools;

use crate::{
    agent::calls::{gate, unseen_ids},
    domain::{
        effect::Effect,
        message::ToolCall,
        step::{self, CallOutcome, CallResult, Step},
        tool_names,
    },
    util::text::{self, terms},
};

const MAX_REASON_CHARACTERS: usize = 300;

/// The changes that were made, and the calls that came to nothing, in order.
pub struct Changes<'a>(pub Vec<Deed<'a>>);

/// A change that was made, or a call that failed, was denied or was dropped and not made good.
pub struct Deed<'a> {
    call: &'a ToolCall,
    /// None if the run ended first.
    result: Option<&'a CallResult>,
    /// It got past the gate.
    was_started: bool,
}

impl<'a> Changes<'a> {
    pub fn in_steps(steps: &'a [Step]) -> Self {
        let is_started = |call: &ToolCall| {
            steps
                .iter()
                .any(|step| matches!(step, Step::Started { call: id } if *id == call.id))
        };
        let deed = |call| Deed {
            call,
            result: step::result_of(steps, call),
            was_started: is_started(call),
        };
        let mut counted = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            for deed in step
                .as_reply()
                .into_iter()
                .flat_map(|reply| &reply.calls)
                .map(deed)
            {
                let is_made_good = || deed.is_made_good(&steps[position + 1..]);
                if deed.made_a_change() || deed.came_to_nothing() && !is_made_good() {
                    counted.push(deed);
                }
            }
        }
        Self(counted)
    }

    pub fn has_changed_something(&self) -> bool {
        self.0.iter().any(Deed::made_a_change)
    }

    /// Whether a change was tried in vain.
    pub fn has_failures(&self) -> bool {
        self.0
            .iter()
            .any(|deed| !deed.made_a_change() && deed.could_change())
    }

    /// A sentence for each call that came to nothing, unless the answer gives its reason.
    pub fn untold_failures(&self, answer: &str) -> Vec<String> {
        let said = terms::of_text(answer);
        let is_told = |deed: &Deed| {
            let reason = terms::of_subject(&deed.reason());
            !reason.is_empty() && reason.iter().all(|stem| said.contains(stem))
        };
        let failures = self
            .0
            .iter()
            .filter(|deed| !deed.made_a_change() && !is_told(deed));
        failures.map(Deed::sentence).collect()
    }

    /// A sentence for each.
    pub fn account(&self) -> String {
        self.0.iter().map(Deed::sentence).join("\n")
    }
}

impl Deed<'_> {
    /// A delegation that has merely worked has started a background run, which is a deed too.
    pub fn made_a_change(&self) -> bool {
        self.outcome() == Some(CallOutcome::Worked) && self.could_change()
    }

    /// The stems of its tool's name, and those of what it was about.
    pub fn stems(&self) -> (Vec<String>, Vec<String>) {
        let tool = terms::words_of_name(tool_names::without_server(&self.call.name)).join(" ");
        let values = self
            .call
            .arguments
            .as_object()
            .into_iter()
            .flat_map(|it| it.values());
        let label = self
            .wording()
            .and_then(|it| it.split_once('“'))
            .map(|(_, label)| label);
        let about = format!("{} {}", values.format(" "), label.unwrap_or_default());
        (terms::of_text(&tool), terms::of_subject(&about))
    }

    /// For the person.
    pub fn sentence(&self) -> String {
        let tool = text::label(tool_names::without_server(&self.call.name));
        let confirmation = self.result.and_then(|result| result.confirmation.as_ref());
        match (self.made_a_change(), confirmation, self.wording()) {
            (true, Some(confirmation), _) => confirmation.clone(),
            (true, None, Some(wording)) => format!("Done: {wording}."),
            (true, None, None) => match self.result {
                Some(result) if self.effect().is_some_and(Effect::writes_a_file) => {
                    result.text.clone()
                }
                _ => format!("Done: `{tool}`."),
            },
            (false, _, Some(wording)) if self.is_in_doubt() => {
                format!("I tried to {wording}. {}", self.reason())
            }
            (false, _, Some(wording)) => format!("I could not {wording}. {}", self.reason()),
            (false, _, None) if self.was_started => format!("`{tool}` failed. {}", self.reason()),
            (false, _, None) => format!("`{tool}` did not run. {}", self.reason()),
        }
    }

    fn is_in_doubt(&self) -> bool {
        self.result
            .is_some_and(|result| result.text.contains(gate::INTERRUPTED))
    }

    fn wording(&self) -> Option<&str> {
        self.result?.wording.as_deref()
    }

    fn outcome(&self) -> Option<CallOutcome> {
        self.result.map(|result| result.outcome)
    }

    fn effect(&self) -> Option<Effect> {
        self.result?.effect
    }

    fn could_change(&self) -> bool {
        let is_deed = |effect: Effect| effect.changes_something() || effect == Effect::Delegate;
        self.effect().is_none_or(is_deed)
    }

    /// A file that is not there, or a page that does not load, is part of looking around.
    fn came_to_nothing(&self) -> bool {
        let is_remote = matches!(self.effect(), Some(Effect::Remote { .. }));
        match self.outcome() {
            None => self.was_started && !self.call.arguments["prompt"].is_string(),
            Some(CallOutcome::Denied) => true,
            Some(CallOutcome::Failed) => self.could_change() || is_remote,
            Some(_) => false,
        }
    }

    /// Whether a later reply had the same work done. That the lamp went off says nothing of the
    /// oven, so a change that reached its server must be made again as it was.
    fn is_made_good(&self, later_steps: &[Step]) -> bool {
        let call = self.call;
        let is_read_anew = later_steps
            .iter()
            .any(|it| matches!(it, Step::Reading { .. }));
        let server = call.name.split("__").nth(1);
        let is_same_work = |other: &ToolCall| match self.effect() {
            // Guided mode has taken the whole task over from a guess, and tells its own failures.
            Some(Effect::Remote { .. })
                if is_read_anew && self.result.is_some_and(|it| it.sent.is_some()) =>
            {
                other.name.split("__").nth(1) == server
            }
            None if self.result.is_some_and(|result| result.wording.is_none()) => true,
            Some(Effect::Remote { read_only: false } | Effect::Shell) if self.was_started => {
                other.same_as(call)
            }
            Some(Effect::Remote { read_only: true }) => other.name.starts_with("mcp__"),
            _ if self.outcome() == Some(CallOutcome::Denied) => other.same_as(call),
            _ => other.name == call.name && other.arguments["path"] == call.arguments["path"],
        };
        step::finished_calls(later_steps).any(|(other, result)| {
            !result.outcome.is_failure()
                && result.outcome != CallOutcome::Repeated
                && is_same_work(other)
        })
    }

    /// Without what was meant for the model.
    fn reason(&self) -> String {
        let Some(result) = self.result else {
            return "It was stopped before it finished.".to_owned();
        };
        if result.effect.is_none() {
            return "The call was malformed.".to_owned();
        }
        if result.text.ends_with(unseen_ids::LOOK_IT_UP) {
            return "I did not find which one is meant.".to_owned();
        }
        let text = result.text.strip_prefix("Error: ").unwrap_or(&result.text);
        let telling_line = match result.effect {
            Some(Effect::Remote { .. }) => text.lines().next(),
            _ => Some(text),
        };
        let reason = text::one_line(telling_line.unwrap_or_default());
        text::as_sentence(&text::clip(&reason, MAX_REASON_CHARACTERS))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::moves::tests::{after, round};

    fn told(rounds: &[(&str, &str, CallOutcome)]) -> String {
        let rounds = rounds
            .iter()
            .enumerate()
            .map(|(n, (tool, target, outcome))| {
                let id = n.to_string();
                let mut steps = round(&id, tool, "why", *outcome);
                if let Step::Reply(reply) = &mut steps[0] {
                    reply.calls[0].arguments = json!({"path": target});
                }
                steps.insert(1, Step::Started { call: id });
                steps
            });
        Changes::in_steps(&after(&rounds.collect::<Vec<_>>())).account()
    }

    #[test]
    fn only_the_same_work_makes_a_failure_good() {
        use CallOutcome::{Failed, Worked};
        assert_eq!(told(&[("Edit", "a", Failed), ("Edit", "a", Worked)]), "why");
        assert_eq!(told(&[("Read", "a", Failed), ("Read", "b", Worked)]), "");
        assert_eq!(
            told(&[("Edit", "a", Failed), ("Edit", "b", Worked)]),
            "`Edit` failed. Why.\nwhy"
        );
    }
}
