//! The one place that decides whether a call runs.

use super::Intent;
use crate::{
    config::{PermissionMode, Permissions},
    domain::{
        effect::Effect,
        identity::{Limits, Rank},
        tool_pattern::Pattern,
    },
};

/// Why a call is denied that a rule denies to everyone.
pub const FORBIDDEN: &str = "The owner's settings forbid this call.";

/// What is to become of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Run,
    /// `always` says whether a lasting grant would spare the next question.
    Ask {
        always: bool,
    },
    /// With the reason, for the model.
    Deny(&'static str),
}

/// Everything about a call and its situation that the decision depends on.
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub struct Facts<'a> {
    pub tool: &'a str,
    pub intent: &'a Intent,
    /// The requester's, however deep the subagent.
    pub rank: Rank,
    pub limits: Limits,
    pub mode: PermissionMode,
    /// In plan mode, and no plan is approved yet.
    pub planning: bool,
    /// Someone who is not an owner has words in the conversation.
    pub shared: bool,
    /// An owner pressed "Always" for this person and tool.
    pub granted: bool,
    /// The model insists on an id that nobody has seen.
    pub is_guess: bool,
}

impl Facts<'_> {
    fn is_owner(&self) -> bool {
        self.rank == Rank::Owner
    }

    fn is_caught_by(&self, rule: &Pattern) -> bool {
        rule.catches(self.tool, &self.intent.target)
    }

    fn is_permitted_by(&self, list: &[Pattern]) -> bool {
        list.iter()
            .any(|pattern| pattern.permits(self.tool, &self.intent.target))
    }

    /// A grant is for a whole tool, which for the shell would be everything.
    fn can_be_granted(&self) -> bool {
        self.intent.effect != Effect::Shell
    }
}

/// The first rule that applies decides.
pub fn decide(facts: &Facts, lists: &Permissions) -> Decision {
    if let Some(reason) = reason_to_deny(facts, lists) {
        return Decision::Deny(reason);
    }
    if must_ask_each_time(facts, lists) {
        return ask(facts, false);
    }
    if is_allowed(facts, lists) || !asks_by_default(facts) {
        return Decision::Run;
    }
    ask(facts, facts.can_be_granted())
}

/// Why the rules that apply deny someone of this rank, if they do.
pub fn denial(
    lists: &Permissions,
    rank: Rank,
    applies: impl Fn(&Pattern) -> bool,
) -> Option<&'static str> {
    if lists.deny.iter().any(&applies) {
        Some(FORBIDDEN)
    } else if rank != Rank::Owner && lists.members_deny.iter().any(&applies) {
        Some("Only an owner may make this call.")
    } else {
        None
    }
}

/// Whether a rule that applies wants an owner asked.
pub fn asks(lists: &Permissions, applies: impl Fn(&Pattern) -> bool) -> bool {
    lists.ask.iter().any(applies)
}

/// Whether a rule that applies denies or asks, for where nobody can be asked.
pub fn closes(lists: &Permissions, rank: Rank, applies: impl Fn(&Pattern) -> bool) -> bool {
    denial(lists, rank, &applies).is_some() || asks(lists, &applies)
}

fn reason_to_deny(facts: &Facts, lists: &Permissions) -> Option<&'static str> {
    let changes_something = facts.intent.effect.changes_something();
    if let Some(why) = denial(lists, facts.rank, |rule| facts.is_caught_by(rule)) {
        Some(why)
    } else if facts.planning && changes_something {
        Some("Only reading is allowed until a plan made with TodoWrite is approved.")
    } else if facts.limits.read_only && changes_something {
        Some("Only reading is allowed in this task.")
    } else {
        None
    }
}

/// No list, grant or mode spares these questions.
fn must_ask_each_time(facts: &Facts, lists: &Permissions) -> bool {
    let effect = facts.intent.effect;
    let proposes_plan = facts.planning && effect == Effect::Plan;
    let is_late_change = facts.limits.late && effect.changes_something();
    proposes_plan
        || is_late_change
        || facts.is_guess
        || effect == Effect::WriteGuarded
        || asks(lists, |rule| facts.is_caught_by(rule))
}

/// Whether a list, a grant or the agent's mode lets the call run unasked.
fn is_allowed(facts: &Facts, lists: &Permissions) -> bool {
    let allow_list = if facts.is_owner() {
        &lists.owners_allow
    } else {
        &lists.members_allow
    };
    let is_granted = facts.granted && facts.can_be_granted();
    let mode_allows = match facts.mode {
        PermissionMode::BypassPermissions => true,
        PermissionMode::AcceptEdits => facts.intent.effect == Effect::Write,
        _ => false,
    };
    facts.is_permitted_by(allow_list) || is_granted || (facts.is_owner() && mode_allows)
}

