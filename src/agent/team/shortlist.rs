//! The few of a large team, and of many skills, that fit one message, and the tool that finds more.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::roster::{Described, Roster};
use crate::{
    config::Agent,
    documents::ShortText,
    domain::{message::ToolSpec, tool_names},
    skills::Skill,
    tools::{Call, Tool, ToolResult, spec_of},
    util::text,
};

const MAX_AGENTS: u32 = 5;
const MAX_SKILLS: u32 = 3;
const MAX_DESCRIPTION_CHARACTERS: usize = 200;

/// The subagents and skills that one agent may choose from.
pub struct Help {
    pub agents: Roster<Agent>,
    pub skills: Roster<Skill>,
}

/// Those of the unlisted ones that fit some words, the best first.
pub struct Shortlist {
    pub agents: Vec<Arc<Agent>>,
    pub skills: Vec<Arc<Skill>>,
}

impl Help {
    /// Whether there are any that the fixed prompt does not name.
    pub fn has_unlisted(&self) -> bool {
        self.agents.has_unlisted() || self.skills.has_unlisted()
    }

    pub fn shortlist(&self, words: &str) -> Shortlist {
        Shortlist {
            agents: self.agents.search(words, MAX_AGENTS),
            skills: self.skills.search(words, MAX_SKILLS),
        }
    }
}

impl Shortlist {
    /// How it is shown before a message. None if nothing fits.
    pub fn offer(&self) -> Option<String> {
        let lists = self.lists()?;
        Some(format!(
            "[These may fit the next message. Use one only if it does.]\n{lists}"
        ))
    }

    fn lists(&self) -> Option<String> {
        let agents = list("Helpers, for the Agent tool:", &self.agents);
        let skills = list("Skills, for the Skill tool:", &self.skills);
        let lists = agents.into_iter().chain(skills).join("\n");
        (!lists.is_empty()).then_some(lists)
    }
}

/// A description cut to the length that a shortlist has room for.
pub fn brief(description: &str) -> String {
    text::clip(description, MAX_DESCRIPTION_CHARACTERS)
}

fn list<T: Described>(heading: &str, found: &[Arc<T>]) -> Option<String> {
    let line = |text: ShortText| format!("- {}: {}", text.name, brief(text.description));
    let lines = found.iter().map(|it| line(it.text())).join("\n");
    (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
}

/// Searches the subagents and skills that the fixed prompt does not name.
pub struct FindHelp(pub Arc<Help>);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    /// A few words for the subject, in the language of the descriptions.
    query: String,
}

#[async_trait]
impl Tool for FindHelp {
    fn spec(&self) -> ToolSpec {
        let description = "Search the many helpers and skills that are not listed.";
        spec_of::<Arguments>(tool_names::FIND_HELP, description)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { query } = call.parse()?;
        let lists = self.0.shortlist(&query).lists();
        let nothing = || "None has those words. Try others, or do without.".to_owned();
        Ok(lists.unwrap_or_else(nothing).into())
    }
}
