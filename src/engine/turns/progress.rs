//! What each running turn looks like right now, kept up to date from events.

use std::{collections::BTreeMap, time::Instant};

use itertools::Itertools;
use parking_lot::Mutex;

use crate::{
    domain::{
        event::{Event, EventKind, Wait},
        identity::Address,
        ids::{MessageId, RunId, TurnId},
        request::{Mode, Turn},
        run::Status,
    },
    util::text,
};

const MAX_RUN_LINES: usize = 20;
const MAX_PLAN_LINES: usize = 10;
const MAX_TOOL_CHARACTERS: usize = 60;

/// A snapshot of one running turn.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "independent flags")]
pub struct Progress {
    pub turn: TurnId,
    pub address: Address,
    pub reply_to: Option<MessageId>,
    pub background: bool,
    /// It may end with nothing posted, so its channel must see nothing of it before then.
    pub may_stay_quiet: bool,
    pub began: Instant,
    /// The answer so far.
    pub text: String,
    /// A pause or an outage holds it up.
    pub held: bool,
    /// A tool or a subagent has been involved.
    pub worked: bool,
    runs: Vec<RunProgress>,
    plan: Vec<String>,
}

#[derive(Clone, Debug)]
struct RunProgress {
    id: RunId,
    parent: Option<RunId>,
    agent: String,
    waiting: Option<String>,
    /// The tools that are running.
    tools: Vec<String>,
    /// A running tool, and the latest that it said.
    tool_progress: Option<(String, String)>,
    ended: Option<Status>,
}

impl Progress {
    /// Whether any of its runs is waiting for something, such as its place in the queue.
    pub fn is_waiting(&self) -> bool {
        self.runs.iter().any(|run| run.waiting.is_some())
    }

    /// The tree of runs, and under it the plan.
    pub fn lines(&self) -> Vec<String> {
        let tree = text::tree(&self.runs, |run| (run.id, run.parent));
        let mut lines = Vec::new();
        for (branch, run) in tree.into_iter().take(MAX_RUN_LINES) {
            lines.push(match self.activity(run) {
                Some(activity) => format!("{branch}{}: {activity}", run.agent),
                None => format!("{branch}{}", run.agent),
            });
        }
        lines.extend(self.plan.iter().take(MAX_PLAN_LINES).cloned());
        lines
    }

    /// None for a run that is delegating, since the lines under it say more.
    fn activity(&self, run: &RunProgress) -> Option<String> {
        let is_open_child =
            |other: &RunProgress| other.parent == Some(run.id) && other.ended.is_none();
        if let Some(status) = run.ended {
            Some(status.as_str().to_owned())
        } else if let Some(waiting) = &run.waiting {
            Some(waiting.clone())
        } else if let Some((tool, text)) = &run.tool_progress {
            Some(format!("{tool} {text}"))
        } else if !run.tools.is_empty() {
            Some(text::clip(&run.tools.join(", "), MAX_TOOL_CHARACTERS))
        } else if self.runs.iter().any(is_open_child) {
            None
        } else if self.held {
            Some("on hold".to_owned())
        } else {
            Some("thinking".to_owned())
        }
    }

    fn apply(&mut self, event: &Event) {
        if let EventKind::Started { agent } = &event.kind {
            self.worked |= event.parent.is_some();
            self.runs.push(RunProgress {
                id: event.run,
                parent: event.parent,
                agent: agent.clone(),
                waiting: None,
                tools: Vec::new(),
                tool_progress: None,
                ended: None,
            });
        }
        let Some(run) = self.runs.iter_mut().find(|run| run.id == event.run) else {
            return;
        };
        match &event.kind {
            EventKind::Waiting(what) => {
                run.waiting = Some(what.clone());
                self.held = event.wait == Some(Wait::Answer);
            }
            EventKind::Held => {
                run.waiting = None;
                self.held = true;
            }
            EventKind::Thinking => {
                run.waiting = None;
                self.held = false;
            }
            EventKind::Text(text) => {
                run.waiting = None;
                self.text.push_str(text);
            }
            EventKind::TextDiscarded => self.text.clear(),
            EventKind::ToolStarted(tool) => {
                self.worked = true;
                run.tools.push(tool.clone());
            }
            EventKind::ToolProgress { tool, text } => {
                run.tool_progress = Some((tool.clone(), text.clone()));
            }
            EventKind::ToolEnded(tool) => {
                run.tool_progress.take_if(|(running, _)| running == tool);
                if let Some(index) = run.tools.iter().position(|name| name == tool) {
                    run.tools.remove(index);
                }
            }
            EventKind::Plan(steps) => self.plan.clone_from(steps),
            EventKind::Ended(status) => {
                run.waiting = None;
                run.ended = Some(*status);
            }
            EventKind::Started { .. }
            | EventKind::CallRequested { .. }
            | EventKind::CallFinished { .. }
            | EventKind::Repaired
            | EventKind::InvalidCall
            | EventKind::FalseClaim => {}
        }
    }
}

/// The progress of every turn that this process is answering.
#[derive(Default)]
pub struct ProgressBoard(Mutex<BTreeMap<TurnId, Progress>>);

impl ProgressBoard {
    /// Oldest first.
    pub fn at(&self, address: Address) -> Vec<Progress> {
        let turns = self.0.lock();
        let here = turns.values().filter(|turn| turn.address == address);
        here.cloned().collect()
    }

    /// Oldest first.
    pub(in crate::engine) fn turns(&self) -> Vec<TurnId> {
        self.0.lock().keys().copied().collect()
    }

    /// What a run is doing, in a few words. None unless it is at work in this process.
    pub(in crate::engine) fn activity(&self, turn: TurnId, run: RunId) -> Option<String> {
        let turns = self.0.lock();
        let progress = turns.get(&turn)?;
        let run = progress.runs.iter().find(|other| other.id == run)?;
        Some(progress.activity(run).unwrap_or("delegating".to_owned()))
    }

    pub(in crate::engine) fn addresses(&self) -> Vec<Address> {
        let turns = self.0.lock();
        turns.values().map(|turn| turn.address).unique().collect()
    }

    pub(in crate::engine) fn open(&self, turn: &Turn) {
        let progress = Progress {
            turn: turn.id,
            address: turn.request.place.address,
            reply_to: turn.request.message,
            background: turn.request.mode == Mode::Background,
            may_stay_quiet: turn.request.limits.scheduled,
            began: Instant::now(),
            text: String::new(),
            held: false,
            worked: false,
            runs: Vec::new(),
            plan: Vec::new(),
        };
        self.0.lock().insert(turn.id, progress);
    }

    /// Returns the text that had been streamed.
    pub(in crate::engine) fn close(&self, turn: TurnId) -> String {
        let closed = self.0.lock().remove(&turn);
        closed.map(|progress| progress.text).unwrap_or_default()
    }

    pub(in crate::engine) fn apply(&self, event: &Event) {
        if let Some(progress) = self.0.lock().get_mut(&event.turn) {
            progress.apply(event);
        }
    }
}
