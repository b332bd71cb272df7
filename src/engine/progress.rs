//! What each running turn looks like right now, kept up to date from events.

use std::{collections::BTreeMap, time::Instant};

use parking_lot::Mutex;

use crate::{
    domain::{
        event::{Event, EventKind},
        identity::Address,
        ids::{MessageId, RunId, TurnId},
        request::{Mode, Turn},
        run::Status,
    },
    util::text,
};

const MAX_LINES: usize = 20;

#[derive(Clone, Debug)]
struct Node {
    run: RunId,
    parent: Option<RunId>,
    agent: String,
    waiting: Option<String>,
    tools: Vec<String>,
    ended: Option<Status>,
}

#[derive(Clone, Debug)]
pub struct Progress {
    pub turn: TurnId,
    pub address: Address,
    pub reply_to: Option<MessageId>,
    pub background: bool,
    pub began: Instant,
    /// The answer so far.
    pub text: String,
    /// A pause or an outage holds it up.
    pub held: bool,
    /// A tool or a subagent has been involved.
    pub worked: bool,
    nodes: Vec<Node>,
    plan: Vec<String>,
}

impl Progress {
    pub fn is_waiting(&self) -> bool {
        self.nodes.iter().any(|node| node.waiting.is_some())
    }

    /// The tree of runs, and under it the plan.
    pub fn lines(&self) -> Vec<String> {
        let rows = text::tree(&self.nodes, |node| (node.run, node.parent));
        let mut lines: Vec<String> = rows
            .into_iter()
            .map(|(branch, node)| format!("{branch}{}", self.describe(node)))
            .collect();
        lines.truncate(MAX_LINES);
        lines.extend(self.plan.iter().take(MAX_LINES / 2).cloned());
        lines
    }

    fn describe(&self, node: &Node) -> String {
        let delegating = self
            .nodes
            .iter()
            .any(|other| other.parent == Some(node.run) && other.ended.is_none());
        let doing = match (&node.ended, &node.waiting) {
            (Some(status), _) => status.as_str().to_owned(),
            (None, Some(waiting)) => waiting.clone(),
            _ if !node.tools.is_empty() => text::clip(&node.tools.join(", "), 60),
            _ if delegating => return node.agent.clone(),
            _ if self.held => "on hold".to_owned(),
            _ => "thinking".to_owned(),
        };
        format!("{}: {doing}", node.agent)
    }

    fn apply(&mut self, event: &Event) {
        if let EventKind::Started { agent } = &event.kind {
            self.worked |= event.parent.is_some();
            self.nodes.push(Node {
                run: event.run,
                parent: event.parent,
                agent: agent.clone(),
                waiting: None,
                tools: vec![],
                ended: None,
            });
        }
        let Some(node) = self.nodes.iter_mut().find(|node| node.run == event.run) else {
            return;
        };
        match &event.kind {
            EventKind::Waiting(what) => (node.waiting, self.held) = (Some(what.clone()), false),
            EventKind::Held => (node.waiting, self.held) = (None, true),
            EventKind::Thinking => (node.waiting, self.held) = (None, false),
            EventKind::Text(text) => {
                node.waiting = None;
                self.text.push_str(text);
            }
            EventKind::TextDiscarded => self.text.clear(),
            EventKind::ToolStarted(tool) => {
                self.worked = true;
                node.tools.push(tool.clone());
            }
            EventKind::ToolEnded(tool) => {
                drop(
                    node.tools
                        .iter()
                        .position(|name| name == tool)
                        .map(|at| node.tools.remove(at)),
                );
            }
            EventKind::Plan(steps) => self.plan.clone_from(steps),
            EventKind::Ended(status) => (node.waiting, node.ended) = (None, Some(*status)),
            EventKind::Started { .. }
            | EventKind::CallRequested { .. }
            | EventKind::CallFinished { .. }
            | EventKind::Repaired
            | EventKind::InvalidCall
            | EventKind::FalseClaim => {}
        }
    }
}

#[derive(Default)]
pub struct ProgressBoard(Mutex<BTreeMap<TurnId, Progress>>);

impl ProgressBoard {
    /// A turn is gone from here before its answer is posted, so progress never overwrites an answer.
    pub fn at(&self, address: Address) -> Vec<Progress> {
        self.0
            .lock()
            .values()
            .filter(|progress| progress.address == address)
            .cloned()
            .collect()
    }

    pub(super) fn open(&self, turn: &Turn) {
        let progress = Progress {
            turn: turn.id,
            address: turn.request.place.address,
            reply_to: turn.request.message,
            background: turn.request.mode == Mode::Background,
            began: Instant::now(),
            text: String::new(),
            held: false,
            worked: false,
            nodes: Vec::new(),
            plan: Vec::new(),
        };
        self.0.lock().insert(turn.id, progress);
    }

    /// Returns the text that had been streamed.
    pub(super) fn close(&self, turn: TurnId) -> String {
        self.0
            .lock()
            .remove(&turn)
            .map(|progress| progress.text)
            .unwrap_or_default()
    }

    pub(super) fn apply(&self, event: &Event) {
        if let Some(progress) = self.0.lock().get_mut(&event.turn) {
            progress.apply(event);
        }
    }
}
