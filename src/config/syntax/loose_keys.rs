//! Finds keys and their entries in front matter that may not be YAML at all.

use std::sync::LazyLock;

use regex::Regex;

use crate::util::text;

/// Something on a line that looks like a key.
pub struct LooseKey<'a> {
    pub name: &'a str,
    /// All of the line before it.
    pub before: &'a str,
    /// The rest of the line.
    pub after: &'a str,
}

impl LooseKey<'_> {
    /// How many letters are wrong, if it means this key. Case and separators do not count.
    pub fn slips_from(&self, folded_key: &str) -> usize {
        strsim::damerau_levenshtein(&text::folded(self.name), folded_key)
    }
}

pub fn keys_in(line: &str) -> impl Iterator<Item = LooseKey<'_>> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?:^|[{,])\s*["']?(\w[\w -]{0,20}?)["']?\s*[:=\[]"#;
        Regex::new(pattern).expect("valid")
    });
    KEY.captures_iter(line).filter_map(move |found| {
        let name = found.get(1)?;
        Some(LooseKey {
            name: name.as_str(),
            before: &line[..name.start()],
            after: &line[found.get_match().end()..],
        })
    })
}

/// The entries after each key that is meant, on its line and on those that belong to it.
pub fn entries_under(fields: &str, is_meant: impl Fn(&LooseKey) -> bool) -> Vec<String> {
    let mut entries = Vec::new();
    let mut is_under_key = false;
    for line in fields.lines() {
        let value = keys_in(line).find(&is_meant).map(|key| key.after);
        let goes_on = !line.starts_with(char::is_alphanumeric);
        is_under_key = value.is_some() || is_under_key && goes_on;
        if is_under_key {
            entries.extend(entries_in(value.unwrap_or(line)));
        }
    }
    entries
}

fn entries_in(line: &str) -> impl Iterator<Item = String> {
    let (list, _comment) = line.split_once(" #").unwrap_or((line, ""));
    let entries = list.split([',', '[', ']']).map(bare);
    let entries = entries.filter(|entry| !entry.is_empty() && !entry.starts_with('#'));
    entries.map(str::to_owned)
}

/// An entry without its list mark and quotes.
pub fn bare(entry: &str) -> &str {
    let entry = entry.trim().trim_start_matches('-').trim();
    entry.trim_matches(['"', '\'', '“', '”'])
}
