//! `Glob` and `Grep`.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, Walk, WalkBuilder};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Context, Intent, Output, Tool, ToolError, ToolResult,
    guidance::{self, Purpose},
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec_of,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    util::text,
};

const MAX_RESULTS: usize = 200;
const TIME_LIMIT: Duration = Duration::from_secs(10);
const MAX_BYTES_BEFORE_MATCH: usize = 100;
const MAX_EXCERPT_CHARACTERS: usize = 240;

/// Lists the files whose paths match a pattern.
pub struct Glob;

#[derive(Deserialize, JsonSchema)]
struct GlobArguments {
    pattern: String,
    // Claude Code's agents give the folder apart.
    #[serde(default)]
    #[schemars(skip)]
    path: Option<String>,
}

impl GlobArguments {
    /// The folder to search, and the pattern for the paths in it.
    fn folder_and_rest(&self) -> (String, &str) {
        let (folder, rest) = split_off_folder(&self.pattern);
        let start = Path::new(self.path.as_deref().unwrap_or_default());
        (start.join(folder).to_string_lossy().into_owned(), rest)
    }
}

#[async_trait]
impl Tool for Glob {
    fn spec(&self) -> ToolSpec {
        spec_of::<GlobArguments>(tool_names::GLOB, "Find files by name, such as **/*.md.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let (folder, _) = call.parse::<GlobArguments>()?.folder_and_rest();
        Ok(ResolvedPath::seek(&call.context, &folder)?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(find_files).await
    }
}

fn find_files(call: &Call) -> ToolResult {
    let arguments: GlobArguments = call.parse()?;
    let (folder, rest) = arguments.folder_and_rest();
    let glob = compile_glob(&folder, rest)?;
    let root = ResolvedPath::seek(&call.context, &folder)?;
    Ok(search(
        &call.context,
        tool_names::GLOB,
        &root,
        |file| match file.real.strip_prefix(&root.real) {
            Ok(path) if glob.is_match(path) => vec![file.name()],
            _ => Vec::new(),
        },
    ))
}

/// The folder that a pattern starts with, and the rest.
fn split_off_folder(pattern: &str) -> (&str, &str) {
    let first_wildcard = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
    match pattern[..first_wildcard].rfind('/') {
        Some(slash) => pattern.split_at(slash + 1),
        None => ("", pattern),
    }
}

/// Compiles `rest`, which is matched against paths as seen from `folder`.
fn compile_glob(folder: &str, rest: &str) -> Result<GlobMatcher, String> {
    let source = if rest.is_empty() {
        "**/*".to_owned()
    } else if folder.is_empty() && !rest.contains('/') {
        // As in .gitignore, a pattern without a slash matches at any depth.
        format!("**/{rest}")
    } else {
        rest.to_owned()
    };
    match GlobBuilder::new(&source).literal_separator(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(format!("That is not a glob: {}.", error.kind())),
    }
}

/// Lists the lines that match a regular expression.
pub struct Grep;

#[derive(Deserialize, JsonSchema)]
struct GrepArguments {
    pattern: String,
    #[serde(default)]
    path: String,
}

#[async_trait]
impl Tool for Grep {
    fn spec(&self) -> ToolSpec {
        spec_of::<GrepArguments>(tool_names::GREP, "Search files for a regular expression.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let GrepArguments { path, .. } = call.parse()?;
        Ok(ResolvedPath::seek(&call.context, &path)?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(find_lines).await
    }
}

fn find_lines(call: &Call) -> ToolResult {
    let GrepArguments { pattern, path } = call.parse()?;
    let context = &call.context;
    let root = ResolvedPath::seek(context, &path)?;
    let regex = compile_regex(&pattern)?;
    if !root.real.is_dir() {
        // The search passes over what it cannot read. A file that was named deserves the reason.
        masked_text(context, &root)?;
    }
    Ok(search(
        context,
        tool_names::GREP,
        &root,
        |file| match masked_text(context, file) {
            Ok(text) => matching_lines(&file.name(), &text, &regex),
            Err(_) => Vec::new(),
        },
    ))
}

/// Case matters only if the pattern has a capital.
fn compile_regex(pattern: &str) -> Result<Regex, &'static str> {
    let any_case = !pattern.contains(char::is_uppercase);
    let compile = |source: &str| RegexBuilder::new(source).case_insensitive(any_case).build();
    if let Ok(regex) = compile(pattern) {
        return Ok(regex);
    }
    // A pattern such as `main(` was meant literally.
    compile(&regex::escape(pattern)).map_err(|_| "That pattern is too long.")
}

/// Masked before it is searched, or matches would spell a secret out letter by letter.
fn masked_text(context: &Context, file: &ResolvedPath) -> Result<String, ToolError> {
    match text::decode(&file.read(MAX_FILE_BYTES)?) {
        Some(text) => Ok(context.config.secrets.mask(&text)),
        None => Err(format!("{} is a binary file.", file.name()).into()),
    }
}

fn matching_lines(file_name: &str, text: &str, regex: &Regex) -> Vec<String> {
    let mut results = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let Some(found) = regex.find(line) else {
            continue;
        };
        let start = line.floor_char_boundary(found.start().saturating_sub(MAX_BYTES_BEFORE_MATCH));
        let excerpt = text::clip(line[start..].trim(), MAX_EXCERPT_CHARACTERS);
        results.push(format!("{file_name}:{number}: {excerpt}"));
        if results.len() > MAX_RESULTS {
            break;
        }
    }
    results
}

/// Collects what `look` finds in each file under `root` that `Read` could open without asking.
fn search(
    context: &Context,
    tool: &str,
    root: &ResolvedPath,
    look: impl Fn(&ResolvedPath) -> Vec<String>,
) -> Output {
    let began = Instant::now();
    let named = root.target();
    let mut results = Vec::new();
    for entry in walk(context, &root.real).flatten() {
        if let Some(file) = plain_file(root, &entry)
            && file.is_open_to(tool, Some(&named))
        {
            results.extend(look(&file));
        }
        if results.len() > MAX_RESULTS || began.elapsed() > TIME_LIMIT {
            results.truncate(MAX_RESULTS);
            results.push("[Stopped early. Search for something narrower.]".to_owned());
            break;
        }
    }
    if results.is_empty() {
        return "Nothing matches.".into();
    }
    results.join("\n").into()
}

/// Everything under `root` in name order, but for what is sealed and what Git ignores.
pub(super) fn walk(context: &Context, root: &Path) -> Walk {
    let sealed = context.config.sealed.clone();
    let is_wanted = move |entry: &DirEntry| {
        entry.file_name() != ".git" && !sealed.iter().any(|path| path == entry.path())
    };
    WalkBuilder::new(root)
        .hidden(false)
        .parents(false)
        .git_global(false)
        .sort_by_file_path(Path::cmp)
        .filter_entry(is_wanted)
        .build()
}

fn plain_file<'a>(root: &ResolvedPath<'a>, entry: &DirEntry) -> Option<ResolvedPath<'a>> {
    if entry.file_type()?.is_file() {
        root.descend_to(entry.path())
    } else {
        None
    }
}
