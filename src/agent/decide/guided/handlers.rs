//! Who could handle a message: chat, each subagent, and each kind of thing that the agent does
//! itself.

use std::sync::Arc;

use itertools::Itertools;

use super::forms;
use crate::{
    agent::{
        decide::call_form::CallForm,
        team::{
            shortlist::{self, Shortlist},
            toolset::{OfferedTool, Toolset},
        },
    },
    config::{Agent, GENERAL_PURPOSE},
    domain::{
        step::{self, Step},
        tool_names,
    },
    skills::Skill,
    util::text,
};

const CHAT: &str = "Small talk, general knowledge, writing, translating, questions about this \
    chat or an attached text, and what nobody else can do.";
const MAX_DESCRIPTION_CHARACTERS: usize = 400;

/// One choice in routing.
pub struct Handler {
    pub name: String,
    pub description: String,
    /// Messages that it should get.
    pub examples: Vec<String>,
    pub work: Work,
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
}

/// A kind of thing that built-in tools do.
struct Kind {
    name: &'static str,
    description: &'static str,
    examples: &'static [&'static str],
    tools: &'static [&'static str],
}

const CONVERSATION_KINDS: [Kind; 4] = [
    Kind {
        name: "reminder",
        description: "Sets, lists and cancels reminders, and schedules work for later.",
        examples: &["Ping me on Friday at 8 about the rent."],
        tools: &[tool_names::SCHEDULE],
    },
    Kind {
        name: "remember",
        description: "Saves or forgets a lasting note, when asked to.",
        examples: &["Don't forget that my sister is called Ida."],
        tools: &[tool_names::REMEMBER],
    },
    Kind {
        name: "old_chats",
        description: "Only for what people said here on earlier days, or to each other.",
        examples: &["What did we decide about the fence last month?"],
        tools: &[tool_names::RECALL, tool_names::READ_CHANNEL],
    },
    Kind {
        name: "send_file",
        description: "Uploads an existing file to the chat.",
        examples: &[],
        tools: &[tool_names::SEND_FILE],
    },
];
/// The built-in subagent goes by this too. Under its own name it draws whatever nobody else takes.
const FILES: Kind = Kind {
    name: "files_and_shell",
    description: "Only for creating, changing or listing files, or running a shell command.",
    examples: &["Which files are in the reports folder?"],
    tools: &[
        tool_names::READ,
        tool_names::GLOB,
        tool_names::GREP,
        tool_names::WRITE,
        tool_names::EDIT,
        tool_names::BASH,
        tool_names::TODO_WRITE,
    ],
};
const DOCUMENTS: Kind = Kind {
    name: "documents",
    description: "Looks up a fact in the owner's own papers, such as manuals, contracts and bills.",
    examples: &["When does the warranty on our freezer end?"],
    tools: &[tool_names::SEARCH_DOCUMENTS],
};
const FIND_HELP: Kind = Kind {
    name: "list_helpers",
    description: "Only for a question about which helpers or skills there are.",
    examples: &[],
    tools: &[tool_names::FIND_HELP],
};
const WEB_SEARCH: Kind = Kind {
    name: "web_search",
    description: "Looks up news and anything current on the web.",
    examples: &[
        "What time does the Elmwood market open on Sunday?",
        "When is the Westgate jazz festival?",
    ],
    tools: &[tool_names::WEB_SEARCH, tool_names::WEB_FETCH],
};
const WEB_PAGE: Kind = Kind {
    name: "open_web_page",
    description: "Opens a web address that the message gives, if it is not attached.",
    examples: &[],
    tools: &[tool_names::WEB_FETCH],
};

/// Those for every message. Chat comes first, and no two have one name.
pub fn of(toolset: &Toolset) -> Vec<Handler> {
    let help = &toolset.help;
    let mut handlers = vec![Handler::new("chat", CHAT, Work::Chat)];
    handlers.extend(help.agents.listed().map(|agent| subagent(toolset, agent)));
    handlers.extend(own_kinds(toolset).filter_map(|kind| built_in(toolset, kind)));
    let servers = toolset.tools().filter_map(|tool| tool.server.as_ref());
    handlers.extend(servers.dedup().map(|name| server(toolset, name)));
    handlers.extend(help.skills.listed().map(|it| skill(it)));
    with_distinct_names(handlers)
}

