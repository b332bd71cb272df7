//! The tools of one agent's MCP servers, of which its fixed prompt lists only as many as fit.

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;
use tracing::warn;

use super::{registry::AgentResources, toolset::OfferedTool};
use crate::{
    config::Agent,
    domain::{message::ToolSpec, tool_names},
    mcp::Listing,
    model::TokenBudget,
    tools::remote,
    util::text::{WordIndex, terms},
};

/// The listed tools may take one of this many parts of the window.
const SHARES_OF_WINDOW: usize = 4;
/// What a word counts for in a tool's name, in its first sentence, and in the rest.
const WEIGHTS: [f64; 3] = [3.0, 2.0, 0.7];
/// The start of a description says what the tool is for.
const MAX_SEARCHED_BYTES: usize = 1200;
/// So many of the tools that share most words are looked at more closely.
const MAX_RERANKED: usize = 60;
const MIN_TOOLS_FOR_A_PREFIX: usize = 3;

/// Built once for each list of tools, since that takes long for thousands.
#[derive(Default)]
pub struct RemoteTools {
    pub all: Vec<OfferedTool>,
    /// What each tool's name says that it does, such as "turn on".
    actions: Vec<String>,
    by_name: HashMap<String, usize>,
    index: WordIndex,
    /// One for each of the agent's servers.
    listings: Vec<Arc<Listing>>,
}

impl RemoteTools {
    /// With the tools that its servers have listed so far.
    pub fn of(agent: &Agent, resources: &AgentResources) -> Arc<Self> {
        let listings: Vec<_> = resources
            .servers
            .iter()
            .map(|it| it.known_listing())
            .collect();
        let mut kept = resources.remote_tools.lock();
        if !kept
            .listings
            .iter()
            .map(Arc::as_ptr)
            .eq(listings.iter().map(Arc::as_ptr))
        {
            *kept = Arc::new(Self::build(agent, resources, listings));
        }
        kept.clone()
    }

    fn build(agent: &Agent, resources: &AgentResources, listings: Vec<Arc<Listing>>) -> Self {
        let mut tools = Self::default();
        for (memory, listing) in resources.memories.iter().zip(&listings) {
            let server = &memory.server.settings.name;
            let prefix = shared_prefix(listing);
            for tool in remote::of_server(memory, listing) {
                let spec = tool.spec();
                if tools.by_name.contains_key(&spec.name) {
                    let clash = &spec.name;
                    warn!("A second tool called {clash} is dropped. Rename the server {server}.");
                } else if agent.tools.offers(&spec.name) {
                    let offered = OfferedTool {
                        spec,
                        tool,
                        server: Some(server.clone()),
                        is_listed: false,
                    };
                    tools.add(offered, prefix.as_deref());
                }
            }
        }
        tools.list_what_fits(TokenBudget::guessed(agent.model.window).part(SHARES_OF_WINDOW));
        Self { listings, ..tools }
    }

    fn add(&mut self, tool: OfferedTool, prefix: Option<&str>) {
        let spec = &tool.spec;
        let mut words = own_words(&spec.name);
        if words.len() > 1 && Some(words[0].as_str()) == prefix {
            words.remove(0);
        }
        let action = remote::naming::with_verb_first(words).join(" ");
        let description =
            &spec.description[..spec.description.floor_char_boundary(MAX_SEARCHED_BYTES)];
        let gist = first_sentence(description);
        let server = tool.server.as_deref().unwrap_or_default();
        let rest = format!(
            "{} {server} {}",
            &description[gist.len()..],
            argument_words(spec)
        );
        self.index
            .add([&*action, gist, &*rest].into_iter().zip(WEIGHTS));
        self.actions.push(action);
        self.by_name.insert(spec.name.clone(), self.all.len());
        self.all.push(tool);
    }

    /// A server is listed whole or not at all, the smallest first.
    fn list_what_fits(&mut self, budget: TokenBudget) {
        let sizes = self
            .all
            .iter()
            .map(|it| (it.server.clone(), budget.estimator.tool(&it.spec)));
        let servers = sizes.into_grouping_map().sum().into_iter();
        let mut spent = 0;
        for (server, tokens) in servers.sorted_by_key(|(server, tokens)| (*tokens, server.clone()))
        {
            spent += tokens;
            for tool in self.all.iter_mut().filter(|tool| tool.server == server) {
                tool.is_listed = spent <= budget.tokens;
            }
        }
    }

