//! Reads the files and links that a task names, and the passages of documents that fit it, before
//! the model is asked, so that it need not think of looking.

pub(in crate::agent) mod mentions;
mod passages;
mod vocabulary;
mod wording;

use std::sync::Arc;

use futures_util::future::try_join_all;
use itertools::Itertools;
use serde_json::{Value, json};

use self::{mentions::FileMention, wording::Inquiry};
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
    tools::{self, Call, Context, Located, Output, ToolError, policy::Decision},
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
    let mut wanted = files(agent_run, toolset, task, sent).await;
    wanted.extend(links(agent_run, toolset));
    let mut allowed = Vec::new();
    for one in wanted {
        if runs_unasked(agent_run, &one).await? {
            allowed.push(one);
        }
    }

    let quarter = agent_run.window().part(4);
    let share = quarter.part(allowed.len() + 1);
    let (cited, passages) = passages(agent_run, toolset, task, &allowed, share).await?;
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

/// What the agent's documents say about the task, apart from the files that are read whole.
async fn passages(
    agent_run: &AgentRun,
    toolset: &Toolset,
    task: &Task,
    read_whole: &[Wanted<'_>],
    budget: TokenBudget,
) -> Result<(Vec<Source>, String), StoreError> {
    if let Some(tool) = toolset.tool(tool_names::SEARCH_DOCUMENTS)
        && let Some(inquiry) = Inquiry::of(&task.words)
    {
        let search = Wanted {
            tool,
            name: String::new(),
            arguments: json!({"query": inquiry.text}),
            is_missing: false,
        };
        if runs_unasked(agent_run, &search).await? {
            let names: Vec<_> = read_whole.iter().map(|one| one.name.as_str()).collect();
            return Ok(passages::find(agent_run, &inquiry, &names, budget).await);
        }
    }
    Ok(Default::default())
}

/// The files that the task names. A subagent also gets those attached to the person's message,
/// which the agent that the person spoke to was shown with it.
async fn files<'a>(
    agent_run: &AgentRun,
    toolset: &'a Toolset,
    task: &Task,
    sent: &SentFiles,
) -> Vec<Wanted<'a>> {
    let Some(tool) = toolset.tool(tool_names::READ) else {
        return Vec::new();
    };
    let mut mentioned = Vec::new();
    for mention in mentions::files(&task.words) {
        match sent.meant_by(&mention.name, agent_run) {
            Meant::Attached => {}
            Meant::SentEarlier(path) => mentioned.push(FileMention::certain(path)),
            Meant::Other => mentioned.push(mention),
        }
    }
    if agent_run.is_delegated() {
        let attachments = agent_run.request().files.iter();
        let paths = attachments.map(|path| path.to_string_lossy().into_owned());
        let shown = paths.filter(|path| task.attached.contains(path));
        mentioned.splice(..0, shown.map(FileMention::certain));
    }
    if mentioned.is_empty() {
        return Vec::new();
    }
    let context = agent_run.context.clone();
    let search = tokio::task::spawn_blocking(move || locate_all(&context, mentioned));
    let located = search.await.unwrap_or_default();
    let wanted = located.into_iter().map(|(name, is_missing)| Wanted {
        tool,
        arguments: json!({"path": name}),
        name,
        is_missing,
    });
    wanted.collect()
}

/// Each file's path, and whether it is missing.
fn locate_all(context: &Arc<Context>, mentioned: Vec<FileMention>) -> Vec<(String, bool)> {
    let locate =
        |mention: FileMention| match tools::locate(context, &mention.name, mention.is_certain) {
            Located::At(path) => Some((path, false)),
            Located::Nowhere if mention.is_certain => Some((mention.name, true)),
            Located::Nowhere | Located::NoPlainFile => None,
        };
    let located = mentioned.into_iter().filter_map(locate);
    located.unique().take(MAX_FILES).collect()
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
    match wanted.tool.tool.intent(&call) {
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
    let text = files.fit("page.txt", text, budget).await;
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
