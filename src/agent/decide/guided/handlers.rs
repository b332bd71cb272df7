//! Who could handle a message: chat, each subagent, and each kind of thing that the agent does
//! itself.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use itertools::Itertools;

use super::{
    forms,
    server::which::{self, Stems},
};
use crate::{
    agent::{
        context::last_exchange::LastExchange,
        team::{
            registry::AgentRegistry,
            remote_tools::{self, RemoteTools},
            shortlist::{self, Shortlist},
            toolset::{OfferedTool, Toolset},
        },
    },
    config::{Agent, GENERAL_PURPOSE},
    domain::{lesson::Lesson, reading::Kind, tool_names},
    skills::Skill,
    tools::{
        guidance::{CallForm, DOCUMENTS, FILES, PURPOSES, Purpose, WEB_PAGE, WEB_SEARCH},
        remote::naming,
    },
    util::text::{self, terms},
};

const CHAT: &str = "Small talk, general knowledge, writing, translating, questions about this \
    chat or an attached text, and what nobody else can do.";
const MAX_DESCRIPTION_CHARACTERS: usize = 400;
const MAX_NAMED_ACTIONS: usize = 12;
const MAX_EXAMPLE_CHARACTERS: usize = 80;
/// How long a message waits for the subagents' servers, whose tools say what they are for.
const SERVERS_PATIENCE: Duration = Duration::from_secs(3);

/// One choice in routing.
pub struct Handler {
    pub name: String,
    pub description: String,
    /// Messages that it should get.
    pub examples: Vec<(String, Kind)>,
    pub work: Work,
    pub has_servers: bool,
    /// The stems of the verbs with which its servers' tools are named and described.
    pub verbs: Stems,
    /// It is there for one message only, so it is no part of the request's fixed start.
    pub is_shortlisted: bool,
}

/// What choosing a handler leads to.
pub enum Work {
    /// The agent answers in plain words.
    Chat,
    Subagent(Arc<Agent>),
    /// The skill of this name is loaded.
    Skill(String),
    /// The agent calls one of these itself.
    Tools(Vec<CallForm>),
    /// The agent uses the server of this name, or all that it has.
    Server(Option<String>),
}

/// Those for every message. Chat comes first, and no two have one name.
pub async fn of(registry: &AgentRegistry, toolset: &Toolset) -> Vec<Handler> {
    let choices = &toolset.choices;
    let servers = choices
        .agents
        .listed()
        .flat_map(|agent| &registry.resources(agent).servers);
    let started = join_all(servers.map(|server| server.listing()));
    let _ = tokio::time::timeout(SERVERS_PATIENCE, started).await;

    let mut handlers = vec![Handler::new("chat", CHAT, Work::Chat)];
    handlers.extend(
        choices
            .agents
            .listed()
            .map(|agent| subagent(registry, toolset, agent)),
    );
    handlers.extend(
        PURPOSES
            .iter()
            .filter_map(|purpose| built_in(toolset, purpose)),
    );
    let servers = choices
        .tools
        .all
        .iter()
        .filter_map(|tool| tool.server.as_ref());
    handlers.extend(servers.dedup().map(|name| server(&choices.tools, name)));
    handlers.extend(choices.skills.listed().map(|it| skill(it)));
    with_distinct_names(handlers)
}

/// Those for every message, and then the shortlist for this one. The subagent that had the last
/// message is on it, since a follow-up seldom names its subject. So are those of the lessons.
pub async fn for_message(
    registry: &AgentRegistry,
    toolset: &Toolset,
    words: &str,
    last: Option<&LastExchange>,
    lessons: &[&Lesson],
) -> Vec<Handler> {
    let Shortlist { agents, skills } = toolset.choices.shortlist(words);
    let taught = lessons.iter().flat_map(|lesson| &lesson.agent);
    let names = taught
        .chain(last.and_then(|last| last.handler.as_ref()))
        .collect_vec();
    let unlisted = toolset.choices.agents.unlisted();
    let meant = unlisted.filter(|agent| names.contains(&&agent.name));
    let agents = agents.iter().chain(meant).unique_by(|agent| &agent.name);
    let shortlisted = agents
        .map(|agent| subagent(registry, toolset, agent))
        .chain(skills.iter().map(|it| skill(it)));
    let shortlisted: Vec<_> = shortlisted.collect();

    let mut handlers = of(registry, toolset).await;
    handlers.extend(shortlisted.into_iter().map(|handler| Handler {
        description: shortlist::brief(&handler.description),
        is_shortlisted: true,
        ..handler
    }));
    with_distinct_names(handlers)
}