/// Those for every message, and then the shortlist for this one. The subagent that had the last
/// message is on it, since a follow-up seldom names its subject.
pub fn for_message(toolset: &Toolset, words: &str, last_subagent: Option<&str>) -> Vec<Handler> {
    let Shortlist { agents, skills } = toolset.help.shortlist(words);
    let mut unlisted = toolset.help.agents.unlisted();
    let last = unlisted.find(|agent| Some(agent.name.as_str()) == last_subagent);
    let agents = agents.iter().chain(last).unique_by(|agent| &agent.name);
    let shortlisted = agents
        .map(|agent| subagent(toolset, agent))
        .chain(skills.iter().map(|it| skill(it)));

    let mut handlers = of(toolset);
    handlers.extend(shortlisted.map(|handler| Handler {
        description: shortlist::brief(&handler.description),
        is_shortlisted: true,
        ..handler
    }));
    with_distinct_names(handlers)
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

/// The forms of the handlers that have made calls so far. A skill may speak of any tool.
pub fn forms_to_go_on_with(toolset: &Toolset, steps: &[Step]) -> Vec<CallForm> {
    let was_called = |tool: &str| step::calls(steps).any(|call| call.name == tool);
    if was_called(tool_names::SKILL) {
        return forms::all(toolset);
    }
    let mut begun = Vec::new();
    for handler in of(toolset) {
        if let Work::Tools(forms) = handler.work
            && forms.iter().any(|form| was_called(&form.tool))
        {
            begun.extend(forms);
        }
    }
    begun
}

impl Handler {
    /// As the model is shown it.
    pub fn line(&self) -> String {
        format!("{}: {}", self.name, self.description)
    }

    fn new(name: &str, description: &str, work: Work) -> Self {
        Self {
            name: name.to_owned(),
            description: text::clip(&text::one_line(description), MAX_DESCRIPTION_CHARACTERS),
            examples: Vec::new(),
            work,
            is_shortlisted: false,
        }
    }
}

fn subagent(toolset: &Toolset, agent: &Arc<Agent>) -> Handler {
    let (name, description) = match agent.name.as_str() {
        GENERAL_PURPOSE => (FILES.name, FILES.description),
        name => (name, agent.description.as_str()),
    };
    let mut examples = agent.examples.clone();
    // Owners' examples tend to say "find out", and people just ask.
    if toolset.can_search && is_there_for(agent, &WEB_SEARCH) {
        examples.extend(WEB_SEARCH.examples.iter().map(ToString::to_string));
    }
    // A small model seldom picks a name that it has not seen picked.
    if examples.is_empty() {
        examples.push(shortlist::brief(&text::one_line(description)));
    }
    Handler {
        examples,
        ..Handler::new(name, description, Work::Subagent(agent.clone()))
    }
}

fn skill(skill: &Skill) -> Handler {
    let work = Work::Skill(skill.name.clone());
    Handler::new(&skill.name, &skill.description, work)
}

fn is_there_for(agent: &Agent, kind: &Kind) -> bool {
    agent.has_chosen_tools && agent.tools.names(kind.tools[0])
}

/// Two handlers for one job would only split the vote, so a subagent that is there for it wins.
fn own_kinds(toolset: &Toolset) -> impl Iterator<Item = &'static Kind> {
    let delegates = || toolset.help.agents.listed();
    let mut kinds: Vec<&Kind> = CONVERSATION_KINDS.iter().collect();
    if !delegates().any(|agent| agent.name == GENERAL_PURPOSE) {
        kinds.push(&FILES);
    }
    let has_our_documents = |agent: &Arc<Agent>| agent.documents.is_none();
    if !delegates().any(|agent| is_there_for(agent, &DOCUMENTS) && has_our_documents(agent)) {
        kinds.push(&DOCUMENTS);
    }
    let web = match toolset.tool(tool_names::WEB_SEARCH) {
        Some(_) => &WEB_SEARCH,
        None => &WEB_PAGE,
    };
    if !delegates().any(|agent| is_there_for(agent, web)) {
        kinds.push(web);
    }
    kinds.push(&FIND_HELP);
    kinds.into_iter()
}

fn built_in(toolset: &Toolset, kind: &Kind) -> Option<Handler> {
    let belongs = |tool: &OfferedTool| kind.tools.contains(&tool.spec.name.as_str());
    let forms = forms::of_tools(toolset, belongs);
    if forms.is_empty() {
        return None;
    }
    Some(Handler {
        examples: kind.examples.iter().map(ToString::to_string).collect(),
        ..Handler::new(kind.name, kind.description, Work::Tools(forms))
    })
}

fn server(toolset: &Toolset, name: &str) -> Handler {
    let forms = forms::of_tools(toolset, |tool| tool.server.as_deref() == Some(name));
    let mut tools = forms.iter().map(|form| form.shown.name.replace('_', " "));
    let description = format!("Can {}.", tools.join(", "));
    Handler::new(name, &description, Work::Tools(forms))
}
