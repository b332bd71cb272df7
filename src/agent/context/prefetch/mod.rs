//! Reads the files and links that a task names, and the passages of documents that fit it, before
//! the model is asked, so that it need not think of looking.

pub(in crate::agent) mod mentions;
mod passages;
mod vocabulary;
mod wording;

use std::iter::zip;

use futures_util::future::try_join_all;
use itertools::{Itertools, izip};
use serde_json::{Value, json};

use self::{
    mentions::{FileMention, Likelihood},
    wording::Inquiry,
};
use super::{
    sent_files::{Meant, SentFiles},
    vision,
};
use crate::{
    agent::{
        agent_run::AgentRun,
        calls::permission::{self, Doubts},
        task::Task,
        team::toolset::{OfferedTool, Toolset},
    },
    domain::{
        effect::Effect,
        event::EventKind,
        request::Mode,
        step::{Source, Step},
        tool_names,
    },
    model::TokenBudget,
    store::StoreError,
    tools::{self, Call, Located, Name, Output, ToolError, policy::Decision},
    util::text,
};

const MAX_FILES: usize = 6;
const MAX_LINKS: usize = 3;
const MAX_NAME_CHARACTERS: usize = 200;
const NO_GUESSING: &str = "Do not guess what it says.";

/// One file or page to read, or one search.
struct Wanted<'a> {
    tool: &'a OfferedTool,
    /// Its path or address.
    name: String,
    arguments: Value,
    is_missing: bool,
}

/// The step that shows what the task names, in a quarter of the window. None if there is nothing.
pub async fn gather(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    sent: &SentFiles,
) -> Result<Option<Step>, StoreError> {
    if !agent_run.config().prefetch {
        return Ok(None);
    }
    let readers = [tool_names::READ, tool_names::SEARCH_DOCUMENTS];
    let named = if readers.iter().any(|name| toolset.tool(name).is_some()) {
        named_files(agent_run, task, sent).await
    } else {
        Vec::new()
    };
    let mut wanted = files(toolset, &named, &task.words);
    wanted.extend(links(agent_run, toolset));
    let mut allowed = Vec::new();
    for one in wanted {
        if runs_unasked(agent_run, &one).await? {
            allowed.push(one);
        }
    }

    let quarter = agent_run.window().part(4);
    let share = quarter.part(allowed.len() + 1);
    let (cited, passages) = passages(agent_run, toolset, task, &named, &allowed, share).await?;
    let budget = quarter.beside(&passages).part(allowed.len());
    let reads = allowed
        .iter()
        .map(|one| read(agent_run, toolset, one, budget));
    let (mut sources, texts): (Vec<_>, Vec<_>) = try_join_all(reads).await?.into_iter().unzip();
    sources.extend(cited);
    if sources.is_empty() {
        return Ok(None);
    }
    let mut texts = texts
        .iter()
        .chain([&passages])
        .filter(|text| !text.is_empty());
    let text = texts.join("\n\n");
    Ok(Some(Step::Prefetched { sources, text }))
}

/// What the agent's documents say about the task, apart from the files that are read whole. If it
/// names documents that `Read` cannot open, the passages come from those.
async fn passages(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    named: &[(String, Located)],
    read_whole: &[Wanted<'_>],
    budget: TokenBudget,
) -> Result<(Vec<Source>, String), StoreError> {
    let Some(tool) = toolset.tool(tool_names::SEARCH_DOCUMENTS) else {
        return Ok(Default::default());
    };
    let documents = named.iter().filter_map(|(_, located)| match located {
        Located::Document(file) => Some(file.clone()),
        _ => None,
    });
    let documents = documents.unique().take(MAX_FILES).collect_vec();
    let inquiry = Inquiry::of(&task.words);
    let query = match &inquiry {
        Some(inquiry) => &inquiry.text,
        None if documents.is_empty() => return Ok(Default::default()),
        None => &task.words,
    };
    let search = Wanted {
        tool,
        name: String::new(),
        arguments: json!({"query": query}),
        is_missing: false,
    };
    if !runs_unasked(agent_run, &search).await? {
        return Ok(Default::default());
    }
    Ok(match &inquiry {
        Some(inquiry) if documents.is_empty() => {
            let at_hand: Vec<_> = read_whole.iter().map(|one| one.name.as_str()).collect();
            passages::find(agent_run, inquiry, &at_hand, budget).await
        }
        _ => passages::find_in(agent_run, documents, query, budget).await,
    })
}

/// Where the files that the task names are, each with its name. A subagent also gets those attached
/// to the person's message, which the agent that the person spoke to was shown with it.
async fn named_files(
    agent_run: &AgentRun,
    task: &Task,
    sent: &SentFiles,
) -> Vec<(String, Located)> {
    let mut mentioned = mentions::files(&task.words);
    if agent_run.is_delegated() {
        let attachments = agent_run.request().files.iter();
        let paths = attachments.map(|path| path.to_string_lossy().into_owned());
        let shown = paths.filter(|path| task.attached.contains(path));
        mentioned.splice(..0, shown.map(FileMention::certain));
    }
    if mentioned.is_empty() {
        return Vec::new();
    }
    let meant = mentioned
        .iter()
        .map(|mention| sent.meant_by(mention, agent_run))
        .collect_vec();
    let names = zip(&mentioned, &meant).map(|(mention, meant)| Name {
        spellings: mention.spellings().cloned().collect(),
        in_any_folder: mention.likelihood >= Likelihood::Likely && matches!(meant, Meant::Other),
    });
    let located = tools::locate(&agent_run.context, &names.collect_vec()).await;

    let mut files = Vec::new();
    for (mention, meant, located) in izip!(mentioned, meant, located) {
        // A name means a file that was sent, unless the workspace has one right at that path.
        let located = match (located, meant) {
            (Located::Nowhere, Meant::SentEarlier(path)) => Located::At(path),
            (Located::Nowhere, Meant::Attached) => continue,
            (Located::Nowhere, _) if mention.likelihood < Likelihood::Certain => continue,
            (located, _) => located,
        };
        files.push((mention.name, located));
    }
    files
}

/// Those that `Read` can open, and those that are missing.
fn files<'a>(toolset: &'a Toolset, named: &[(String, Located)], words: &str) -> Vec<Wanted<'a>> {
    let Some(tool) = toolset.tool(tool_names::READ) else {
        return Vec::new();
    };
    // An edit must quote the file as it is written.
    let about = if toolset.tool(tool_names::EDIT).is_some() {
        ""
    } else {
        words
    };
    let paths = named.iter().filter_map(|(name, located)| match located {
        Located::At(path) => Some((path, false)),
        Located::Nowhere => Some((name, true)),
        Located::Document(_) | Located::Unclear => None,
    });
    let wanted = paths
        .unique()
        .take(MAX_FILES)
        .map(|(name, is_missing)| Wanted {
            tool,
            arguments: json!({"path": name, "about": about}),
            name: name.clone(),
            is_missing,
        });
    wanted.collect()
}

