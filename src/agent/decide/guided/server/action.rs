//! Picks the tool. Words and things narrow the choice, and the model makes what is left of it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::{
    Errand, Flow, Stop, form, places,
    slots::{self, Slot},
    subjects, times,
    which::{self, Match, Stems},
};
use crate::{
    agent::{
        decide::{decision::Decision, guided::worker::NO_TOOL_FITS},
        team::{remote_tools, toolset::OfferedTool},
    },
    domain::tool_names,
    tools::remote::naming,
    util::{
        json,
        text::{self, search_words, terms},
    },
    when,
};

/// Of a server with more, only those that fit the words best are looked at.
const MAX_CONSIDERED: usize = 48;
const MAX_OFFERED: usize = 8;
const MAX_GIST_CHARACTERS: usize = 110;
/// The start of a description says what the tool is for.
const MAX_MATCHED_BYTES: usize = 240;
const OTHER_TOOLS: &str = "other";

const PICKING: &str = "Pick the one tool that does what the message asks for.";
const EXAMPLES: [(&str, &str); 2] = [
    (
        "Tools:\nplant_seed: Sow a seed in a bed.\nwater_bed: Water a bed.\nweed_bed: Pull the weeds from a bed.\n\
         Message: the beans look thirsty, sort that out",
        "water_bed",
    ),
    (
        "Tools:\nlend_book: Lend a book to a reader.\nrenew_loan: Extend a loan.\nreturn_book: Take a book back.\n\
         Message: Ich möchte das Buch länger behalten.",
        "renew_loan",
    ),
];

/// A tool, as it bears on some words.
pub(super) struct Action<'a> {
    pub tool: &'a OfferedTool,
    /// What its name says that it does.
    pub name: &'a str,
    /// The arguments that name a thing, its own subject first.
    pub slots: Vec<Slot>,
    /// The stems of its name, of its arguments' names, and of its description.
    pub vocabulary: Stems,
    /// Those of the message's words that are its own, and no thing's.
    pub shared: Stems,
}

impl<'a> Action<'a> {
    pub(super) fn of(errand: &Errand<'a>, tool: &'a OfferedTool) -> Self {
        let spec = &tool.spec;
        let name = errand
            .attempt
            .toolset
            .choices
            .tools
            .action_of(&spec.name)
            .unwrap_or_default();
        let description = opening(&spec.description);
        let fields = spec.parameters["properties"]
            .as_object()
            .into_iter()
            .flatten();
        // A long list of choices says what the tool takes, and not what it does.
        let choices = |field: &serde_json::Value| {
            let own = [field].into_iter().chain(json::items(&field["anyOf"]));
            own.flat_map(|it| json::items(&it["enum"])).join(" ")
        };
        let arguments = fields
            .map(|(name, field)| format!("{} {}", name.replace('_', " "), choices(field)))
            .join(" ");
        Self {
            tool,
            name,
            slots: slots::of(errand, tool),
            // The "on" of "an item on a list" is no part of a verb.
            vocabulary: terms::of_text(&format!("{name} {arguments}"))
                .into_iter()
                .chain(terms::of_subject(description))
                .collect(),
            shared: Stems::new(),
        }
    }

    /// What it is for: its first sentence, and a later one that has the message's words.
    pub fn gist(&self) -> String {
        let description = text::one_line(&self.tool.spec.description);
        let first = remote_tools::first_sentence(&description);
        let missing = &self.shared - &which::stems(&format!("{} {first}", self.name));
        let mut later = description[first.len()..].split_inclusive(". ");
        let telling = later.find(|sentence| !which::stems(sentence).is_disjoint(&missing));
        let sentences = [first].into_iter().chain(telling);
        sentences
            .map(|it| text::clip(it.trim(), MAX_GIST_CHARACTERS))
            .join(" ")
    }

    /// Whether words that name no thing are to be expected: a title, an item, a message.
    pub fn takes_free_text(&self) -> bool {
        let schema = &self.tool.spec.parameters;
        let mut required = json::items(&schema["required"])
            .iter()
            .filter_map(serde_json::Value::as_str);
        required.any(|name| {
            let field = &schema["properties"][name];
            field["type"] == "string"
                && field.get("enum").is_none()
                && self.slots.iter().all(|slot| slot.argument != name)
        })
    }

