//! The arguments by which a tool is told of a thing. Code settles which things are meant, and
//! supplies their ids.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{
    Errand, Flow, Stop,
    action::{Action, narrow},
    which::{self, Match, Stems},
};
use crate::{
    agent::{
        context::known::Known,
        decide::{classify, guided::joints},
        team::toolset::OfferedTool,
    },
    domain::thing::Thing,
    tools::remote::naming,
    util::{
        json,
        text::{self, terms},
    },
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

/// An argument that names a thing.
#[derive(Clone)]
pub(super) struct Slot {
    argument: String,
    is_required: bool,
    wants_id: bool,
    /// The stems of the sorts of thing that it takes. None are any.
    sorts: Stems,
    /// The only values that the tool takes for some of a thing's fields, or for its label.
    choices: Vec<(String, Vec<String>)>,
}

impl Slot {
    pub fn wants_id(&self) -> bool {
        self.wants_id
    }

    pub fn takes(&self, thing: &Thing) -> bool {
        let is_among_choices = |(argument, choices): &(String, Vec<String>)| {
            let own = if *argument == self.argument {
                Some(&*thing.label)
            } else {
                field(thing, argument)
            };
            own.is_none_or(|own| choices.iter().any(|choice| choice == own))
        };
        (self.sorts.is_empty() || !self.sorts.is_disjoint(&which::stems(&thing.noun)))
            && (!self.wants_id || thing.id.is_some())
            && self.choices.iter().all(is_among_choices)
    }

    fn value_for(&self, thing: &Thing) -> String {
        let own_field = field(thing, &self.argument).filter(|_| self.wants_id);
        let id = thing
            .id
            .as_ref()
            .filter(|_| self.wants_id)
            .map(|(_, id)| id.as_str());
        own_field.or(id).unwrap_or(&thing.label).to_owned()
    }
}

/// The thing's field that an argument of this name stands for: `areas` for `area`.
pub(super) fn field<'a>(thing: &'a Thing, argument: &str) -> Option<&'a str> {
    let wanted = terms::stem(&text::folded(argument));
    let is_it = |name: &str| terms::stem(&text::folded(name)) == wanted;
    thing
        .row
        .iter()
        .find(|(name, _)| is_it(name))
        .map(|(_, value)| value.as_str())
}

/// The stems of the things' nouns, and of those of lists that are empty just now.
pub(super) fn sorts(tools: &[&OfferedTool], known: &Known) -> Stems {
    let listings = tools
        .iter()
        .filter(|tool| tool.tool.seems_to_read() && tool.spec.name.contains("list"));
    let of_tools = listings.map(|tool| naming::noun(&tool.spec.name));
    let nouns = known
        .things()
        .map(|thing| thing.noun.clone())
        .dedup()
        .chain(of_tools);
    nouns
        .unique()
        .flat_map(|noun| which::stems(&noun))
        .collect()
}

