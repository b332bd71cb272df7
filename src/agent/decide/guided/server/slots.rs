//! The arguments by which a tool is told of a thing, and what code puts into them.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::{
    Errand, Flow,
    action::Action,
    form,
    search::Search,
    which::{self, Stems},
};
use crate::{
    agent::{context::known::Known, team::toolset::OfferedTool},
    domain::{thing::Thing, tool_names},
    tools::remote::naming,
    util::{
        json,
        text::{self, search_words, terms},
    },
};

/// An argument that names a thing.
#[derive(Clone)]
pub(super) struct Slot {
    pub argument: String,
    pub is_required: bool,
    pub wants_id: bool,
    /// The stems of the sorts of thing that it takes. None are any.
    pub sorts: Stems,
    /// The only values that the tool takes for some of a thing's fields, or for its label.
    choices: Vec<(String, Vec<String>)>,
}

impl Slot {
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

/// Those of the sorts that hold other things, as a calendar holds events.
pub(super) fn holders(tools: &[&OfferedTool], sorts: &Stems) -> Stems {
    let listings = tools
        .iter()
        .filter(|tool| tool.tool.seems_to_read() && tool.spec.name.contains("list"));
    let looked_into = |tool: &&OfferedTool| {
        let required = json::items(&tool.spec.parameters["required"]).iter();
        let named = required.filter_map(Value::as_str).map(naming::sort_in);
        let own = naming::noun(&tool.spec.name);
        which::stems(&named.filter(|sort| *sort != own).join(" "))
    };
    &listings.flat_map(looked_into).collect::<Stems>() & sorts
}

/// The tool's slots. The one for its own subject comes first.
pub(super) fn of(errand: &Errand, tool: &OfferedTool) -> Vec<Slot> {
    let schema = &tool.spec.parameters;
    let fields = || schema["properties"].as_object().into_iter().flatten();
    let known_sorts = &errand.sorts;
    let sorts_in = |name: &str| &which::stems(&terms::words_of_name(name).join(" ")) & known_sorts;
    let own_name = tool_names::without_server(&tool.spec.name);
    let own_sorts = sorts_in(own_name);
    let noun = which::stems(&naming::noun(own_name));
    let makes_one = naming::sounds_like_making(own_name) && !noun.is_disjoint(known_sorts);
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
        let mut named_sorts = sorts_in(name);
        if named_sorts.is_empty() && !naming::sort_in(name).is_empty() {
            named_sorts = sorts_identified_by(name, errand.known);
        }
        let last_word = terms::words_of_name(name).pop()?;
        let is_address =
            (naming::is_address(name) || last_word == "number") && !named_sorts.is_empty();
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

/// An id may be named otherwise than its things are, as a `booking_id` is for appointments.
fn sorts_identified_by(argument: &str, known: &Known) -> Stems {
    let argument = text::folded(argument);
    let ids = known
        .things()
        .filter_map(|thing| Some((&thing.id.as_ref()?.0, &thing.noun)));
    let ids = ids
        .dedup()
        .filter(|(field, _)| text::folded(field) == argument);
    ids.flat_map(|(_, noun)| which::stems(noun)).collect()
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
        for (name, _, is_required) in form::fields(action) {
            let differs = |own: &&str| {
                namesakes
                    .iter()
                    .any(|other| field(other, name).is_some_and(|it| it != *own))
            };
            let is_said = |own: &str| which::stems(own).is_subset(&which::stems(words));
            if let Some(own) = field(thing, name)
                .filter(|own| differs(own) || is_required && is_said(own))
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
            errand.prefer_own_holders(&mut things);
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

/// "The pumps downhill" picks by something that no row shows. If the tool has one argument for such
/// a thing, the server makes the choice, among things of that sort.
pub(super) fn filter_for_a_group(
    errand: &Errand,
    action: &Action,
    words: &str,
) -> Option<Map<String, Value>> {
    let slot = action.slots.first().filter(|slot| !slot.is_required)?;
    let search = Search {
        errand,
        action,
        slot,
        words,
        fitting: &[],
    };
    let mut found = search.named();
    found.retain(|it| it.telling.is_empty());
    let first = found.first().filter(|it| which::means_several(words, it))?;
    let verb = terms::of_subject(words).into_iter().next();
    let unexplained = search.unexplained(&found);
    let is_unexplained = |word: &String| {
        let stem = terms::stem(word);
        unexplained.contains(&stem) && Some(stem) != verb
    };
    let all_words = search_words::of_text(words).into_iter();
    let word = all_words.filter(is_unexplained).exactly_one().ok()?;

    let is_unshown = |(name, schema, _): &(&String, &Value, bool)| {
        schema["type"] == "string"
            && schema.get("enum").is_none()
            && **name != slot.argument
            && errand
                .known
                .things()
                .all(|thing| field(thing, name).is_none())
    };
    let (filter, ..) = form::fields(action).filter(is_unshown).exactly_one().ok()?;
    // Without its sort, the filter would take in other things too.
    let holds_the_sort = |(name, ..): &(&String, _, _)| {
        field(first.thing, name).is_some_and(|own| own.replace('_', " ") == first.thing.noun)
    };
    let (sort, ..) = form::fields(action).find(holds_the_sort)?;
    let pairs = [(sort, field(first.thing, sort)?), (filter, &word)];
    Some(
        pairs
            .into_iter()
            .map(|(name, value)| (name.clone(), value.into()))
            .collect(),
    )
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
