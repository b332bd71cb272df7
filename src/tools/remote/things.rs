//! Finds the things among a server's rows: what each is called, and by which id it goes.

use itertools::Itertools;

use super::{content::Content, naming};
use crate::{
    domain::thing::{Row, Thing},
    util::text::{self, WordIndex, terms},
};

/// The fields that hold a name for people, the likeliest first, without case or separators.
const LABELS: [&str; 14] = [
    "title",
    "summary",
    "friendlyname",
    "displayname",
    "name",
    "names",
    "label",
    "subject",
    "alias",
    "hostname",
    "filename",
    "content",
    "text",
    "path",
];
/// The fields that hold what sort of thing a row is, where one list has several.
const SORTS: [&str; 3] = ["domain", "kind", "type"];
/// These serve as an id where a row has none.
const ADDRESSES: [&str; 4] = ["url", "uri", "href", "number"];
/// What a thing is doing just now says nothing of which one is meant.
const STATES: [&str; 2] = ["state", "status"];
const MAX_LABEL_CHARACTERS: usize = 120;
const MAX_TRAIT_BYTES: usize = 40;
const MAX_THINGS: usize = 20_000;

/// The things of one result or prompt, ready to be searched.
#[derive(Debug, Default)]
pub struct Things {
    pub all: Vec<Thing>,
    index: WordIndex,
}

impl Things {
    /// `noun` is what the tool's name calls them.
    pub fn of(content: &Content, noun: &str) -> Self {
        let rows = content.rows().chain(&content.record);
        let things = rows.filter_map(|row| thing(row.clone(), noun));
        things.take(MAX_THINGS).collect()
    }

    /// Those that have any of the stems in their label, traits or noun, with their scores.
    pub fn search(&self, stems: &[String]) -> impl Iterator<Item = (&Thing, f64)> {
        let found = self.index.search(stems).into_iter();
        found.map(|(position, score)| (&self.all[position], score))
    }
}

impl FromIterator<Thing> for Things {
    fn from_iter<I: IntoIterator<Item = Thing>>(all: I) -> Self {
        let all = Vec::from_iter(all);
        let mut index = WordIndex::default();
        for thing in &all {
            let traits = thing.traits.iter().map(|it| (it.as_str(), 1.0));
            index.add(traits.chain([(&*thing.label, 3.0), (&*thing.noun, 1.0)]));
        }
        Self { all, index }
    }
}

/// None if the row has no name for people.
pub fn thing(row: Row, noun: &str) -> Option<Thing> {
    let plain_names: Vec<_> = row.iter().map(|(name, _)| plain_name(name)).collect();
    let first_of = |wanted: &[&str]| {
        let mut found = wanted
            .iter()
            .flat_map(|name| plain_names.iter().positions(move |it| it == name));
        // A nested name, such as `project.name`, is mostly another thing's.
        found.find(|cell| !row[*cell].0.contains('.') || plain_names[*cell] == "friendlyname")
    };
    let label = first_of(&LABELS)?;
    let sort = first_of(&SORTS).filter(|cell| noun.is_empty() || plain_names[*cell] == "domain");
    let id = id_among(&row, noun).or_else(|| first_of(&ADDRESSES));

    let is_trait = |(cell, (_, value)): &(usize, &(String, String))| {
        ![Some(label), sort, id].contains(&Some(*cell))
            && !STATES.contains(&plain_names[*cell].as_str())
            && is_in_words(value)
    };
    let traits = row.iter().enumerate().filter(is_trait);
    Some(Thing {
        // Docker starts a container's name with a slash.
        label: text::clip(without_slash(&row[label].1), MAX_LABEL_CHARACTERS),
        id: id.map(|cell| row[cell].clone()),
        noun: sort.map_or_else(|| noun.to_owned(), |cell| row[cell].1.replace('_', " ")),
        traits: traits.map(|(_, (_, value))| value.clone()).collect(),
        row,
    })
}

fn plain_name(field: &str) -> String {
    text::folded(field.rsplit('.').next().unwrap_or(field))
}

fn without_slash(name: &str) -> &str {
    name.strip_prefix('/')
        .filter(|rest| !rest.contains('/'))
        .unwrap_or(name)
}

/// Its own id, and not that of its project or its owner.
fn id_among(row: &Row, noun: &str) -> Option<usize> {
    let ids = row
        .iter()
        .positions(|(name, _)| !name.contains('.') && naming::is_identifying(name));
    ids.min_by_key(|cell| {
        let words = terms::words_of_name(&row[*cell].0);
        (words.len() > 1, !noun.contains(&words[0]))
    })
}

fn is_in_words(value: &str) -> bool {
    value.len() <= MAX_TRAIT_BYTES
        && value.starts_with(char::is_alphabetic)
        && !value.contains([':', '/', '{'])
        && !["true", "false"].contains(&value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_thing_has_its_own_label_and_id() {
        let mut content = Content::default();
        content.add_json(json!([
            {"bed": {"name": "North"}, "bed_id": 3, "seedId": 9, "Names": ["/pea"], "by": "Ann"},
            {"weight": 4},
        ]));
        let things = Things::of(&content, "seed");
        assert_eq!(things.all.iter().join("; "), "seed “pea”, seedId 9");
        assert_eq!(things.search(&terms::of_subject("Ann's peas")).count(), 1);
    }
}