/// Only links that a person typed. Any other could have been planted.
fn links<'a>(agent_run: &AgentRun, toolset: &'a Toolset) -> Vec<Wanted<'a>> {
    let request = agent_run.request();
    let tool = toolset.tool(tool_names::WEB_FETCH);
    let Some(tool) = tool.filter(|_| request.mode != Mode::Background) else {
        return Vec::new();
    };
    let links = mentions::links(&request.text, MAX_LINKS);
    let wanted = links.into_iter().map(|name| Wanted {
        tool,
        arguments: json!({"url": name}),
        name,
        is_missing: false,
    });
    wanted.collect()
}

/// Whether the gate would let the requester's own call run without asking anyone.
async fn runs_unasked(agent_run: &AgentRun, wanted: &Wanted<'_>) -> Result<bool, StoreError> {
    let call = wanted.call(agent_run, agent_run.window());
    match tools::intent_of(&wanted.tool.tool, &call).await {
        Ok(intent) if intent.effect == Effect::Read => {
            let tool = &wanted.tool.spec.name;
            let decision = permission::decide(agent_run, tool, &intent, Doubts::default()).await?;
            Ok(decision == Decision::Run)
        }
        _ => Ok(false),
    }
}

/// The source, and what the model is shown of it.
async fn read(
    agent_run: &AgentRun,
    toolset: &Toolset,
    wanted: &Wanted<'_>,
    budget: TokenBudget,
) -> Result<(Source, String), StoreError> {
    let name = text::clip(&wanted.name, MAX_NAME_CHARACTERS);
    let title = format!("[Content of {name}]\n");
    let budget = budget.beside(&title);
    let content = if wanted.is_missing {
        Err(format!("There is no file {name} in the workspace."))
    } else {
        match run_tool(agent_run, wanted, budget).await {
            Ok(output) => Ok(vision::as_seen(agent_run, toolset, output).await),
            Err(ToolError::Fatal(error)) => return Err(error),
            Err(why) => Err(agent_run.mask(&format!("{name} could not be read. {why}"))),
        }
    };
    let shown = match &content {
        Ok(content) => format!("{title}{}", content.text),
        Err(failure) => format!("[{failure} {NO_GUESSING}]"),
    };
    let source = Source {
        tool: wanted.tool.spec.name.clone(),
        name: wanted.name.clone(),
        image: content
            .as_ref()
            .ok()
            .and_then(|content| content.images.first().cloned()),
        failure: content.err(),
        words: Vec::new(),
    };
    Ok((source, shown))
}

async fn run_tool(
    agent_run: &AgentRun,
    wanted: &Wanted<'_>,
    budget: TokenBudget,
) -> Result<Output, ToolError> {
    let OfferedTool { spec, tool, .. } = wanted.tool;
    let _working = agent_run.clock.working();
    agent_run.emit(EventKind::ToolStarted(spec.name.clone()));
    let output = tool.run(&wanted.call(agent_run, budget)).await;
    agent_run.emit(EventKind::ToolEnded(spec.name.clone()));
    let output = output?;
    let text = agent_run.mask(&output.text);
    let files = &agent_run.context.conversation_files;
    let text = files
        .fit_to(agent_run.context.task(), "page.txt", text, budget)
        .await;
    Ok(Output { text, ..output })
}

impl Wanted<'_> {
    fn call(&self, agent_run: &AgentRun, budget: TokenBudget) -> Call {
        Call {
            id: String::new(),
            arguments: self.arguments.clone(),
            context: agent_run.context.clone(),
            budget,
            limits: agent_run.limits(),
        }
    }
}
