//! What this process has done since it started, for monitoring.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::domain::{
    event::EventKind,
    run::{Status, Usage},
};

/// Counts that only grow.
#[derive(Default)]
pub struct Counters(Mutex<Counts>);

/// The counts at one moment.
#[derive(Clone, Default)]
pub struct Counts {
    /// By agent, and by how the turn ended.
    pub turns: BTreeMap<(String, &'static str), u64>,
    /// By agent and model.
    pub usage: BTreeMap<(String, String), Usage>,
    /// By agent and kind.
    pub slips: BTreeMap<(String, &'static str), u64>,
}

impl Counters {
    pub fn count_turn(&self, agent: &str, status: Status) {
        let key = (agent.to_owned(), status.as_str());
        *self.0.lock().turns.entry(key).or_default() += 1;
    }

    pub(in crate::agent) fn count_usage(&self, agent: &str, model: &str, usage: Usage) {
        let key = (agent.to_owned(), model.to_owned());
        let mut counts = self.0.lock();
        let sum = counts.usage.entry(key).or_default();
        *sum = *sum + usage;
    }

    /// Counts the event if it tells of a slip.
    pub(in crate::agent) fn count_slip(&self, agent: &str, event: &EventKind) {
        let kind = match event {
            EventKind::Repaired => "repaired",
            EventKind::InvalidCall => "invalid_call",
            EventKind::FalseClaim => "false_claim",
            _ => return,
        };
        let key = (agent.to_owned(), kind);
        *self.0.lock().slips.entry(key).or_default() += 1;
    }

    pub fn counts(&self) -> Counts {
        self.0.lock().clone()
    }
}
