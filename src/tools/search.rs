//! `Glob` and `Grep`.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use async_trait::async_trait;
use globset::GlobBuilder;
use regex::RegexBuilder;

use super::{
    Call, Intent, Output, Tool, ToolError, ToolResult,
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    util::text,
};

const MAX_RESULTS: usize = 200;
const TIME_LIMIT: Duration = Duration::from_secs(10);

pub struct Glob;

/// The folder that a pattern starts with, and the rest.
fn split(pattern: &str) -> (&str, &str) {
    let literal = pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len());
    pattern.split_at(pattern[..literal].rfind('/').map_or(0, |slash| slash + 1))
}

#[async_trait]
impl Tool for Glob {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::GLOB,
            "Find files by name, such as **/*.md.",
            &["pattern"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(ResolvedPath::seek(&call.context, split(call.text("pattern")).0)?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(|call| {
            let (folder, rest) = split(call.text("pattern"));
            // As in .gitignore, a pattern without a slash matches at any depth.
            let rest = if folder.is_empty() && !rest.contains('/') || rest.is_empty() {
                format!("**/{}", if rest.is_empty() { "*" } else { rest })
            } else {
                rest.to_owned()
            };
            let glob = GlobBuilder::new(&rest)
                .literal_separator(true)
                .build()
                .map_err(|error| format!("That is not a glob: {}.", error.kind()))?;
            let (glob, root) = (
                glob.compile_matcher(),
                ResolvedPath::seek(&call.context, folder)?,
            );
            let matches = |resolved: &ResolvedPath| {
                resolved
                    .real
                    .strip_prefix(&root.real)
                    .is_ok_and(|path| glob.is_match(path))
            };
            Ok(search(call, &root, |resolved| {
                Vec::from_iter(matches(resolved).then(|| resolved.name()))
            }))
        })
        .await
    }
}

pub struct Grep;

#[async_trait]
impl Tool for Grep {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::GREP,
            "Search files for a regular expression.",
            &["pattern", "path?"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(ResolvedPath::seek(&call.context, call.text("path"))?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(|call| {
            let (pattern, root) = (
                call.text("pattern"),
                ResolvedPath::seek(&call.context, call.text("path"))?,
            );
            let build = |source: &str| {
                RegexBuilder::new(source)
                    .case_insensitive(!pattern.contains(char::is_uppercase))
                    .build()
            };
            // A pattern such as `main(` was meant literally.
            let regex = build(pattern)
                .or_else(|_| build(&regex::escape(pattern)))
                .map_err(|_| "That pattern is too long.")?;
            let read = |resolved: &ResolvedPath| -> Result<String, ToolError> {
                let text = text::decode(&resolved.read(MAX_FILE_BYTES)?)
                    .ok_or_else(|| format!("{} is a binary file.", resolved.name()))?;
                // Masked first, or matches would spell a secret out letter by letter.
                Ok(call.context.config.secrets.mask(&text))
            };
            if !root.real.is_dir() {
                read(&root)?;
            }
            Ok(search(call, &root, |resolved| {
                let text = read(resolved).unwrap_or_default();
                let found = (1..)
                    .zip(text.lines())
                    .filter_map(|(n, line)| Some((n, line, regex.find(line)?.start())));
                let excerpt = |line: &str, at: usize| {
                    text::clip(
                        line[line.floor_char_boundary(at.saturating_sub(100))..].trim(),
                        240,
                    )
                };
                found
                    .take(MAX_RESULTS + 1)
                    .map(|(n, line, at)| format!("{}:{n}: {}", resolved.name(), excerpt(line, at)))
                    .collect()
            }))
        })
        .await
    }
}

/// Collects what `look` finds in each file under `root`, skipping what Git ignores and what `Read` is denied.
fn search(call: &Call, root: &ResolvedPath, look: impl Fn(&ResolvedPath) -> Vec<String>) -> Output {
    let (config, began, mut found) = (&call.context.config, Instant::now(), Vec::new());
    let sealed: Vec<PathBuf> = config.sealed.clone();
    let member = if call.context.turn.request.person.is_owner() {
        &[][..]
    } else {
        &config.permissions.members_deny
    };
    let closed: Vec<_> = config
        .permissions
        .deny
        .iter()
        .chain(&config.permissions.ask)
        .chain(member)
        .filter(|p| p.subject.is_some())
        .collect();
    let mut walk = ignore::WalkBuilder::new(&root.real);
    walk.hidden(false)
        .parents(false)
        .git_global(false)
        .sort_by_file_path(Path::cmp);
    walk.filter_entry(move |entry| {
        entry.file_name() != ".git" && !sealed.iter().any(|path| path == entry.path())
    });
    for entry in walk.build().flatten() {
        let resolved = entry
            .file_type()
            .filter(std::fs::FileType::is_file)
            .and_then(|_| ResolvedPath::find(&call.context, entry.path()).ok());
        if let Some(resolved) = resolved.filter(|resolved| {
            !closed
                .iter()
                .any(|pattern| pattern.catches(tool_names::READ, &resolved.name()))
        }) {
            found.extend(look(&resolved));
        }
        if found.len() > MAX_RESULTS || began.elapsed() > TIME_LIMIT {
            found.truncate(MAX_RESULTS);
            found.push("[Stopped early. Search for something narrower.]".to_owned());
            break;
        }
    }
    if found.is_empty() {
        "Nothing matches.".into()
    } else {
        found.join("\n").into()
    }
}