fn asks_by_default(facts: &Facts) -> bool {
    match facts.intent.effect {
        Effect::Shell => true,
        Effect::Write | Effect::WriteGuarded | Effect::ReadOutside => {
            !facts.is_owner() || facts.shared
        }
        Effect::Job => !facts.is_owner(),
        Effect::Remote { .. } => {
            facts.intent.removes || !facts.is_owner() && !facts.intent.is_open_to_members
        }
        Effect::Read | Effect::Delegate | Effect::Ask | Effect::Plan | Effect::Converse => false,
    }
}

fn ask(facts: &Facts, always: bool) -> Decision {
    if facts.limits.dont_ask {
        Decision::Deny("This call needs approval, and nobody can be asked in this task.")
    } else {
        Decision::Ask { always }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Judges a call in a situation described by words.
    fn judge(effect: Effect, situation: &str) -> &'static str {
        let has = |word: &str| situation.split(' ').any(|given| given == word);
        let list = |word: &str| {
            if has(word) {
                Pattern::parse("T*")
            } else {
                vec![]
            }
        };
        let lists = Permissions {
            deny: list("deny"),
            ask: list("ask"),
            owners_allow: list("owners.allow"),
            members_allow: list("members.allow"),
            members_deny: list("members.deny"),
        };
        let rank = if has("owner") {
            Rank::Owner
        } else {
            Rank::Member
        };
        let mode = if has("bypass") {
            PermissionMode::BypassPermissions
        } else if has("acceptEdits") {
            PermissionMode::AcceptEdits
        } else {
            PermissionMode::Default
        };
        let facts = Facts {
            tool: "Tool",
            intent: &Intent {
                removes: has("removes"),
                is_open_to_members: has("open"),
                ..Intent::new(effect, "")
            },
            rank,
            limits: Limits {
                dont_ask: has("dontAsk"),
                read_only: has("readOnly"),
                late: has("late"),
                ..Limits::default()
            },
            mode,
            planning: has("planning"),
            shared: has("shared"),
            granted: has("granted"),
            is_guess: has("guess"),
        };
        match decide(&facts, &lists) {
            Decision::Run => "run",
            Decision::Ask { always: true } => "ask",
            Decision::Ask { always: false } => "once",
            Decision::Deny(_) => "deny",
        }
    }

    #[test]
    fn the_decision_table() {
        use Effect::*;
        let effects = [
            Read,
            ReadOutside,
            Plan,
            Converse,
            Job,
            Write,
            WriteGuarded,
            Shell,
            Remote { read_only: false },
        ];
        // Columns are the effects above. "once" asks without offering Always.
        let table = "\
            owner                                  | run  run  run  run  run  run  once once run
            member                                 | run  ask  run  run  ask  ask  once once ask
            owner shared                           | run  ask  run  run  run  ask  once once run
            owner shared acceptEdits               | run  ask  run  run  run  run  once once run
            owner shared bypass                    | run  run  run  run  run  run  once run  run
            member bypass                          | run  ask  run  run  ask  ask  once once ask
            member granted                         | run  run  run  run  run  run  once once run
            member members.allow                   | run  run  run  run  run  run  once run  run
            member owners.allow                    | run  ask  run  run  ask  ask  once once ask
            owner members.deny                     | run  run  run  run  run  run  once once run
            member members.allow members.deny      | deny deny deny deny deny deny deny deny deny
            owner owners.allow granted bypass ask  | once once once once once once once once once
            owner bypass ask deny                  | deny deny deny deny deny deny deny deny deny
            owner late bypass                      | run  run  run  once once once once once once
            owner planning                         | run  run  once deny deny deny deny deny deny
            owner readOnly bypass                  | run  run  run  deny deny deny deny deny deny
            owner removes                          | run  run  run  run  run  run  once once ask
            owner removes owners.allow             | run  run  run  run  run  run  once run  run
            member open                            | run  ask  run  run  ask  ask  once once run
            member open removes                    | run  ask  run  run  ask  ask  once once ask
            owner guess bypass                     | once once once once once once once once once
            member dontAsk                         | run  deny run  run  deny deny deny deny deny";
        for (situation, wanted) in table.lines().filter_map(|row| row.split_once('|')) {
            let found = effects.map(|effect| judge(effect, situation));
            let wanted: Vec<&str> = wanted.split_whitespace().collect();
            assert_eq!(found[..], wanted, "{situation}");
        }
    }
}