/// The only handler of a subagent with a task.
pub fn itself(toolset: &Toolset) -> Handler {
    let name = &toolset.agent.name;
    let tools = &toolset.choices.tools;
    if tools.all.is_empty() {
        return Handler::new(name, "", Work::Tools(forms::built_in(toolset)));
    }
    Handler::new(name, "", Work::Server(None)).with_tools(tools, &tools.all.iter().collect_vec())
}

pub fn named<'a>(handlers: &'a [Handler], name: &str) -> Option<&'a Handler> {
    handlers.iter().find(|handler| handler.name == name)
}

pub fn of_agent<'a>(handlers: &'a [Handler], name: &str) -> Option<&'a Handler> {
    let is_it = |work: &Work| matches!(work, Work::Subagent(agent) if agent.name == name);
    handlers.iter().find(|handler| is_it(&handler.work))
}

/// The handler that a lesson's message should have had.
pub fn taught<'a>(handlers: &'a [Handler], lesson: &Lesson) -> Option<&'a Handler> {
    match &lesson.agent {
        Some(name) => of_agent(handlers, name),
        None => handlers.first(),
    }
}

fn with_distinct_names(mut handlers: Vec<Handler>) -> Vec<Handler> {
    for position in 1..handlers.len() {
        let (earlier, rest) = handlers.split_at_mut(position);
        while earlier.iter().any(|other| other.name == rest[0].name) {
            rest[0].name.push('2');
        }
    }
    handlers
}

impl Handler {
    /// As the model is shown it.
    pub fn line(&self) -> String {
        format!("{}: {}", self.name, self.description)
    }

    /// Whether it works on files and the shell, by which nearly anything can be attempted.
    pub fn is_catch_all(&self) -> bool {
        self.is_for(&FILES)
    }

    pub fn is_for(&self, purpose: &Purpose) -> bool {
        self.description == purpose.description
    }

    /// Whether the words have one of those by which it is described.
    pub fn names_its_work(&self, words: &str) -> bool {
        !which::stems(words).is_disjoint(&which::stems(&self.description))
    }

    /// Whether it is there to search the web.
    pub fn searches_the_web(&self) -> bool {
        match &self.work {
            Work::Subagent(agent) => is_there_for(agent, tool_names::WEB_SEARCH),
            _ => self.is_for(&WEB_SEARCH),
        }
    }

    fn new(name: &str, description: &str, work: Work) -> Self {
        Self {
            name: name.to_owned(),
            description: text::clip(&text::one_line(description), MAX_DESCRIPTION_CHARACTERS),
            examples: Vec::new(),
            work,
            has_servers: false,
            verbs: Stems::new(),
            is_shortlisted: false,
        }
    }

    /// Adds what these tools do to its description, and some of their first sentences as examples.
    fn with_tools(mut self, all: &RemoteTools, tools: &[&OfferedTool]) -> Self {
        // It is about what its description names, and then about what it has most tools for.
        let nouns = tools.iter().map(|tool| naming::noun(&tool.spec.name));
        let nouns = nouns.collect_vec();
        let counts = nouns.iter().counts();
        let described = terms::of_text(&self.description);
        let rank = |noun: &String| (described.contains(&terms::stem(noun)), counts[noun]);
        let tools = tools
            .iter()
            .zip(&nouns)
            .filter(|(_, noun)| tools.len() <= 2 || *noun != "resource")
            .sorted_by_cached_key(|(_, noun)| std::cmp::Reverse(rank(noun)))
            .map(|(tool, _)| tool)
            .collect_vec();
        let actions = tools
            .iter()
            .filter_map(|tool| all.action_of(&tool.spec.name));
        let descriptions = tools.iter().map(|tool| tool.spec.description.as_str());
        let openings = actions
            .clone()
            .chain(descriptions)
            .filter_map(|it| it.split([' ', '/']).next());
        self.verbs = openings
            .unique()
            .map(|verb| terms::stem(&verb.to_lowercase()))
            .collect();
        let actions = actions.take(MAX_NAMED_ACTIONS).join(", ");
        if !actions.is_empty() {
            self.description = text::one_line(&format!("{} Can: {actions}.", self.description));
            self.has_servers = true;
        }
        let example = |tool: &&&OfferedTool| {
            let kind = if tool.tool.seems_to_read() {
                Kind::Question
            } else {
                Kind::Request
            };
            (as_order(&tool.spec.description), kind)
        };
        let (reads, changes): (Vec<_>, Vec<_>) =
            tools.into_iter().partition(|it| it.tool.seems_to_read());
        let own = changes.iter().interleave(&reads).map(example);
        self.examples
            .extend(own.filter(|(order, _)| !order.is_empty()).take(3));
        self
    }
}