/// The tool's slots. The one for its own subject comes first.
pub(super) fn of(errand: &Errand, tool: &OfferedTool) -> Vec<Slot> {
    let schema = &tool.spec.parameters;
    let fields = || schema["properties"].as_object().into_iter().flatten();
    let known_sorts = &errand.sorts;
    let sorts_in = |name: &str| &which::stems(&terms::words_of_name(name).join(" ")) & known_sorts;
    let own_name = crate::domain::tool_names::without_server(&tool.spec.name);
    let own_sorts = sorts_in(own_name);
    let noun = which::stems(&naming::noun(own_name));
    let words = terms::words_of_name(own_name);
    let makes_one = ["create", "add", "new"]
        .iter()
        .any(|verb| words.iter().any(|it| it == verb))
        && !noun.is_disjoint(known_sorts);
    let choices = fields().filter_map(|(name, field)| {
        let listed = field["enum"]
            .as_array()
            .or(field["items"]["enum"].as_array())?;
        Some((
            name.clone(),
            listed
                .iter()
                .filter_map(Value::as_str)
                .map(str::to_owned)
                .collect(),
        ))
    });
    let choices: Vec<_> = choices.collect();

    let slot = |(name, field): (&String, &Value)| {
        let named_sorts = sorts_in(name);
        let last_word = terms::words_of_name(name).pop()?;
        let is_address =
            ["url", "uri", "number"].contains(&last_word.as_str()) && !named_sorts.is_empty();
        let wants_id = naming::is_identifying(name) || is_address;
        let is_sort = known_sorts.contains(&terms::stem(&last_word))
            || !named_sorts.is_empty() && field.get("enum").is_some();
        let is_text = field["type"] == "string" && !known_sorts.is_empty();
        let is_slot = wants_id || is_text && (last_word == "name" || is_sort);
        // An id of another sort, such as `project_id`, is not for the tool's own things.
        let is_bare = terms::words_of_name(name).len() == 1;
        let sorts = match (named_sorts.is_empty(), is_bare || known_sorts.is_empty()) {
            (false, _) => named_sorts,
            (true, true) => own_sorts.clone(),
            (true, false) if name.to_lowercase().starts_with("entity") => Stems::new(),
            (true, false) => which::stems(&terms::words_of_name(name)[0]),
        };
        let is_new = makes_one && (sorts.is_empty() || sorts == noun);
        (is_slot && !is_new).then(|| Slot {
            argument: name.clone(),
            is_required: json::items(&schema["required"]).iter().any(|it| it == name),
            wants_id,
            sorts,
            choices: choices.clone(),
        })
    };
    let slots = fields().filter_map(slot);
    slots
        .sorted_by_key(|slot| {
            (
                slot.sorts != own_sorts && slot.sorts != noun,
                !slot.is_required,
                !slot.wants_id,
            )
        })
        .collect()
}

/// The things that the words name. Failing that, those of the rest of the message, or of the last
/// exchange if the words name no sort either.
pub(super) fn named_or_recent<'a>(errand: &Errand<'a>, words: &str) -> Vec<Match<'a>> {
    let named = which::closest(which::candidates(errand.known, words));
    if !named.is_empty() {
        return named;
    }
    let referred = referred_to(errand, words, |_| true);
    referred
        .into_iter()
        .map(|thing| Match::of(thing, &Stems::new()))
        .collect()
}

/// What "it" or "that" stands for.
fn referred_to<'a>(
    errand: &Errand<'a>,
    words: &str,
    fits: impl Fn(&Thing) -> bool,
) -> Vec<&'a Thing> {
    let named_in = |text: &str| {
        let mut found = which::candidates(errand.known, text);
        found.retain(|it| !it.telling.is_empty() && fits(it.thing));
        which::closest(found)
            .into_iter()
            .map(|it| it.thing)
            .collect_vec()
    };
    let message = errand.whole_message();
    let before = message.find(words).map_or("", |start| &message[..start]);
    let mut touched = errand.recent.touched(errand.known);
    touched.retain(|thing| fits(thing));
    let sources = [
        named_in(before),
        touched,
        named_in(&errand.recent.message),
        named_in(&errand.recent.answer),
    ];
    sources
        .into_iter()
        .find(|things| !things.is_empty())
        .unwrap_or_default()
}

