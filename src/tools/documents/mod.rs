//! `SearchDocuments`, and what it shares with prefetching: who sees which file, and how a passage
//! is shown.

mod embedder;

use std::{path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::embedder::HostEmbedder;
use super::{
    Call, Context, Output, Tool, ToolResult,
    guidance::{self, Purpose},
    policy, reach, spec_of,
};
use crate::{
    documents::{Found, IndexError, Passage, Query},
    domain::{message::ToolSpec, step::Source, tool_names, tool_pattern::Pattern},
    model::TokenBudget,
    util::text::{self, search_words},
};

const MAX_PASSAGES: usize = 4;
/// A passage that scores less than this share of the best is not worth reading.
const MIN_SHARE_OF_BEST: f64 = 0.25;
const MAX_QUERY_CHARACTERS: usize = 500;
const MAX_QUERY_WORDS: usize = 48;
/// How long a search waits for files that are still being read.
const PATIENCE: Duration = Duration::from_secs(8);
const MAX_NAME_CHARACTERS: usize = 200;
const MAX_TITLES: u32 = 30;
const MAX_NAMED_FAILURES: usize = 3;
const NOTHING: &str = "Nothing found in the documents.";
const NOTHING_ELSEWHERE: &str = "No other document fits.";
const INCOMPLETE: &str = "[Some documents are still being indexed. A later search may find more.]";

/// Gives the passages of the agent's documents that fit a query best.
pub struct SearchDocuments;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    query: String,
}

#[async_trait]
impl Tool for SearchDocuments {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::SEARCH_DOCUMENTS,
            "Search the owner's own documents, such as manuals, contracts and notes.",
        )
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::DOCUMENTS)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { query: sentence } = call.parse()?;
        let context = &call.context;
        let query = query(context, &sentence, MAX_PASSAGES);
        if query.words.is_empty() {
            return Err("`query` has no words. Say what to look for.".into());
        }
        let found = context.library.search(&query, PATIENCE).await;
        let found = found.map_err(|error| error.to_string())?;

        let remarks = remarks(context, &query, &found).await;
        let remarks = remarks.map_err(|error| error.to_string())?.join("\n");
        let good = near_best(&found.passages, MIN_SHARE_OF_BEST);
        let (sources, passages) = show(context, good, call.budget.beside(&remarks));
        let text = format!("{passages}\n\n{remarks}");
        Ok(Output {
            sources,
            ..Output::from(text.trim())
        })
    }
}

/// What the documents that this run may see are called, if they are few enough to choose among.
pub async fn titles(context: &Arc<Context>) -> Vec<String> {
    let viewer = context.clone();
    let files = context
        .library
        .few_files(MAX_TITLES, move |file| is_visible(&viewer, file));
    let title = |file: &Path| {
        text::label(&context.mask(&file.file_stem().unwrap_or_default().to_string_lossy()))
    };
    files
        .await
        .unwrap_or_default()
        .iter()
        .map(|file| title(file))
        .unique()
        .collect()
}

/// A search among the files that this run may see.
pub fn query(context: &Arc<Context>, sentence: &str, max_passages: usize) -> Query {
    let sentence = text::clip(sentence, MAX_QUERY_CHARACTERS);
    let mut words = search_words::of_query(&sentence);
    if words.is_empty() {
        words = search_words::all_of_query(&sentence);
    }
    words.truncate(MAX_QUERY_WORDS);
    let context = context.clone();
    Query {
        sentence: Some(sentence),
        words,
        max_passages,
        is_visible: Arc::new(move |file| is_visible(&context, file)),
    }
}

/// The first passages, as far as they score this share of the first one.
pub fn near_best(passages: &[Passage], share: f64) -> &[Passage] {
    let is_near = |passage: &&Passage| passage.score >= share * passages[0].score;
    &passages[..passages.iter().take_while(is_near).count()]
}