    /// Its name, and the words that its description quotes as ways to ask for it.
    fn names(&self) -> impl Iterator<Item = &str> {
        static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"\B['"]([a-z]+(?: [a-z]+)?)['"]\B"#).expect("the pattern is valid")
        });
        let quoted = QUOTED.captures_iter(opening(&self.tool.spec.description));
        let quoted = quoted.filter_map(|found| Some(found.get(1)?.as_str()));
        [self.name].into_iter().chain(quoted)
    }

    /// Whether it could be about this thing. It may also list it, or make a new one like it.
    fn suits(&self, found: &Match) -> bool {
        self.slots.is_empty()
            || naming::noun(self.name) == found.thing.noun
            || self.slots.iter().any(|slot| slot.takes(found.thing))
    }

    /// The schemas of its arguments that take an amount.
    pub fn numbers(&self) -> impl Iterator<Item = &serde_json::Value> {
        let fields = form::fields(self);
        let amounts = fields
            .filter(|(name, field, _)| form::is_numeric(field) && !naming::is_identifying(name));
        amounts.map(|(_, field, _)| field)
    }
}

fn opening(description: &str) -> &str {
    &description[..description.floor_char_boundary(MAX_MATCHED_BYTES)]
}

/// The action for these words. A question is offered only reads.
pub(super) async fn pick<'a>(
    errand: &Errand<'a>,
    words: &str,
    is_question: bool,
) -> Flow<Action<'a>> {
    let named = subjects::named_or_recent(errand, words);
    // A thing's noun may be the verb too, whatever other things have it in their labels.
    let telling: Stems = named.iter().flat_map(|it| it.telling.clone()).collect();
    let named_nouns: Stems = named
        .iter()
        .flat_map(|found| which::stems(&found.thing.noun))
        .collect();
    let things_words = &telling - &named_nouns;
    let own_words = &terms::of_action(words).into_iter().collect::<Stems>() - &things_words;

    let mut actions = considered(errand, words, &named, is_question);
    if let Some(refused) = errand.refused.filter(|_| !is_question) {
        keep_those_for_the_sort(&mut actions, refused, &named_nouns);
        if actions.is_empty() {
            return Err(Stop::saying(errand.account()));
        }
    }
    narrow(&mut actions, |action| {
        named.is_empty() || named.iter().any(|found| action.suits(found))
    });
    // A tool for images is not meant where a container is named, unless images are too.
    let nouns = &named_nouns | &own_words;
    let wanted_sorts = wanted_sorts(errand, words, &nouns, is_question);
    narrow(&mut actions, |action| {
        let own_sorts = &terms::of_text(action.name).into_iter().collect::<Stems>() & &errand.sorts;
        own_sorts.is_empty() || wanted_sorts.is_empty() || !own_sorts.is_disjoint(&wanted_sorts)
    });
    if places::file_in(words).is_some() {
        narrow(&mut actions, places::takes_a_file);
    }
    if is_question && named.is_empty() {
        narrow(&mut actions, |action| {
            !action.slots.iter().any(|slot| slot.is_required)
                || !own_words.is_disjoint(&action.vocabulary)
        });
    }
    if !is_question {
        let has_number = own_words
            .iter()
            .any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let has_time = !when::mentions(words, &errand.now).is_empty();
        if has_number && !has_time && (!named.is_empty() || words.contains('%')) {
            narrow(&mut actions, |action| action.numbers().next().is_some());
            // "Down to 50" is a level, and no step.
            let mut pairs = words.split_whitespace().tuple_windows();
            if pairs.any(|(first, second)| {
                first == "to" && second.starts_with(|c: char| c.is_ascii_digit())
            }) {
                narrow(&mut actions, |action| {
                    action.numbers().any(|field| field.get("anyOf").is_none())
                });
            }
        }
    }
    let own_words = if is_question {
        own_words
    } else {
        &own_words - &framing(errand, &actions, words)
    };
    for action in &mut actions {
        action.shared = &own_words & &action.vocabulary;
    }
    let explained: Stems = actions
        .iter()
        .flat_map(|action| action.shared.clone())
        .collect();
    let things_nouns: Stems = named
        .iter()
        .flat_map(|found| found.shared.clone())
        .collect();
    let unexplained =
        &(&(&own_words - &explained) - &things_nouns) - &times::stems_in(errand, words);
    let is_all_explained = unexplained
        .iter()
        .all(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    // A question that names no tool is about how its thing stands, or how all do.
    if is_question && explained.is_empty() {
        narrow(&mut actions, |action| {
            let takes_its_thing = !named.is_empty() && !action.slots.is_empty();
            takes_its_thing || naming::sounds_like_listing(&action.tool.spec.name)
        });
    }
    let verb = terms::of_text(words).into_iter().next();
    let said = &own_words | &nouns;
    narrow(&mut actions, |action| {
        let mut wordings = action.names().map(terms::of_action);
        wordings
            .any(|name| name.first() == verb.as_ref() && name.iter().all(|it| said.contains(it)))
    });
    keep_the_best_worded(&mut actions, is_all_explained);

    let is_fragment = explained.is_subset(&things_nouns) && is_all_explained;
    let last_tool = errand
        .recent
        .calls
        .iter()
        .rev()
        .find_map(|call| actions.iter().position(|it| it.tool.spec.name == call.name));
    if let Some(last) = last_tool.filter(|_| is_fragment) {
        return Ok(actions.swap_remove(last));
    }
    let offers_others = errand.has_other_tools && named.is_empty() && !is_all_explained;
    choose(errand, actions, words, &named, offers_others).await
}