/// The things that the action is to be about. None if it takes none, or the words are to name one
/// that is not known.
pub(super) async fn subjects<'a>(
    errand: &Errand<'a>,
    action: &Action<'a>,
    words: &str,
) -> Flow<Vec<&'a Thing>> {
    let Some(slot) = action.slots.first() else {
        return Ok(Vec::new());
    };
    let only_reads = action.tool.tool.seems_to_read();
    let fitting: Vec<_> = errand
        .known
        .things()
        .filter(|thing| slot.takes(thing))
        .collect();
    if fitting.is_empty() {
        return list_first(errand, slot, words).await.map(|()| Vec::new());
    }
    let items = joints::items(words);
    let mut subjects = Vec::<&Thing>::new();
    for item in &items {
        // "The hall and porch lamps" says only once what they are.
        let sort = &which::stems(words) & &errand.sorts;
        let item = format!("{item} {}", sort.iter().join(" "));
        let search = Search {
            errand,
            action,
            slot,
            words: if items.len() > 1 { &item } else { words },
            fitting: &fitting,
        };
        let mut found = search.named();
        if only_reads && !slot.is_required {
            found.retain(|it| !it.telling.is_empty());
            subjects.extend(
                which::closest(found)
                    .into_iter()
                    .exactly_one()
                    .ok()
                    .map(|it| it.thing)
                    .filter(|_| items.len() == 1),
            );
        } else if items.len() == 1
            || found.iter().any(|it| !it.telling.is_empty())
            || !search.takes_free_text()
        {
            subjects.extend(search.settle(found, words).await?);
        }
    }
    if subjects.is_empty() && items.len() > 1 && !only_reads {
        let search = Search {
            errand,
            action,
            slot,
            words,
            fitting: &fitting,
        };
        subjects = search.settle(search.named(), words).await?;
    }
    Ok(subjects
        .into_iter()
        .unique_by(|thing| std::ptr::from_ref(*thing))
        .collect())
}

/// An id cannot be filled in from words, so its things are listed first where a tool can do that.
async fn list_first(errand: &Errand<'_>, slot: &Slot, words: &str) -> Flow<()> {
    let lists_them = |tool: &&&OfferedTool| {
        let noun = which::stems(&naming::noun(&tool.spec.name));
        tool.tool.seems_to_read()
            && naming::sounds_like_listing(&tool.spec.name)
            && !noun.is_disjoint(&slot.sorts)
    };
    let Some(tool) = errand
        .tools
        .iter()
        .find(lists_them)
        .filter(|_| slot.wants_id && slot.is_required)
    else {
        return Ok(());
    };
    let listing = Action::of(errand, tool);
    if listing
        .slots
        .first()
        .is_some_and(|own| own.sorts == slot.sorts)
    {
        return Ok(());
    }
    // The day that the words give may be where the thing is to go.
    let calls = Box::pin(errand.calls_for(&listing, "")).await?;
    errand.results_of(calls)?;
    if words.contains(|c: char| c.is_ascii_digit()) {
        return Ok(());
    }
    Err(Stop::saying(format!(
        "I found no {}, so I did nothing.",
        naming::noun(&tool.spec.name)
    )))
}

/// The search for what one slot is to be given.
struct Search<'s, 'a> {
    errand: &'s Errand<'a>,
    action: &'s Action<'a>,
    slot: &'s Slot,
    words: &'s str,
    /// Every known thing that the slot takes.
    fitting: &'s [&'a Thing],
}