/// As many of the passages as fit, each under its file and page, and those as sources.
pub fn show(
    context: &Context,
    passages: &[Passage],
    mut budget: TokenBudget,
) -> (Vec<Source>, String) {
    let mut sources = Vec::new();
    let mut texts = Vec::new();
    for (position, passage) in passages.iter().enumerate() {
        let file = name_of(context, &passage.file);
        let name = match passage.page {
            Some(page) => format!("{file}, page {page}"),
            None => file,
        };
        // The settings may have gained a secret since the file was read.
        let masked = context.config.secrets.mask(&passage.text);
        let is_warned = passages[..position]
            .iter()
            .any(|it| it.file == passage.file);
        let warning = match &*passage.caveats {
            caveats if caveats.is_empty() || is_warned => String::new(),
            caveats => format!("[{}]\n", context.config.secrets.mask(caveats)),
        };
        let whole = format!("[From {name}]\n{warning}{masked}\n\n");
        if !sources.is_empty() && !budget.holds(&whole) {
            break;
        }
        texts.push(budget.start_of(&whole).trim_end().to_owned());
        budget = budget.beside(&whole);
        let words = search_words::of_query(&masked).into_iter();
        sources.push(Source {
            tool: tool_names::SEARCH_DOCUMENTS.to_owned(),
            name,
            failure: None,
            words: words.map(|word| word.text).collect(),
            image: None,
        });
    }
    (sources, texts.join("\n\n"))
}

/// A path that `Read` takes. Outside the workspace it starts at the folder's own name, since
/// where that lies is nobody's business.
pub fn name_of(context: &Context, file: &Path) -> String {
    let config = &context.config;
    let folder = config.folder_of_document(&context.agent, file);
    let within_workspace = file.strip_prefix(&config.workspace).ok();
    let within_parent = || file.strip_prefix(folder?.path.parent()?).ok();
    let path = within_workspace.or_else(within_parent).unwrap_or(file);
    let name = text::one_line(&config.secrets.mask(&path.to_string_lossy()));
    text::clip(&name, MAX_NAME_CHARACTERS)
}

/// Whether this run may search in the folder. It does not look at the disk.
fn is_within_reach(context: &Context, folder: &Path) -> bool {
    let config = &context.config;
    config.folder_of_document(&context.agent, folder).is_some()
        && (context.is_owner_alone() || !config.is_private_document(folder))
}

/// It looks at the disk, so call it off the async thread.
pub(super) fn is_visible(context: &Context, file: &Path) -> bool {
    let folder = context.config.folder_of_document(&context.agent, file);
    folder.is_some()
        && !is_all_reading_closed(context)
        && reach::may_read(context, tool_names::SEARCH_DOCUMENTS, file)
}

/// Whether a rule denies or asks about `Read` as a whole, and so about every file.
fn is_all_reading_closed(context: &Context) -> bool {
    let permissions = &context.config.permissions;
    let closes = |rule: &Pattern| rule.tool == tool_names::READ && rule.subject.is_none();
    policy::closes(permissions, context.turn.request.person.rank, closes)
}

/// What the passages may lack. Files that could not be read are named where the answer may be in
/// one of them.
async fn remarks(
    context: &Arc<Context>,
    query: &Query,
    found: &Found,
) -> Result<Vec<String>, IndexError> {
    let mut remarks = Vec::new();
    for (folder, why) in &found.absent {
        if is_within_reach(context, folder) {
            let name = name_of(context, folder);
            remarks.push(format!(
                "[The folder {name} was not searched: {why}. Say so.]"
            ));
        }
    }
    if found.passages.is_empty() {
        let nothing = if remarks.is_empty() {
            NOTHING
        } else {
            NOTHING_ELSEWHERE
        };
        remarks.push(nothing.to_owned());
        let titles = titles(context).await.join(", ");
        if !titles.is_empty() {
            remarks.push(format!(
                "[If one of these may have it, search for its title: {titles}]"
            ));
        }
    }
    if found.is_incomplete {
        remarks.push(INCOMPLETE.to_owned());
    }
    let query = query.outside_of(&found.absent);
    // The best passage comes with its own warning.
    let best = found.passages.first().map(|best| best.file.clone());
    let telling = context.library.failures(move |failures| {
        let is_named = |file: &Path| {
            let name = file.file_stem().unwrap_or_default().to_string_lossy();
            let words = search_words::of_text(&name);
            query.words.iter().any(|word| word.is_among(&words))
        };
        failures
            .into_iter()
            .filter(|(file, _)| {
                best.as_ref()
                    .is_none_or(|best| is_named(file) && best != file)
            })
            .sorted_by_cached_key(|(file, _)| !is_named(file))
            .filter(|(file, _)| (query.is_visible)(file))
            .take(MAX_NAMED_FAILURES)
            .collect_vec()
    });
    for (file, why) in telling.await? {
        let name = name_of(context, &file);
        remarks.push(format!("[{name} {why}]"));
    }
    Ok(remarks)
}
