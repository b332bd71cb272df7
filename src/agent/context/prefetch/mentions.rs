//! Finds the files and links that a message names.

use std::{path::Path, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

/// Each costs a look at the disk.
const MAX_CANDIDATES: usize = 30;
/// A word that ends like this is a file's name, and no domain or abbreviation.
const EXTENSIONS: [&str; 42] = [
    "c", "cfg", "conf", "cpp", "cs", "css", "csv", "doc", "docx", "epub", "go", "h", "htm", "html",
    "ics", "ini", "java", "js", "json", "jsx", "kt", "log", "lua", "md", "ods", "odt", "pdf",
    "php", "pptx", "py", "rb", "rs", "sh", "sql", "toml", "ts", "tsx", "txt", "xlsx", "xml",
    "yaml", "yml",
];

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
    /// It can hardly be anything else, so it is worth saying if there is no such file.
    pub is_certain: bool,
}

impl FileMention {
    pub fn certain(name: String) -> Self {
        Self {
            name,
            is_certain: true,
        }
    }

    fn possible(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            is_certain: false,
        }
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
        mentions.push(FileMention {
            name: ascii_end.to_owned(),
            is_certain: is_file_name(ascii_end) && !is_end_of_longer_name,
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

fn is_file_name(word: &str) -> bool {
    let Some(extension) = Path::new(word).extension() else {
        return false;
    };
    let is_a_product = extension == "js" && word.starts_with(char::is_uppercase);
    let is_known = EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known));
    is_known && !is_a_product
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
        let certain = files(message).into_iter().filter(|file| file.is_certain);
        certain.map(|file| file.name).collect()
    }

    #[test]
    fn files_are_found_as_people_write_them() {
        for (message, name) in [
            ("See plans/roof.md.", "plans/roof.md"),
            ("(in `Übersicht.TXT`)?", "Übersicht.TXT"),
            ("**@a-b_c.tar.json**: why?", "a-b_c.tar.json"),
            ("请看plans/roof.md里面", "plans/roof.md"),
        ] {
            assert_eq!(certain_files(message), [name], "{message}");
        }
        let spaced = files("Open \"my plans.md\" please");
        assert_eq!(spaced[0], FileMention::possible("my plans.md"));
        assert!(spaced.iter().all(|file| !file.is_certain));
    }

    #[test]
    fn other_words_with_dots_are_not_said_to_be_missing() {
        let message = "e.g. Node.js on example.com, and/or 3.5 https://example.org/a.txt\n\
            > their.txt\n```\nopen('b.txt')\n```";
        assert_eq!(certain_files(message), [""; 0]);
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