impl<'a> Search<'_, 'a> {
    fn named(&self) -> Vec<Match<'a>> {
        let mut found = which::candidates(self.errand.known, self.words);
        found.retain(|it| self.slot.takes(it.thing));
        which::best(found)
    }

    /// Whether words that name no thing are to be expected: a title, an item, a message.
    fn takes_free_text(&self) -> bool {
        let schema = &self.action.tool.spec.parameters;
        let mut required = json::items(&schema["required"])
            .iter()
            .filter_map(Value::as_str);
        required.any(|name| {
            let field = &schema["properties"][name];
            field["type"] == "string"
                && field.get("enum").is_none()
                && self.action.slots.iter().all(|slot| slot.argument != name)
        })
    }

    /// The words that are neither the tool's nor these things'.
    fn unexplained(&self, found: &[Match]) -> Stems {
        let mentions = crate::when::mentions(self.words, &self.errand.now);
        let times = which::stems(&mentions.iter().map(|it| &it.words).join(" "));
        let mut words = &(&which::stems(self.words) - &self.action.vocabulary) - &times;
        words.retain(|word| {
            !word.starts_with(|c: char| c.is_ascii_digit())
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
    async fn settle(&self, found: Vec<Match<'a>>, whole: &str) -> Flow<Vec<&'a Thing>> {
        let is_told_apart = found.iter().any(|it| !it.telling.is_empty());
        let names_another = !self.takes_free_text() && self.names_another(&found);
        if names_another && !is_told_apart {
            return Err(self.nothing_like_it());
        }
        if let Some(group) = self.group(&found, whole)? {
            return Ok(group);
        }
        let mut things: Vec<_> = which::closest(found.clone())
            .into_iter()
            .map(|it| it.thing)
            .collect();
        let has_unexplained = !self.takes_free_text() && !self.unexplained(&found).is_empty();
        if !is_told_apart {
            let referred = referred_to(self.errand, whole, |thing| self.slot.takes(thing));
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
        let refers_back = words
            .iter()
            .any(|word| ["it", "that", "them", "those"].contains(&word.as_str()));
        !refers_back && words.iter().skip(1).any(|word| unexplained.contains(word))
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
        let speaker = which::stems(&self.errand.attempt.agent_run.request().person.name);
        let is_mine = terms::of_text(whole)
            .iter()
            .any(|word| word == "mine" || word == "my");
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
        let start = classify::with_examples(PICKING.to_owned(), examples);
        let picked = classify::pick(self.errand.attempt, start, &text, "thing", &names).await?;
        Ok(picked.and_then(|position| things.get(position).copied()))
    }

    fn ask_which(&self, things: &[&'a Thing]) -> Flow<Vec<&'a Thing>> {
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

/// What code fills in about things: the subject, what tells it from its namesakes, and any other
/// thing that the tool requires.
pub(super) fn arguments(
    errand: &Errand,
    action: &Action,
    subject: Option<&Thing>,
    words: &str,
) -> Flow<Map<String, Value>> {
    let mut arguments = Map::new();
    if let Some((thing, slot)) = subject.zip(action.slots.first()) {
        arguments.insert(slot.argument.clone(), slot.value_for(thing).into());
        let is_namesake = |other: &&Thing| {
            other.label == thing.label && (other.noun != thing.noun || other.traits != thing.traits)
        };
        let namesakes: Vec<_> = errand
            .known
            .things()
            .filter(is_namesake)
            .filter(|_| !slot.wants_id)
            .collect();
        for name in action.tool.spec.parameters["properties"]
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys())
        {
            let differs = |own: &&str| {
                namesakes
                    .iter()
                    .any(|other| field(other, name).is_some_and(|it| it != *own))
            };
            if let Some(own) = field(thing, name)
                .filter(differs)
                .filter(|_| !arguments.contains_key(name))
            {
                arguments.insert(name.clone(), own.into());
            }
        }
    }
    let others = action.slots.iter().skip(usize::from(subject.is_some()));
    for slot in others.filter(|slot| slot.is_required) {
        if let Some(own) = subject.and_then(|thing| field(thing, &slot.argument)) {
            arguments.insert(slot.argument.clone(), own.into());
            continue;
        }
        let fitting: Vec<_> = errand
            .known
            .things()
            .filter(|thing| slot.takes(thing))
            .unique_by(|it| &it.label)
            .collect();
        let search = Search {
            errand,
            action,
            slot,
            words,
            fitting: &fitting,
        };
        let mut things: Vec<_> = which::closest(search.named())
            .into_iter()
            .map(|it| it.thing)
            .collect();
        if things.is_empty() {
            things.clone_from(&fitting);
        }
        if things.len() > 1 {
            things = search.ask_which(&things)?;
        }
        arguments.extend(
            things
                .first()
                .map(|thing| (slot.argument.clone(), slot.value_for(thing).into())),
        );
    }
    Ok(arguments)
}

/// Whether code has settled this argument, or left it out on purpose.
pub(super) fn is_settled(action: &Action, subject: Option<&Thing>, argument: &str) -> bool {
    let is_optional_slot = action
        .slots
        .iter()
        .any(|slot| slot.argument == argument && !slot.is_required);
    // Beside a name, `area` or `floor` would only choose other things.
    let is_a_filter = |thing| {
        action.slots.first().is_some_and(|slot| !slot.wants_id) && field(thing, argument).is_some()
    };
    is_optional_slot || subject.is_some_and(is_a_filter)
}
