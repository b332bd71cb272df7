//! Finds the files and links that a message names.

use std::{path::Path, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

/// Each costs a look at the disk.
const MAX_CANDIDATES: usize = 30;
/// A word that ends like this is likely a file's name.
const EXTENSIONS: [&str; 42] = [
    "c", "cfg", "conf", "cpp", "cs", "css", "csv", "doc", "docx", "epub", "go", "h", "htm", "html",
    "ics", "ini", "java", "js", "json", "jsx", "kt", "log", "lua", "md", "ods", "odt", "pdf",
    "php", "pptx", "py", "rb", "rs", "sh", "sql", "toml", "ts", "tsx", "txt", "xlsx", "xml",
    "yaml", "yml",
];
const MOSTLY_SITES: [&str; 3] = ["js", "rs", "sh"];
const SOMETIMES_SITES: [&str; 2] = ["md", "py"];
/// How far before its last word a name with spaces may begin.
const MAX_BYTES_BEFORE: usize = 80;

static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"\w[^\s]*"));
static ABOUT_A_FILE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:edit|file|fix|read|review|script)\W*\z"));
static ASKS_WHAT_IT_IS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:what is|what['’]?s|heard of)\W*\z"));
static QUOTATION_OR_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?ms)```.*?(?:```|\z)|^[ \t]*>>> .*\z|^[ \t]*>[^\n]*"));
static ASIDE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^(?:\[.*\]|\(.*\))$"));
static INLINE_CODE: LazyLock<Regex> = LazyLock::new(|| regex(r"``[^\n]*?``|`[^`\n]*`"));
/// Discord takes a link in `<…>` as one to leave alone, so that is matched too, to be dropped.
static LINK: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"<?[Hh][Tt][Tt][Pp][Ss]?://[^\s<>"`|，。、！？（）「」]+"#));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| regex(r#"[`"“„«]([^`"“”„«»\n]{1,200})[`"”“»]"#));
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    let character = r#"[^\s"'`“”‘’«»()\[\]{}<>,;:!?*|，。、！？：（）「」]"#;
    regex(&format!(
        r"{character}+\.[A-Za-z][A-Za-z0-9]*|{character}+/{character}+"
    ))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A piece of a message that may be a file's name.
#[derive(Debug, PartialEq, Eq)]
pub struct FileMention {
    pub name: String,
    /// The name with some of the words before it, the longest first.
    pub longer: Vec<String>,
    pub likelihood: Likelihood,
}

/// How likely a mention is to be a file's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// Worth trying as a path.
    Possible,
    /// Worth a search through all folders.
    Likely,
    /// It can hardly be anything else, so it is worth saying if there is no such file.
    Certain,
}

impl FileMention {
    pub fn certain(name: String) -> Self {
        Self {
            name,
            longer: Vec::new(),
            likelihood: Likelihood::Certain,
        }
    }

    fn possible(name: &str) -> Self {
        Self {
            likelihood: Likelihood::Possible,
            ..Self::certain(name.to_owned())
        }
    }

    /// All that the file may be called, the longest first.
    pub fn spellings(&self) -> impl Iterator<Item = &String> {
        self.longer.iter().chain([&self.name])
    }
}

/// Whatever looks like a path, outside quotations, code blocks and links.
pub fn files(message: &str) -> Vec<FileMention> {
    let own_words = QUOTATION_OR_BLOCK.replace_all(message, " ");
    let own_words = LINK.replace_all(&own_words, " ");
    let quoted = QUOTED.captures_iter(&own_words).take(MAX_CANDIDATES);
    let mut mentions: Vec<_> = quoted
        .map(|found| FileMention::possible(&found[1]))
        .collect();
    let quoted_count = mentions.len();

    for found in PATH.find_iter(&own_words).take(MAX_CANDIDATES) {
        let word = found.as_str().trim_start_matches('@').trim_end_matches('.');
        // In Chinese or Japanese, no space parts a name from the words before it.
        let ascii_end = word.trim_start_matches(|c: char| c.len_utf8() > 2);
        if ascii_end != word {
            mentions.push(FileMention::possible(word));
        }
        let is_end_of_longer_name = mentions[..quoted_count]
            .iter()
            .any(|quoted| quoted.name.ends_with(&format!(" {word}")));
        let offset = found.as_str().find(ascii_end).unwrap_or_default();
        let before = &own_words[..found.start() + offset];
        let mut likelihood = likelihood(before, ascii_end);
        if is_end_of_longer_name {
            likelihood = likelihood.min(Likelihood::Likely);
        }
        mentions.push(FileMention {
            name: ascii_end.to_owned(),
            longer: with_words_before(before, ascii_end),
            likelihood,
        });
    }
    mentions
}

