//! Settles which known things some words mean. Where they leave it open, the person is asked.

use itertools::Itertools;
use serde_json::json;

use super::{
    Errand, Flow, Stop,
    action::{Action, narrow},
    slots::Slot,
    subjects, times,
    which::{self, Match, Stems},
};
use crate::{
    agent::decide::decision::Decision,
    domain::thing::Thing,
    util::text::{self, terms},
};

const MAX_OPTIONS: usize = 8;
const MAX_NAMED_INSTEAD: usize = 5;
/// A larger group is confirmed first.
const MAX_UNCONFIRMED: usize = 12;
const MAX_GROUP: usize = 50;
const ALL: &str = "All of them";
const SOMETHING_ELSE: &str = "something else";
const PICKING: &str = "Pick the thing that the message is about.";
const EXAMPLES: [(&str, &str); 3] = [
    (
        "Things:\nsensor Shed\nsprinkler Shed\nMessage: Start watering at the shed.",
        "sprinkler Shed",
    ),
    (
        "Things:\nprinter Office\nsomething else\nMessage: Stop the washing machine.",
        SOMETHING_ELSE,
    ),
    (
        "Things:\noven Bosch\nsomething else\nMessage: Stop the baking.",
        "oven Bosch",
    ),
];

/// The search for what one slot is to be given.
pub(super) struct Search<'s, 'a> {
    pub errand: &'s Errand<'a>,
    pub action: &'s Action<'a>,
    pub slot: &'s Slot,
    pub words: &'s str,
    /// Every known thing that the slot takes.
    pub fitting: &'s [&'a Thing],
}

