//! Files that were sent earlier in the conversation. A run without the history is told of them, and
//! any run may be asked about one by its name.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::prefetch::mentions::{self, FileMention};
use crate::{
    agent::{agent_run::AgentRun, task::Task},
    documents::reader::{Input, Reader, table},
    domain::{request::Mode, tool_names},
    store::StoreError,
    tools::ConversationFiles,
};

const MAX_LISTED: usize = 5;

/// The conversation's earlier attachments, newest first.
#[derive(Default)]
pub struct SentFiles {
    files: Vec<PathBuf>,
    images: Vec<PathBuf>,
}

/// What a file's name in a task stands for.
pub enum Meant {
    /// An attachment of this very message, which comes with it anyway.
    Attached,
    /// An earlier attachment, by its path.
    SentEarlier(String),
    Other,
}

impl SentFiles {
    /// A job or an alert has none: it is no part of what people said.
    pub async fn of(agent_run: &AgentRun) -> Result<Self, StoreError> {
        let mut sent = Self::default();
        let request = agent_run.request();
        if request.limits.scheduled
            || (request.mode == Mode::Background && request.chain.is_empty())
        {
            return Ok(sent);
        }
        let turn = agent_run.context.turn.clone();
        let messages = agent_run.store().read(move |db| db.earlier_files(&turn));
        for saved in messages.await? {
            sent.files.extend(saved.files);
            sent.images.extend(saved.images);
        }
        Ok(sent)
    }

    pub fn newest_table(&self) -> Option<String> {
        let mut paths = self.files.iter().map(|path| path.display().to_string());
        paths.find(|path| table::is_table(path))
    }

    /// The newest file that was sent under this name.
    pub fn meant_by(&self, mention: &FileMention, agent_run: &AgentRun) -> Meant {
        let request = agent_run.request();
        let attached = newest_named(request.files.iter().chain(&request.images), mention);
        let earlier = newest_named(self.files.iter().chain(&self.images), mention);
        match (attached, earlier) {
            (Some(_), _) => Meant::Attached,
            (None, Some(path)) => Meant::SentEarlier(path.to_string_lossy().into_owned()),
            (None, None) => Meant::Other,
        }
    }

    /// The task, with what a run that has not seen these files needs to work on them.
    pub async fn added_to(&self, task: &Task, agent_run: &AgentRun) -> Task {
        let mut task = task.clone();
        if agent_run.conversation().is_some() {
            return task;
        }
        let words = format!("{}\n{}", task.words, agent_run.request().text);
        let mentions = mentions::files(&words);
        let named = |paths: &[PathBuf]| {
            let newest = |mention: &FileMention| newest_named(paths.iter(), mention).cloned();
            mentions
                .iter()
                .filter_map(newest)
                .unique()
                .take(MAX_LISTED)
                .collect_vec()
        };
        task.images.extend(named(&self.images));
        // An agent that has Read gets them by prefetching, which keeps to the rules.
        if !agent_run.agent().tools.offers(tool_names::READ) {
            for file in named(&self.files) {
                let content = text_of(&file, &agent_run.context.reader()).await;
                let shown = format!("\n\nThis was sent earlier, as {}:\n", file.display());
                task.attached.push_str(&(shown + &content));
            }
        }
        let newest = |paths: &[PathBuf]| {
            paths
                .iter()
                .unique()
                .take(MAX_LISTED)
                .cloned()
                .collect_vec()
        };
        let listed = [newest(&self.files), newest(&self.images)].concat();
        if !listed.is_empty() {
            let paths = listed.iter().map(|path| path.display()).join("\n");
            let list = format!("\n\n[Files that were sent earlier, should you need one]\n{paths}");
            task.attached.push_str(&list);
        }
        task
    }
}

/// The longest spelling that any file has counts.
fn newest_named<'a>(
    newest_first: impl Iterator<Item = &'a PathBuf>,
    mention: &FileMention,
) -> Option<&'a PathBuf> {
    let newest_first = newest_first.collect_vec();
    mention.spellings().find_map(|name| {
        let mut paths = newest_first.iter().copied();
        paths.find(|path| ConversationFiles::was_sent_as(path, name))
    })
}

/// What a saved file says, or why it cannot be read.
pub async fn text_of(path: &Path, reader: &Reader) -> String {
    let Ok(bytes) = tokio::fs::read(path).await else {
        return "(It is no longer kept.)".to_owned();
    };
    match reader
        .read(Input::file(&path.to_string_lossy(), bytes))
        .await
    {
        Ok(document) => document.text(),
        Err(why) => format!("(It cannot be read: {why}.)"),
    }
}
