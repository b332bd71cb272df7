//! Finds the known things that some words name. It is all code: labels are matched word by word.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    agent::context::known::Known,
    domain::thing::Thing,
    util::text::{search_words, terms},
};

const MAX_CANDIDATES: usize = 300;
/// In a longer message, one word of a label may be there by chance.
const MAX_WORDS_AROUND_ONE: usize = 4;
const SEVERAL: [&str; 4] = ["all", "every", "both", "each"];
const REFERRING: [&str; 5] = ["it", "that", "they", "them", "those"];
const OWN: [&str; 2] = ["mine", "my"];

/// Stems.
pub type Stems = BTreeSet<String>;

/// A thing, and which of the words are its own.
#[derive(Clone)]
pub struct Match<'a> {
    pub thing: &'a Thing,
    /// In its label, its traits or its noun.
    pub shared: Stems,
    /// Those of them that are not merely its noun.
    pub telling: Stems,
    label: Stems,
    /// The words have all of one of its traits, such as its room or its owner.
    has_whole_trait: bool,
}

pub fn stems(text: &str) -> Stems {
    terms::of_subject(text).into_iter().collect()
}

impl<'a> Match<'a> {
    pub fn of(thing: &'a Thing, words: &Stems) -> Self {
        let label = stems(&thing.label);
        let noun = stems(&thing.noun);
        let traits: Vec<_> = thing.traits.iter().map(|it| stems(it)).collect();
        let id = thing.id.iter().map(|(_, id)| id.to_lowercase());
        let own: Stems = traits
            .iter()
            .flatten()
            .chain(&label)
            .chain(&noun)
            .cloned()
            .chain(id)
            .collect();
        let shared = words & &own;
        Self {
            thing,
            telling: &shared - &noun,
            shared,
            has_whole_trait: traits
                .iter()
                .any(|it| !it.is_empty() && it.is_subset(words)),
            label,
        }
    }

    pub fn has_whole_label(&self) -> bool {
        !self.label.is_empty() && self.label.is_subset(&self.shared)
    }

    pub fn has_whole_trait(&self) -> bool {
        self.has_whole_trait
    }

    /// A name that is said in full counts for most, and then several words of one.
    fn rank(&self) -> (bool, bool, bool) {
        let is_all_in_label = self.shared.len() > 1 && self.shared.is_subset(&self.label);
        (
            self.has_whole_label(),
            is_all_in_label,
            self.has_whole_trait,
        )
    }
}

/// Each thing that shares a word, or whose id is one.
pub fn candidates<'a>(known: &'a Known, words: &str) -> Vec<Match<'a>> {
    let words = stems(words);
    let mut found = known.search(&words.iter().cloned().collect_vec(), MAX_CANDIDATES);
    for id in words
        .iter()
        .filter(|word| word.len() > 2 && word.contains(|c: char| c.is_ascii_digit()))
    {
        found.extend(known.things().find(|thing| thing.has_id(id)));
    }
    found
        .into_iter()
        .map(|thing| Match::of(thing, &words))
        .collect()
}

/// Those of which no other shares all the same words and more.
pub fn best(mut matches: Vec<Match>) -> Vec<Match> {
    let sets: Vec<Stems> = matches
        .iter()
        .map(|it| it.shared.clone())
        .unique()
        .collect();
    matches.retain(|it| {
        !sets
            .iter()
            .any(|other| it.shared != *other && it.shared.is_subset(other))
    });
    matches
}

/// Of the best, those that are named most fully. "Pump" is meant before "Pump battery".
pub fn closest(matches: Vec<Match>) -> Vec<Match> {
    let matches = best(matches);
    let is_outdone = |one: &Match| {
        let mut rivals = matches.iter().filter(|other| other.shared == one.shared);
        rivals.any(|other| {
            let is_plainer = other.label != one.label && other.label.is_subset(&one.label);
            other.rank() > one.rank() || other.rank() == one.rank() && is_plainer
        })
    };
    matches
        .iter()
        .filter(|it| !is_outdone(it))
        .cloned()
        .collect()
}

/// A thing that the words name by more than chance. A label may start with the same
/// everyday verb as they do.
pub fn plainly_named<'a>(candidates: Vec<Match<'a>>, words: &str) -> Option<&'a Thing> {
    let is_short = is_short(words);
    let verb = terms::of_subject(words).into_iter().next();
    let is_plain = |found: &Match| {
        let mut in_label = found.telling.intersection(&found.label);
        let opening = terms::of_subject(&found.thing.label).into_iter().next();
        let is_in_label = in_label.any(|stem| Some(stem) != verb.as_ref() || verb != opening);
        found.has_whole_label() || is_in_label && is_short || found.shared.len() > 1
    };
    closest(candidates)
        .into_iter()
        .find(is_plain)
        .map(|found| found.thing)
}

/// Whether so few words are said that none is there by chance.
pub fn is_short(words: &str) -> bool {
    stems(words).len() <= MAX_WORDS_AROUND_ONE
}

/// A thing of which the words have a whole trait, such as its owner, and that trait.
pub fn by_trait<'a>(candidates: &[Match<'a>], words: &str) -> Option<(&'a Thing, &'a str)> {
    let said = stems(words);
    // An everyday word, such as a colour, says nothing of whom the message is for.
    let is_named = |it: &&String| {
        words.contains(it.as_str())
            && it.starts_with(char::is_uppercase)
            && stems(it).is_subset(&said)
    };
    candidates.iter().find_map(|found| {
        Some((
            found.thing,
            found.thing.traits.iter().find(is_named)?.as_str(),
        ))
    })
}

/// Whether the words speak of several such things: "all the pumps", "every pump", "the pumps".
pub fn means_several(words: &str, found: &Match) -> bool {
    let own_words = search_words::of_text(&found.thing.label);
    let is_plural = |word: &String| {
        word.ends_with('s')
            && terms::stem(word) != *word
            && found.shared.contains(&terms::stem(word))
            && !own_words.contains(word)
    };
    says_all(words) || search_words::of_text(words).iter().any(is_plural)
}

/// Whether the words have "all", "every" or the like.
pub fn says_all(words: &str) -> bool {
    has_any(words, &SEVERAL)
}

/// Whether the words have "it", "that" or the like.
pub fn refers_back(words: &str) -> bool {
    has_any(words, &REFERRING)
}

fn has_any(words: &str, wanted: &[&str]) -> bool {
    let words = search_words::of_text(words);
    words.iter().any(|word| wanted.contains(&word.as_str()))
}

/// Whether the words speak of the person's own things.
pub fn means_own(words: &str) -> bool {
    has_any(words, &OWN)
}

/// Whether the stem only says how many things are meant, or whose.
pub fn only_selects(stem: &str) -> bool {
    SEVERAL
        .iter()
        .chain(&OWN)
        .any(|word| terms::stem(word) == stem)
}