/// The words that say whom a request is for, and not which of its tools. That only one description
/// has "shopping list" in it is chance.
fn framing(errand: &Errand, actions: &[Action], words: &str) -> Stems {
    let of_names = actions.iter().flat_map(|action| which::stems(action.name));
    let verb = terms::of_subject(words).into_iter().next();
    &errand.field_of_work() - &of_names.chain(verb).collect()
}

/// The sorts of thing that are named, or else those that there are. "In the calendar" says where
/// to look, and not what for.
fn wanted_sorts(errand: &Errand, words: &str, nouns: &Stems, is_question: bool) -> Stems {
    let all_words = search_words::of_text(words);
    let plurals = all_words.iter().filter(|word| word.ends_with('s'));
    let places = &errand.holders - &plurals.map(|word| terms::stem(word)).collect();
    let mut named = nouns & &errand.sorts;
    if !errand.holders.is_empty() && named.is_subset(&places) {
        let mut held = Vec::from_iter(&errand.sorts - &errand.holders);
        let described = errand.field_of_work();
        narrow(&mut held, |sort| described.contains(sort));
        named.extend(held);
    }
    // A request may be to make or remove the place itself.
    if is_question {
        named = &named - &places;
    }
    if named.is_empty() {
        let sorts = errand.known.things().map(|thing| &thing.noun).dedup();
        return sorts.flat_map(|noun| which::stems(noun)).collect();
    }
    named
}

fn considered<'a>(
    errand: &Errand<'a>,
    words: &str,
    named: &[Match],
    is_question: bool,
) -> Vec<Action<'a>> {
    let about = named
        .iter()
        .map(|found| found.thing.noun.as_str())
        .unique()
        .chain([words])
        .join(" ");
    let stems = terms::of_action(&about);
    let ranked = errand
        .attempt
        .toolset
        .choices
        .tools
        .search(&stems)
        .map(|(tool, _)| tool);
    let is_own = |tool: &&OfferedTool| errand.tools.iter().any(|own| own.server == tool.server);
    let all = ranked.filter(is_own).chain(errand.tools.iter().copied());
    let mut tools: Vec<_> = all.unique_by(|tool| &tool.spec.name).collect();
    let opens_with_a_read = |tool: &OfferedTool| {
        let verb = terms::of_text(words).into_iter().next().unwrap_or_default();
        naming::sounds_like_reading(&verb) && tool.tool.seems_to_read()
    };
    if is_question {
        tools.retain(|tool| tool.tool.seems_to_read());
    } else {
        narrow(&mut tools, |tool| {
            !tool.tool.seems_to_read() || opens_with_a_read(tool)
        });
    }
    tools
        .into_iter()
        .take(MAX_CONSIDERED)
        .map(|tool| Action::of(errand, tool))
        .collect()
}

