//! Who could handle a message: chat, each subagent, and each kind of thing that the agent does
//! itself.

use std::sync::Arc;

use itertools::Itertools;

use super::forms;
use crate::{
    agent::{
        call_form::CallForm,
        toolset::{OfferedTool, Toolset},
    },
    config::{Agent, GENERAL_PURPOSE},
    domain::{
        step::{self, Step},
        tool_names,
    },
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

/// Chat comes first. No two have one name.
pub fn of(toolset: &Toolset) -> Vec<Handler> {
    let mut handlers = vec![Handler::new("chat", CHAT, Work::Chat)];
    handlers.extend(
        toolset
            .delegates
            .iter()
            .map(|agent| subagent(toolset, agent)),
    );
    handlers.extend(own_kinds(toolset).filter_map(|kind| built_in(toolset, kind)));
    let servers = toolset.tools.iter().filter_map(|tool| tool.server.as_ref());
    handlers.extend(servers.dedup().map(|name| server(toolset, name)));
    if toolset.tool(tool_names::SKILL).is_some() {
        for skill in &toolset.skills {
            let work = Work::Skill(skill.name.clone());
            handlers.push(Handler::new(&skill.name, &skill.description, work));
        }
    }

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
    fn new(name: &str, description: &str, work: Work) -> Self {
        Self {
            name: name.to_owned(),
            description: text::clip(&text::one_line(description), MAX_DESCRIPTION_CHARACTERS),
            examples: Vec::new(),
            work,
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
    Handler {
        examples,
        ..Handler::new(name, description, Work::Subagent(agent.clone()))
    }
}

fn is_there_for(agent: &Agent, kind: &Kind) -> bool {
    agent.has_chosen_tools && agent.tools.names(kind.tools[0])
}

/// Two handlers for one job would only split the vote, so a subagent that is there for it wins.
fn own_kinds(toolset: &Toolset) -> impl Iterator<Item = &'static Kind> {
    let delegates = || toolset.delegates.iter();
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