/// "Turns on a lamp. More detail." as "Turn on a lamp."
fn as_order(description: &str) -> String {
    let sentence = text::one_line(remote_tools::first_sentence(description));
    let (verb, rest) = sentence.split_once(' ').unwrap_or((&sentence, ""));
    let verb = verb.split('/').next().unwrap_or(verb);
    let verb = verb
        .strip_suffix('s')
        .filter(|it| !it.ends_with(['s', 'u']))
        .unwrap_or(verb);
    text::as_sentence(&text::clip(
        format!("{verb} {rest}").trim_end(),
        MAX_EXAMPLE_CHARACTERS,
    ))
}

/// An example's kind is only shown, so its last mark tells well enough.
pub fn kind_of_example(example: &str) -> Kind {
    if example.ends_with('?') {
        Kind::Question
    } else {
        Kind::Request
    }
}

fn with_kinds<'a>(examples: impl IntoIterator<Item = &'a str>) -> Vec<(String, Kind)> {
    let with_kind = |example: &str| (example.to_owned(), kind_of_example(example));
    examples.into_iter().map(with_kind).collect()
}

fn subagent(registry: &AgentRegistry, toolset: &Toolset, agent: &Arc<Agent>) -> Handler {
    let (name, description) = match agent.name.as_str() {
        GENERAL_PURPOSE => (FILES.name, FILES.description),
        name => (name, agent.description.as_str()),
    };
    let mut handler = Handler::new(name, description, Work::Subagent(agent.clone()));
    handler.examples = with_kinds(agent.examples.iter().map(String::as_str));
    // Owners' examples tend to say "find out", and people just ask.
    if toolset.can_search && is_there_for(agent, tool_names::WEB_SEARCH) {
        handler
            .examples
            .extend(with_kinds(WEB_SEARCH.examples.iter().copied()));
    }
    if agent.name == GENERAL_PURPOSE {
        handler
            .examples
            .extend(with_kinds(FILES.examples.iter().copied()));
    } else {
        let tools = RemoteTools::of(agent, registry.resources(agent));
        handler = handler.with_tools(&tools, &tools.all.iter().collect_vec());
    }
    // A small model seldom picks a name that it has not seen picked.
    if handler.examples.is_empty() {
        handler
            .examples
            .push((as_order(description), Kind::Request));
    }
    handler
}

fn skill(skill: &Skill) -> Handler {
    let work = Work::Skill(skill.name.clone());
    Handler::new(&skill.name, &skill.description, work)
}

fn is_there_for(agent: &Agent, tool: &str) -> bool {
    agent.has_chosen_tools && agent.tools.names(tool)
}

/// None if the agent has no tool for the purpose. Two handlers for one job would only split the
/// vote, so a subagent that is there for it wins.
fn built_in(toolset: &Toolset, purpose: &Purpose) -> Option<Handler> {
    let can_search = toolset.tool(tool_names::WEB_SEARCH).is_some();
    // Opening a page is part of searching.
    let serves = |offered: &OfferedTool| match offered.tool.purpose() {
        Some(&WEB_PAGE) if can_search => *purpose == WEB_SEARCH,
        own => own == Some(purpose),
    };
    let takes_over = |agent: &Arc<Agent>| match *purpose {
        FILES => agent.name == GENERAL_PURPOSE,
        DOCUMENTS => is_there_for(agent, tool_names::SEARCH_DOCUMENTS) && agent.documents.is_none(),
        WEB_SEARCH => is_there_for(agent, tool_names::WEB_SEARCH),
        WEB_PAGE => is_there_for(agent, tool_names::WEB_FETCH),
        _ => false,
    };
    let forms = forms::of_tools(toolset, serves);
    if forms.is_empty() || toolset.choices.agents.listed().any(takes_over) {
        return None;
    }
    Some(Handler {
        examples: with_kinds(purpose.examples.iter().copied()),
        ..Handler::new(purpose.name, purpose.description, Work::Tools(forms))
    })
}

fn server(tools: &RemoteTools, name: &str) -> Handler {
    let own = tools
        .all
        .iter()
        .filter(|tool| tool.server.as_deref() == Some(name));
    Handler::new(name, "", Work::Server(Some(name.to_owned())))
        .with_tools(tools, &own.collect_vec())
}
