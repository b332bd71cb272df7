//! Markdown files with YAML front matter: agents, schedules and skills.

use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use regex::Regex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{
    front_matter,
    read::{self, UnknownKeys},
    yaml,
};
use crate::{
    config::problem::{Problem, Source},
    util::files,
};

/// A Markdown file, split at the end of its front matter.
pub struct MarkdownFile {
    /// The front matter, with the file's own line numbers.
    pub source: Source,
    pub body: String,
}

impl MarkdownFile {
    /// If the file is of no use, the problem ends with `consequence`.
    pub fn read(path: &Path, consequence: &str) -> Result<Self, Problem> {
        let skip = |why: &str| Problem::skip(path, format!("{why} {consequence}"));
        let text =
            files::read_text(path).map_err(|error| skip(&format!("cannot be read: {error}.")))?;
        let Some((front, body)) = front_matter(&text) else {
            let why = "has no front matter. Start it with the fields between two `---` lines.";
            return Err(skip(why));
        };
        Ok(Self {
            source: Source::new(path, &front),
            body: body.trim().to_owned(),
        })
    }

    /// The front matter as a `T`. Mistakes are reported to `source`.
    pub fn fields<T: DeserializeOwned + JsonSchema>(&self, unknown: UnknownKeys) -> Option<T> {
        let value = yaml::parse(&self.source)?;
        read::typed(value, &self.source.root(), unknown)
    }
}

/// The Markdown files of a folder, without its README.
pub fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths = files::entries(folder);
    paths.retain(|path| is_own(path));
    paths
}

/// Whether it is a Markdown file, and not a README about the others.
pub fn is_own(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    let first_name = path.file_prefix().unwrap_or_default();
    extension.eq_ignore_ascii_case("md") && !first_name.eq_ignore_ascii_case("readme")
}

/// The front matter as YAML, with each line where it was in `text`, and the body.
pub fn front_matter(text: &str) -> Option<(String, &str)> {
    let (front, body) = split(text)?;
    if yaml::is_valid(&front) {
        return Some((front, body));
    }
    Some((front_matter::mended(&front), body))
}

/// Like [`front_matter`], with the fields as they are written.
pub fn split(text: &str) -> Option<(String, &str)> {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\A\s*---[ \t]*\n").expect("valid"));
    static CLOSING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\z)").expect("valid"));
    // With no fields, the two fences share a line break.
    let fields_start = OPENING.find(text)?.end() - 1;
    let closing = CLOSING.find_at(text, fields_start)?;
    let lines_before = text[..fields_start].matches('\n').count();
    let fields = &text[fields_start..closing.start()];
    Some(("\n".repeat(lines_before) + fields, &text[closing.end()..]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn front_matter_is_read_as_people_write_it() {
        let text = "\n--- \ndescription: Use when: asked\nschedule: */5 * * * *\n---\nBody\n---\n";
        let (front, body) = front_matter(text).unwrap();
        let value = yaml::parse(&Source::new("f".as_ref(), &front)).unwrap();
        assert_eq!(
            value,
            json!({"description": "Use when: asked", "schedule": "*/5 * * * *"})
        );
        assert_eq!(body, "Body\n---\n");
        assert_eq!(front_matter("---\n---"), Some((String::new(), "")));
        assert_eq!(front_matter("---\nname: unclosed\n"), None);
    }
}
