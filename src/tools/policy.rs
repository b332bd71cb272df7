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
}

/// The first row that applies decides.
pub fn decide(facts: &Facts, lists: &Permissions) -> Decision {
    use Decision::{Ask, Deny, Run};
    let Facts {
        tool,
        intent: Intent { effect, subject },
        limits,
        mode,
        ..
    } = *facts;
    let (effect, owner, changes) = (
        *effect,
        facts.rank == Rank::Owner,
        effect.changes_something(),
    );
    let caught = |list: &[Pattern]| list.iter().any(|pattern| pattern.catches(tool, subject));
    let allowed = if owner {
        &lists.owners_allow
    } else {
        &lists.members_allow
    };
    let asks_by_default = match effect {
        Effect::Shell => true,
        Effect::Write | Effect::WriteGuarded | Effect::ReadOutside => !owner || facts.shared,
        Effect::Job | Effect::Remote { .. } => !owner,
        Effect::Read | Effect::Delegate | Effect::Plan | Effect::Converse => false,
    };
    let table = [
        (
            caught(&lists.deny),
            Deny("The owner's settings forbid this call."),
        ),
        (
            !owner && caught(&lists.members_deny),
            Deny("Only an owner may make this call."),
        ),
        (
            facts.planning && changes,
            Deny("Only reading is allowed until a plan made with TodoWrite is approved."),
        ),
        (
            limits.read_only && changes,
            Deny("Only reading is allowed in this task."),
        ),
        (
            facts.planning && effect == Effect::Plan,
            Ask { always: false },
        ),
        (caught(&lists.ask), Ask { always: false }),
        (effect == Effect::WriteGuarded, Ask { always: false }),
        (limits.late && changes, Ask { always: false }),
        (
            allowed.iter().any(|pattern| pattern.permits(tool, subject)),
            Run,
        ),
        (facts.granted && effect != Effect::Shell, Run),
        (owner && mode == PermissionMode::BypassPermissions, Run),
        (
            owner && mode == PermissionMode::AcceptEdits && effect == Effect::Write,
            Run,
        ),
        (
            asks_by_default,
            Ask {
                always: effect != Effect::Shell,
            },
        ),
    ];
    match table
        .into_iter()
        .find(|(applies, _)| *applies)
        .map_or(Run, |(_, decision)| decision)
    {
        Ask { .. } if limits.dont_ask => {
            Deny("This call needs approval, and nobody can be asked in this task.")
        }
        decision => decision,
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
        let modes = [
            ("bypass", PermissionMode::BypassPermissions),
            ("acceptEdits", PermissionMode::AcceptEdits),
        ];
        let facts = Facts {
            tool: "Tool",
            intent: &Intent::new(effect, ""),
            rank: if has("owner") {
                Rank::Owner
            } else {
                Rank::Member
            },
            limits: Limits {
                dont_ask: has("dontAsk"),
                read_only: has("readOnly"),
                late: has("late"),
                ..Limits::default()
            },
            mode: modes
                .into_iter()
                .find(|(word, _)| has(word))
                .map_or(PermissionMode::Default, |(_, mode)| mode),
            planning: has("planning"),
            shared: has("shared"),
            granted: has("granted"),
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
            member dontAsk                         | run  deny run  run  deny deny deny deny deny";
        for (situation, wanted) in table.lines().filter_map(|row| row.split_once('|')) {
            let found = effects.map(|effect| judge(effect, situation));
            assert_eq!(
                found[..],
                wanted.split_whitespace().collect::<Vec<_>>(),
                "{situation}"
            );
        }
    }
}