impl<'a> Search<'_, 'a> {
    pub fn named(&self) -> Vec<Match<'a>> {
        let mut found = which::candidates(self.errand.known, self.words);
        found.retain(|it| self.slot.takes(it.thing));
        which::best(found)
    }

    /// The words that are neither the tool's nor these things'.
    pub fn unexplained(&self, found: &[Match]) -> Stems {
        let times = times::stems_in(self.errand, self.words);
        let mut words = &(&which::stems(self.words) - &self.action.vocabulary) - &times;
        words.retain(|word| {
            !word.starts_with(|c: char| c.is_ascii_digit())
                && !which::only_selects(word)
                && found.iter().all(|it| !it.shared.contains(word))
        });
        words
    }

    /// Whether a word that nothing explains stands right before one of theirs, as "spare" does in
    /// "the spare pump". That is another thing.
    fn names_another(&self, found: &[Match]) -> bool {
        let unexplained = self.unexplained(found);
        let all_words = terms::of_text(self.words);
        let mut pairs = all_words.iter().skip(1).tuple_windows();
        pairs.any(|(before, word)| {
            unexplained.contains(before)
                && found
                    .iter()
                    .any(|it| it.shared.contains(word) && !it.has_whole_label())
        })
    }

    /// `whole` is the part, of which the words may be one item.
    pub async fn settle(&self, found: Vec<Match<'a>>, whole: &str) -> Flow<Vec<&'a Thing>> {
        let is_told_apart = found.iter().any(|it| !it.telling.is_empty());
        let names_another = !self.action.takes_free_text() && self.names_another(&found);
        if names_another && !is_told_apart {
            return Err(self.nothing_like_it());
        }
        if let Some(group) = self.group(&found, whole)? {
            return Ok(group);
        }
        let mut closest = which::closest(found.clone());
        narrow(&mut closest, Match::has_whole_label);
        let mut things: Vec<_> = closest.into_iter().map(|it| it.thing).collect();
        let has_unexplained =
            !self.action.takes_free_text() && !self.unexplained(&found).is_empty();
        if !is_told_apart {
            let referred =
                subjects::referred_to(self.errand, whole, |thing| self.slot.takes(thing));
            let has_pronoun_or_no_name =
                !has_unexplained || found.is_empty() && !self.has_an_object();
            if !referred.is_empty() && has_pronoun_or_no_name {
                things = referred;
            } else if has_unexplained {
                return self.by_meaning().await;
            } else if things.is_empty() {
                things = self
                    .fitting
                    .iter()
                    .copied()
                    .unique_by(|it| (&it.label, &it.noun))
                    .collect();
                self.errand.prefer_own_holders(&mut things);
            }
        }
        let things = self.one_sort_of(things).await?;
        if let [only] = things[..] {
            if names_another {
                self.errand
                    .ask_whether(&format!("Do you mean “{}”?", only.label))?;
            }
            return Ok(things);
        }
        self.ask_which(&things)
    }

    /// Whether the words have something after their verb that nothing explains.
    fn has_an_object(&self) -> bool {
        let unexplained = self.unexplained(&[]);
        let words = terms::of_text(self.words);
        !which::refers_back(self.words)
            && words.iter().skip(1).any(|word| unexplained.contains(word))
    }

    fn group(&self, found: &[Match<'a>], whole: &str) -> Flow<Option<Vec<&'a Thing>>> {
        let is_one_set = found.iter().map(|it| &it.shared).all_equal();
        let Some(first) = found
            .first()
            .filter(|first| is_one_set && which::means_several(self.words, first))
        else {
            return Ok(None);
        };
        let mut members = found.to_vec();
        // "The lights" are not the sensors that have light in their names.
        narrow(&mut members, |it| it.telling != it.shared);
        if members.len() < 2
            || members.len() > MAX_GROUP
            || !members.iter().map(|it| &it.thing.noun).all_equal()
        {
            return Ok(None);
        }
        let speaker = which::stems(&self.errand.attempt.request.person.name);
        let is_mine = which::means_own(whole);
        let count_before = members.len();
        if is_mine {
            narrow(&mut members, |it| {
                Match::of(it.thing, &speaker).telling == speaker
            });
        }
        let is_unsure = !self.unexplained(found).is_empty()
            || is_mine && members.len() == count_before && first.telling.is_empty();
        if is_unsure || members.len() > MAX_UNCONFIRMED {
            let labels = members
                .iter()
                .map(|it| format!("“{}”", it.thing.label))
                .join(", ");
            self.errand
                .ask_whether(&format!("Do you mean all of {labels}?"))?;
        }
        Ok(Some(members.into_iter().map(|it| it.thing).collect()))
    }

    /// No label has the words, but one of a few may mean them.
    async fn by_meaning(&self) -> Flow<Vec<&'a Thing>> {
        let things: Vec<_> = self
            .fitting
            .iter()
            .copied()
            .unique_by(|it| (&it.label, &it.noun))
            .collect();
        if things.len() > MAX_OPTIONS {
            return Err(self.nothing_like_it());
        }
        let Some(thing) = self.picked(&things, true).await? else {
            return Err(self.nothing_like_it());
        };
        if things.len() > 1 && !self.action.tool.tool.seems_to_read() {
            self.errand.ask_whether(&format!(
                "I found nothing of that name. Do you mean “{}”?",
                thing.label
            ))?;
        }
        Ok(vec![thing])
    }

    /// Where things of several sorts fit alike, the action says which sort is meant.
    async fn one_sort_of(&self, mut things: Vec<&'a Thing>) -> Flow<Vec<&'a Thing>> {
        narrow(&mut things, |thing| {
            !which::stems(&thing.noun).is_disjoint(&self.action.vocabulary)
        });
        let sorts: Vec<_> = things
            .iter()
            .copied()
            .unique_by(|thing| &thing.noun)
            .take(MAX_OPTIONS)
            // A server may list them in any order, and the same words must get the same pick.
            .sorted_by_key(|thing| &thing.noun)
            .collect();
        if let Some(picked) = self.picked(&sorts, false).await? {
            things.retain(|thing| thing.noun == picked.noun);
        }
        Ok(things)
    }

    async fn picked(&self, things: &[&'a Thing], may_be_none: bool) -> Flow<Option<&'a Thing>> {
        let names = things
            .iter()
            .map(|thing| format!("{} {}", thing.noun, thing.label).trim().to_owned());
        let names: Vec<_> = names
            .chain(may_be_none.then(|| SOMETHING_ELSE.to_owned()))
            .collect();
        let text = format!("Things:\n{}\nMessage: {}", names.join("\n"), self.words);
        let examples =
            EXAMPLES.map(|(example, thing)| (example.to_owned(), json!({"thing": thing})));
        let decision = Decision::new("Picking a thing", PICKING, examples);
        let picked = decision
            .pick(self.errand.model(), &text, "thing", &names)
            .await?;
        Ok(picked.and_then(|position| things.get(position).copied()))
    }

    pub fn ask_which(&self, things: &[&'a Thing]) -> Flow<Vec<&'a Thing>> {
        let are_distinct = things.iter().map(|thing| &thing.label).all_unique();
        let option = |(position, thing): (usize, &&Thing)| {
            let label = text::clip(&thing.label, 50);
            if are_distinct {
                label
            } else {
                text::clip(
                    &format!("{}. {label} ({})", position + 1, thing.traits.join(", ")),
                    75,
                )
            }
        };
        let mut options: Vec<_> = things
            .iter()
            .take(MAX_OPTIONS)
            .enumerate()
            .map(option)
            .collect();
        let question = if things.len() > MAX_OPTIONS {
            format!(
                "Which one do you mean? There are {}, such as these.",
                things.len()
            )
        } else {
            options.push(ALL.to_owned());
            "Which one do you mean?".to_owned()
        };
        let answer = self.errand.ask(&question, &options)?;
        let chosen = things
            .iter()
            .zip(&options)
            .filter(|(_, option)| answer == ALL || answer == *option);
        Ok(chosen.map(|(thing, _)| *thing).collect())
    }

    fn nothing_like_it(&self) -> Stop {
        let noun = self
            .fitting
            .iter()
            .map(|thing| thing.noun.as_str())
            .all_equal_value()
            .ok();
        let noun = noun
            .filter(|noun| !noun.is_empty())
            .map_or("nothing".to_owned(), |noun| format!("no {noun}"));
        let labels = self
            .fitting
            .iter()
            .map(|thing| format!("“{}”", thing.label))
            .unique();
        let some = labels.take(MAX_NAMED_INSTEAD).join(", ");
        Stop::saying(format!(
            "I found {noun} like that, so I did nothing. Those that I know include {some}."
        ))
    }
}