    pub fn named(&self, name: &str) -> Option<&OfferedTool> {
        Some(&self.all[*self.by_name.get(name)?])
    }

    /// What the tool's name says that it does, in plain words.
    pub fn action_of(&self, name: &str) -> Option<&str> {
        Some(&self.actions[*self.by_name.get(name)?])
    }

    /// The only tool whose name ends in this, since models leave out the server.
    pub fn ending_in(&self, short_name: &str) -> Option<&OfferedTool> {
        let ending = format!("__{short_name}");
        let fitting = self
            .all
            .iter()
            .filter(|tool| tool.spec.name.ends_with(&ending));
        fitting.exactly_one().ok()
    }

    pub fn has_unlisted(&self) -> bool {
        self.all.iter().any(|tool| !tool.is_listed)
    }

    /// The tools that fit a message, the best first. One counts for more the more of its name is said.
    pub fn fitting(&self, words: &str) -> impl Iterator<Item = &OfferedTool> {
        // What follows is the name of something new.
        let words = words.split(" called ").next().unwrap_or(words);
        let all_words = terms::of_text(words);
        let mut stems = terms::of_action(words);
        stems.extend(
            all_words
                .iter()
                .tuple_windows()
                .map(|(verb, particle)| format!("{verb}{particle}")),
        );
        let verbs = remote::naming::verbs_for(&all_words);
        let said = |position: usize| {
            let name = terms::of_text(&self.actions[position]);
            let is_said = |word: &String| stems.contains(word) || verbs.contains(&word.as_str());
            let (sum, count) = name.iter().fold((0.0, 0.0), |(sum, count), word| {
                (sum + f64::from(is_said(word)), count + 1.0)
            });
            sum / f64::max(count, 1.0)
        };
        let found = self.index.search(&stems).into_iter().take(MAX_RERANKED);
        let scored =
            found.map(|(position, score)| (position, score * (1.0 + 2.0 * said(position).powi(2))));
        let ranked = scored.sorted_by(|(_, one), (_, other)| other.total_cmp(one));
        ranked.map(|(position, _)| &self.all[position])
    }

    /// The tools that have any of the stems, with their scores, the best first.
    pub fn search(&self, stems: &[String]) -> impl Iterator<Item = (&OfferedTool, f64)> {
        let found = self.index.search(stems).into_iter();
        found.map(|(position, score)| (&self.all[position], score))
    }
}

/// The words of a tool's name, without its server or its group.
fn own_words(name: &str) -> Vec<String> {
    let name = tool_names::without_server(name);
    terms::words_of_name(name.rsplit("__").next().unwrap_or(name))
}

/// The word with which a server marks its tools' names: most of them start with it, or several do
/// and no description has it. What they do is no such mark.
fn shared_prefix(listing: &Listing) -> Option<String> {
    let first_words = listing.tools.iter().filter_map(|tool| {
        let first = own_words(&tool.spec.name).into_iter().next()?;
        let opening = tool
            .spec
            .description
            .split_whitespace()
            .next()
            .unwrap_or_default();
        let is_verb =
            terms::of_text(opening) == [terms::stem(&first)] || remote::naming::is_verb(&first);
        (!is_verb).then_some(first)
    });
    let (prefix, count) = first_words
        .counts()
        .into_iter()
        .max_by_key(|(word, count)| (*count, word.clone()))?;
    let is_described = || {
        let stem = terms::stem(&prefix);
        let mut gists = listing
            .tools
            .iter()
            .map(|it| first_sentence(&it.spec.description));
        gists.any(|gist| terms::of_text(gist).contains(&stem))
    };
    let is_a_mark = 2 * count > listing.tools.len() || !is_described();
    (count >= MIN_TOOLS_FOR_A_PREFIX && is_a_mark).then_some(prefix)
}

/// What a tool is for, without the detail after it.
pub fn first_sentence(description: &str) -> &str {
    let ends = [
        description.find(". ").map(|end| end + 1),
        description.find("\n\n"),
    ];
    &description[..ends
        .into_iter()
        .flatten()
        .min()
        .unwrap_or(description.len())]
}

fn argument_words(spec: &ToolSpec) -> String {
    let fields = spec.parameters["properties"]
        .as_object()
        .into_iter()
        .flatten();
    fields
        .flat_map(|(name, _)| terms::words_of_name(name))
        .join(" ")
}
