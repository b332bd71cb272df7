//! What owners have taught the orchestrator about who handles what.

use itertools::Itertools;

use crate::{
    agent::{
        agent_run::AgentRun, journal::Journal, prompt::render::History, team::toolset::Toolset,
    },
    config::ORCHESTRATOR,
    domain::{lesson::Lesson, step::Step},
    store::StoreError,
};

/// So many of the newest are shown for any message, since other words may mean the same.
const MAX_STANDING: usize = 6;

/// The lessons that hold in a run's place, newest first.
#[derive(Default)]
pub struct Lessons(Vec<Lesson>);

impl Lessons {
    /// Without those for subagents that are gone.
    pub async fn of(agent_run: &AgentRun, toolset: &Toolset) -> Result<Self, StoreError> {
        if agent_run.agent().name != ORCHESTRATOR || toolset.delegates().is_empty() {
            return Ok(Self::default());
        }
        let place = agent_run.request().place;
        let mut lessons = agent_run
            .store()
            .read(move |db| db.taught_for(&place))
            .await?;
        let is_there = |name: &String| toolset.delegates().iter().any(|it| it.name == *name);
        lessons.retain(|lesson| lesson.agent.as_ref().is_none_or(is_there));
        Ok(Self(lessons))
    }

    /// The one that was taught for these very words.
    pub fn for_exactly(&self, message: &str) -> Option<&Lesson> {
        self.0.iter().find(|lesson| lesson.is_for(message))
    }

    /// The newest few, and then the one that is most like the message, if any is.
    pub fn for_message(&self, message: &str) -> Vec<&Lesson> {
        let alike = self.0.iter().filter(|lesson| lesson.likeness(message) > 0);
        let likest = alike.rev().max_by_key(|lesson| lesson.likeness(message));
        let standing = self.0.iter().take(MAX_STANDING).rev();
        standing.chain(likest).collect()
    }

    /// What a native model is told before the message, unless its history has it already.
    pub fn news(&self, message: &str, journal: &Journal) -> Option<String> {
        let entries = journal.entries();
        let history = History::of(&entries);
        let is_told = |line: &String| {
            let mut steps = history.entries.iter().map(|entry| &entry.step);
            steps.any(|step| matches!(step, Step::Shortlist { text } if text.contains(line)))
        };
        let line = |lesson: &Lesson| match &lesson.agent {
            Some(agent) => format!("- {:?}: the helper {agent}", lesson.words),
            None => format!("- {:?}: you, with no helper", lesson.words),
        };
        let lines = self.for_message(message).into_iter().map(line).unique();
        let lines = lines.filter(|line| !is_told(line)).join("\n");
        (!lines.is_empty()).then(|| format!("[Who is to handle messages like these]\n{lines}"))
    }
}
