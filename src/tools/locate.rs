//! Finds the files that a person means by their names.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use itertools::Itertools;

use super::{Context, documents, paths::ResolvedPath, search};
use crate::{domain::effect::Effect, util::files};

/// The folders may be huge or stalled, and a turn waits for this.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// What a person has called a file.
#[derive(Clone)]
pub struct Name {
    /// The longest first, since nothing shows where a name with spaces begins.
    pub spellings: Vec<String>,
    /// It may also be the end of a path, in any letter case.
    pub in_any_folder: bool,
}

/// Where a name leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Located {
    /// To a file in the workspace or of the conversation, by the path that `Read` takes.
    At(String),
    /// To a document outside the workspace, which can only be searched.
    Document(PathBuf),
    Nowhere,
    /// To a folder, to several files or to a place that is not open to everyone. Or there was no
    /// time to look everywhere.
    Unclear,
}

/// Where each name leads. The workspace comes before the folders of documents.
pub async fn locate(context: &Arc<Context>, names: &[Name]) -> Vec<Located> {
    let unclear = vec![Located::Unclear; names.len()];
    let in_workspace = in_time(context, names, unclear, |context, names, _| {
        let as_paths = names.iter().map(|name| as_path(context, name)).collect();
        let workspace = std::slice::from_ref(&context.config.workspace);
        search_folders(context, workspace, names, as_paths, workspace_file)
    });
    let located = in_workspace.await;

    let config = &context.config;
    let folders = config.all_document_folders().map(|it| it.path.clone());
    let mut outside = folders
        .filter(|it| !it.starts_with(&config.workspace))
        .unique()
        .collect_vec();
    if outside.is_empty() || open_ones(names, &located).is_empty() {
        return located;
    }
    let absent = context.library.absent_folders(TIME_LIMIT).await;
    let count = outside.len();
    outside.retain(|folder| absent.iter().all(|(other, _)| other != folder));
    let is_everywhere = outside.len() == count;
    let mut located = in_time(context, names, located, move |context, names, located| {
        search_folders(context, &outside, names, located, document)
    })
    .await;
    if !is_everywhere {
        located = undecided(located);
    }
    located
}

/// Improves on what is known so far, off the async thread.
async fn in_time(
    context: &Arc<Context>,
    names: &[Name],
    so_far: Vec<Located>,
    look: impl FnOnce(&Context, &[Name], Vec<Located>) -> Vec<Located> + Send + 'static,
) -> Vec<Located> {
    let (context, names, known) = (context.clone(), names.to_vec(), so_far.clone());
    let looking = files::off_thread(move || look(&context, &names, known));
    // A walk keeps to the limit by itself, unless its disk stalls.
    let located = tokio::time::timeout(2 * TIME_LIMIT, looking).await;
    located.unwrap_or_else(|_| undecided(so_far))
}

/// A file is not called missing unless it has been looked for everywhere.
fn undecided(mut located: Vec<Located>) -> Vec<Located> {
    for one in located.iter_mut().filter(|it| **it == Located::Nowhere) {
        *one = Located::Unclear;
    }
    located
}

fn as_path(context: &Context, name: &Name) -> Located {
    let mut located = Located::Nowhere;
    for spelling in &name.spellings {
        located = match ResolvedPath::find(context, spelling) {
            Ok(path) if path.reading().effect != Effect::Read => Located::Unclear,
            Ok(path) if path.real.is_file() => return Located::At(path.name()),
            Ok(path) if !path.real.exists() => Located::Nowhere,
            _ => Located::Unclear,
        };
    }
    located
}

/// The positions of the names that are still to be looked for.
fn open_ones(names: &[Name], located: &[Located]) -> Vec<usize> {
    let is_open = |at: &usize| names[*at].in_any_folder && located[*at] == Located::Nowhere;
    (0..names.len()).filter(is_open).collect()
}

/// One walk serves all names. `judge` says what a file that fits comes to, if it counts at all.
fn search_folders(
    context: &Context,
    folders: &[PathBuf],
    names: &[Name],
    mut located: Vec<Located>,
    judge: fn(&Context, &Path) -> Option<Located>,
) -> Vec<Located> {
    let open = open_ones(names, &located).into_iter();
    let mut searches = open.map(|at| (at, Search::of(&names[at]))).collect_vec();
    if searches.is_empty() {
        return located;
    }
    let began = Instant::now();
    let entries = folders
        .iter()
        .flat_map(|folder| search::walk(context, folder));
    for entry in entries
        .flatten()
        .take_while(|_| began.elapsed() < TIME_LIMIT)
    {
        let lowercase = files::lowercase(entry.path());
        for (_, search) in &mut searches {
            if let Some(rank) = search.rank_of(&lowercase)
                && entry.path().is_file()
                && let Some(found) = judge(context, entry.path())
            {
                search.add(rank, found);
            }
        }
    }
    for (at, search) in searches {
        located[at] = search.best.map_or(Located::Nowhere, |(_, found)| found);
    }
    if began.elapsed() >= TIME_LIMIT {
        return undecided(located);
    }
    located
}

fn workspace_file(context: &Context, file: &Path) -> Option<Located> {
    let path = ResolvedPath::find(context, file).ok()?;
    Some(Located::At(path.name()))
}

/// Another agent's document is not missing. A private one must seem to be.
fn document(context: &Context, file: &Path) -> Option<Located> {
    if documents::is_visible(context, file) {
        return Some(Located::Document(file.to_owned()));
    }
    let is_secret = context.config.is_private_document(file) && !context.is_owner_alone();
    (!is_secret).then_some(Located::Unclear)
}

/// The search for one name.
struct Search {
    spellings: Vec<PathBuf>,
    /// With the position of the spelling that it fits.
    best: Option<(usize, Located)>,
}

impl Search {
    fn of(name: &Name) -> Self {
        let spellings = name.spellings.iter().map(Path::new).map(files::lowercase);
        Self {
            spellings: spellings.collect(),
            best: None,
        }
    }

    fn rank_of(&self, lowercase: &Path) -> Option<usize> {
        self.spellings.iter().position(|it| lowercase.ends_with(it))
    }

    fn add(&mut self, rank: usize, found: Located) {
        self.best = match self.best.take() {
            Some((best, other)) if best == rank && other != found => Some((rank, Located::Unclear)),
            Some((best, other)) if best < rank => Some((best, other)),
            _ => Some((rank, found)),
        };
    }
}