/// The message without quotations, code blocks, links, and lines that are all in brackets.
pub fn own_words(message: &str) -> String {
    let own_words = QUOTATION_OR_BLOCK.replace_all(message, " ");
    let own_words = ASIDE.replace_all(&own_words, " ");
    LINK.replace_all(&own_words, " ").into_owned()
}

/// Sites and products are named like files too: docs.rs, Node.js, obsidian.md.
fn likelihood(before: &str, word: &str) -> Likelihood {
    let extension = Path::new(word).extension().unwrap_or_default();
    let is_among = |known: &[&str]| known.iter().any(|it| extension.eq_ignore_ascii_case(it));
    if !is_among(&EXTENSIONS) {
        return Likelihood::Possible;
    }
    let may_be_no_file = if is_among(&MOSTLY_SITES) {
        !ABOUT_A_FILE.is_match(before)
    } else {
        is_among(&SOMETIMES_SITES) && ASKS_WHAT_IT_IS.is_match(before)
    };
    if may_be_no_file && !word.contains('/') {
        Likelihood::Likely
    } else {
        Likelihood::Certain
    }
}

/// The name with each number of the words before it on its line, the most first.
fn with_words_before(before: &str, name: &str) -> Vec<String> {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let line = &line[line.ceil_char_boundary(line.len().saturating_sub(MAX_BYTES_BEFORE))..];
    let starts = WORD.find_iter(line).map(|word| word.start());
    starts
        .map(|start| format!("{}{name}", &line[start..]))
        .collect()
}

/// The first links that the person typed: none in `<…>`, in code or in a quotation.
pub fn links(message: &str, most: usize) -> Vec<String> {
    let own_words = QUOTATION_OR_BLOCK.replace_all(message, " ");
    let own_words = INLINE_CODE.replace_all(&own_words, " ");
    LINK.find_iter(&own_words)
        .map(|link| without_punctuation(link.as_str()))
        .filter(|link| !link.starts_with('<'))
        .unique()
        .take(most)
        .map(str::to_owned)
        .collect()
}

/// Drops what belongs to the sentence. A bracket that the link itself opened stays.
fn without_punctuation(link: &str) -> &str {
    let bare = link.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*', '”', ']', ')']);
    let unclosed = bare
        .matches('(')
        .count()
        .saturating_sub(bare.matches(')').count());
    let closing = link[bare.len()..].bytes().take_while(|byte| *byte == b')');
    &link[..bare.len() + closing.count().min(unclosed)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn certain_files(message: &str) -> Vec<String> {
        let certain = files(message)
            .into_iter()
            .filter(|file| file.likelihood == Likelihood::Certain);
        certain.map(|file| file.name).collect()
    }

    #[test]
    fn files_are_found_as_people_write_them() {
        for (message, name) in [
            ("See plans/roof.md.", "plans/roof.md"),
            ("(in `Übersicht.TXT`)?", "Übersicht.TXT"),
            ("**@a-b_c.tar.json**: why?", "a-b_c.tar.json"),
            ("Fix main.rs", "main.rs"),
            ("What is src/main.rs?", "src/main.rs"),
            ("What is in notes.md?", "notes.md"),
            ("请看plans/roof.md里面", "plans/roof.md"),
        ] {
            assert_eq!(certain_files(message), [name], "{message}");
        }
        let spaced = files("Open \"my plans.md\" please");
        assert_eq!(spaced[0], FileMention::possible("my plans.md"));
        assert!(
            spaced
                .iter()
                .all(|file| file.likelihood < Likelihood::Certain)
        );
    }

    #[test]
    fn other_words_with_dots_are_not_said_to_be_missing() {
        let message = "e.g. Node.js on example.com, and/or 3.5 https://example.org/a.txt\n\
            > their.txt\n```\nopen('b.txt')\n```";
        assert_eq!(certain_files(message), [""; 0]);
        let sites = "What is docs.rs? Is next.js on bun.sh good? And what's obsidian.md?";
        assert_eq!(certain_files(sites), [""; 0]);
    }

    #[test]
    fn only_links_that_the_person_typed_count() {
        let message = "> https://quoted.example\n<https://left.example> `https://code.example` \
            (https://a.example/x), [b](https://b.example/A_(b)). https://a.example/x \
            https://c.example?q=1! https://fourth.example";
        assert_eq!(
            links(message, 3),
            [
                "https://a.example/x",
                "https://b.example/A_(b)",
                "https://c.example?q=1"
            ]
        );
    }
}
