//! The things that an agent's servers are known to have, as far as the requester may read them.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use itertools::Itertools;

use crate::{
    agent::{agent_run::AgentRun, calls::permission},
    config::Agent,
    domain::{thing::Thing, tool_names},
    mcp::Condition,
    store::StoreError,
    tools::remote::{self, Finding, ServerMemory},
};

/// How old a lookup may be.
#[derive(Clone, Copy)]
pub enum Freshness {
    /// Its things may be acted on or reported.
    ForUse,
    /// Its things only show whom a message is for.
    ForHints,
    /// Nothing is looked up.
    AsItIs,
}

/// What one agent knows for one person.
#[derive(Default)]
pub struct Known {
    /// Each with the name of its server.
    pub findings: Vec<(String, Arc<Finding>)>,
}

impl Known {
    /// Looks up what is due, where the rules let the requester read it unasked.
    pub async fn of(
        agent_run: &AgentRun,
        agent: &Agent,
        freshness: Freshness,
    ) -> Result<Self, StoreError> {
        let memories = agent_run.registry.resources(agent).memories.iter();
        let each = memories.map(|memory| readable(agent_run, agent, memory, freshness));
        Ok(Self {
            findings: try_join_all(each).await?.concat(),
        })
    }

    /// All of it, for an owner who must judge a call.
    pub fn in_full(agent_run: &AgentRun) -> Self {
        let memories = agent_run
            .registry
            .resources(agent_run.agent())
            .memories
            .iter();
        let findings = memories.flat_map(|memory| with_server(memory, memory.findings()));
        Self {
            findings: findings.collect(),
        }
    }

    /// What it knows of this server alone, or of all.
    pub fn on(mut self, server: Option<&str>) -> Self {
        self.findings
            .retain(|(name, _)| server.is_none_or(|server| server == name));
        self
    }

    /// A thing may come more than once.
    pub fn things(&self) -> impl Iterator<Item = &Thing> {
        self.findings
            .iter()
            .flat_map(|(_, finding)| &finding.things.all)
    }

    /// All that came with this very thing, if a lookup brought it. An earlier call's may be stale.
    pub fn lookup_of(&self, thing: &Thing) -> Option<&[Thing]> {
        let lookups = self.findings.iter().filter(|(_, it)| it.is_looked_up());
        let mut lists = lookups.map(|(_, finding)| finding.things.all.as_slice());
        lists.find(|list| list.as_ptr_range().contains(&std::ptr::from_ref(thing)))
    }

    /// The best few of the things that have any of the stems, each once, the best first.
    pub fn search(&self, stems: &[String], limit: usize) -> Vec<&Thing> {
        let mut found: Vec<(&Thing, f64)> = Vec::new();
        for (_, finding) in &self.findings {
            // Two rows of one list are two things, however alike.
            let earlier = found.len();
            for (thing, score) in finding.things.search(stems).take(limit) {
                if !found[..earlier]
                    .iter()
                    .any(|(other, _)| other.is_same_as(thing))
                {
                    found.push((thing, score));
                }
            }
        }
        found.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        found
            .into_iter()
            .map(|(thing, _)| thing)
            .take(limit)
            .collect()
    }

    /// The label of the thing with this id on the tool's server. Where several sorts of thing are
    /// numbered alike, `about` must name the sort.
    pub fn label_of(&self, id: &str, tool: &str, about: &str) -> Option<&str> {
        let of_server = self
            .findings
            .iter()
            .filter(|(server, _)| tool.starts_with(&tool_names::mcp_tool(server, "")));
        let things = of_server.flat_map(|(_, finding)| &finding.things.all);
        let having: Vec<_> = things.filter(|thing| thing.has_id(id)).collect();
        let is_of_the_sort =
            |thing: &&&Thing| !thing.noun.is_empty() && about.contains(&thing.noun);
        if let Some(thing) = having.iter().find(is_of_the_sort) {
            return Some(&thing.label);
        }
        having
            .iter()
            .map(|thing| thing.label.as_str())
            .all_equal_value()
            .ok()
    }
}

async fn readable(
    agent_run: &AgentRun,
    agent: &Agent,
    memory: &ServerMemory,
    freshness: Freshness,
) -> Result<Vec<(String, Arc<Finding>)>, StoreError> {
    let may_read = async |tool: &str, read_only: bool| {
        let intent = remote::intent(&memory.server, read_only);
        permission::reads_unasked(agent_run, agent, tool, &intent).await
    };
    let max_age = match freshness {
        Freshness::ForUse => Some(Duration::from_secs(2)),
        Freshness::ForHints => Some(Duration::from_mins(5)),
        Freshness::AsItIs => None,
    };
    if let Some(max_age) = max_age
        && matches!(memory.server.condition(), Condition::Up)
    {
        let now = agent_run.config().now();
        let mut allowed = Vec::new();
        for lookup in memory.lookups(&now) {
            if may_read(&lookup.name, lookup.read_only).await? {
                allowed.push(lookup);
            }
        }
        memory.refresh(&allowed, max_age, &agent_run.context).await;
    }

    let mut findings = Vec::new();
    for finding in memory.findings() {
        let has_anything = !finding.things.all.is_empty() || finding.prompt.is_some();
        if has_anything && may_read(&finding.tool, finding.read_only).await? {
            findings.push(finding);
        }
    }
    Ok(with_server(memory, findings))
}

fn with_server(memory: &ServerMemory, findings: Vec<Arc<Finding>>) -> Vec<(String, Arc<Finding>)> {
    let name = &memory.server.settings.name;
    findings
        .into_iter()
        .map(|finding| (name.clone(), finding))
        .collect()
}