/// A tool for any thing may refuse one sort, for which the server has tools of its own. A refusal
/// by one of those is final.
fn keep_those_for_the_sort(actions: &mut Vec<Action>, refused: &str, nouns: &Stems) {
    let is_for_the_sort = |name: &str| {
        let words = terms::words_of_name(tool_names::without_server(name));
        words.iter().any(|word| nouns.contains(&terms::stem(word)))
    };
    let was_for_any = !is_for_the_sort(refused);
    actions.retain(|action| was_for_any && is_for_the_sort(&action.tool.spec.name));
}

/// Keeps those that pass, unless none does.
pub(super) fn narrow<T>(all: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if all.iter().any(&passes) {
        all.retain(passes);
    }
}

/// One that shares "turn" gives way to one that shares "turn off". One that shares no word stays
/// only if the message has words that nothing explains.
fn keep_the_best_worded(actions: &mut Vec<Action>, is_all_explained: bool) {
    let common = actions
        .iter()
        .map(|it| it.shared.clone())
        .reduce(|all, one| &all & &one)
        .unwrap_or_default();
    let sets: Vec<Stems> = actions.iter().map(|it| it.shared.clone()).collect();
    actions.retain(|action| {
        let is_outdone = sets
            .iter()
            .any(|other| action.shared != *other && action.shared.is_subset(other));
        !is_outdone
            || action.shared == common && !is_all_explained && actions_differ(&sets, &common)
    });
    actions.sort_by_key(|action| std::cmp::Reverse(action.shared.len()));
    actions.truncate(MAX_OFFERED);
}

/// Whether the words that tell the actions apart are few, and so may be chance.
fn actions_differ(sets: &[Stems], common: &Stems) -> bool {
    sets.iter().all(|set| set.len() <= common.len() + 1)
}

async fn choose<'a>(
    errand: &Errand<'a>,
    mut actions: Vec<Action<'a>>,
    words: &str,
    named: &[Match<'_>],
    offers_others: bool,
) -> Flow<Action<'a>> {
    let short = |action: &Action| action.name.replace(' ', "_");
    let is_distinct = actions.iter().map(short).all_unique();
    let full = |action: &Action| tool_names::without_server(&action.tool.spec.name).to_owned();
    let mut choices: Vec<_> = actions
        .iter()
        .map(|it| if is_distinct { short(it) } else { full(it) })
        .collect();
    let mut lines: Vec<_> = choices
        .iter()
        .zip(&actions)
        .map(|(name, it)| format!("{name}: {}", it.gist()))
        .collect();
    if offers_others {
        choices.push(OTHER_TOOLS.to_owned());
        lines.push(format!("{OTHER_TOOLS}: Files, the web, or anything else."));
    }
    if let Some(found) = named.first().filter(|found| {
        !found.thing.noun.is_empty() && (!found.telling.is_empty() || found.shared.is_empty())
    }) {
        lines.push(format!("[{} is a {}]", found.thing.label, found.thing.noun));
    }
    let text = format!("Tools:\n{}\nMessage: {words}", lines.join("\n"));
    let examples = EXAMPLES.map(|(example, tool)| (example.to_owned(), json!({"tool": tool})));
    let decision = Decision::new("Picking a tool", PICKING, examples);
    match decision
        .pick(errand.model(), &text, "tool", &choices)
        .await?
    {
        Some(position) if position < actions.len() => Ok(actions.swap_remove(position)),
        Some(_) => Err(Stop::OtherTools),
        None => Err(Stop::saying(NO_TOOL_FITS)),
    }
}
