//! Fills in the arguments that are left, and checks by code that each value comes from the person's
//! words or a result. A required one that does not is asked for.

mod by_model;
mod grounds;

use itertools::Itertools;
use serde_json::{Map, Value};

use super::{
    Errand, Flow, Stop,
    action::Action,
    slots, times,
    which::{self, Match, Stems},
};
use crate::{
    domain::thing::Thing,
    tools::remote::naming,
    util::{
        coerce, json,
        text::{self, terms},
    },
};

const MAX_OPTIONAL: usize = 5;
const MAX_SOURCE_CHARACTERS: usize = 1200;

type Arguments = Map<String, Value>;
/// An argument's name, its schema, and whether it is required.
type Field<'a> = (&'a String, &'a Value, bool);

pub(super) fn fields<'a>(action: &'a Action) -> impl Iterator<Item = Field<'a>> {
    let schema = &action.tool.spec.parameters;
    let is_required = |name: &String| json::items(&schema["required"]).iter().any(|it| it == name);
    let all = schema["properties"].as_object().into_iter().flatten();
    all.map(move |(name, field)| (name, field, is_required(name)))
}

pub(super) fn is_numeric(field: &Value) -> bool {
    field["type"] == "integer"
        || field["type"] == "number"
        || json::items(&field["anyOf"]).iter().any(is_numeric)
}

/// The arguments of each call. There are several where the words list several items.
pub(super) async fn fill_in(
    errand: &Errand<'_>,
    action: &Action<'_>,
    subject: Option<&Thing>,
    mut given: Arguments,
    words: &str,
) -> Flow<Vec<Arguments>> {
    let only_reads = action.tool.tool.seems_to_read();
    if only_reads && action.tool.spec.parameters["properties"]["all"]["type"] == "boolean" {
        given.insert("all".to_owned(), true.into());
    }
    let mut form = Form::new(errand, action, subject, &given, words);
    if let Some((name, number)) = form.the_only_number() {
        given.insert(name, number);
        form.open.clear();
    }
    let has_nothing_to_go_on = !only_reads
        && form.spare.is_empty()
        && form.sources.is_empty()
        && form
            .open
            .iter()
            .all(|(_, field, _)| field["type"] == "string" && choices(field).is_empty())
        && errand.whole_message() == words;
    let mut all = if form.open.is_empty() || has_nothing_to_go_on {
        vec![Arguments::new()]
    } else {
        form.by_the_model(subject.is_none()).await?
    };

    let mut answers = words.to_owned();
    for arguments in &mut all {
        form.keep_what_has_grounds(arguments);
        for (name, field, _) in form.open.iter().filter(|(.., is_required)| *is_required) {
            if !arguments.contains_key(*name) {
                let answer = form.ask_for(name, field)?;
                answers = format!("{answers} {}", answer.as_str().unwrap_or_default());
                arguments.insert((*name).clone(), answer);
            }
        }
    }
    times::fill_in(errand, action, subject, &answers, &mut given).await?;
    Ok(all
        .into_iter()
        .map(|own| given.clone().into_iter().chain(own).collect())
        .collect())
}

/// The arguments that code has not settled.
struct Form<'s> {
    errand: &'s Errand<'s>,
    action: &'s Action<'s>,
    words: &'s str,
    open: Vec<Field<'s>>,
    /// The words that are not the tool's, its thing's or a time's.
    spare: Stems,
    /// Where else a value may come from.
    sources: String,
}

impl<'s> Form<'s> {
    fn new(
        errand: &'s Errand<'s>,
        action: &'s Action<'s>,
        subject: Option<&Thing>,
        given: &Arguments,
        words: &'s str,
    ) -> Self {
        let of_times = times::stems_in(errand, words);
        let all_words = which::stems(words);
        let of_subject = subject
            .map(|thing| Match::of(thing, &all_words).shared)
            .unwrap_or_default();
        let unnamed = &(&all_words - &of_times) - &of_subject;
        let mut spare = &unnamed - &action.vocabulary;
        // "Add something to the diary" has a verb and the agent's field of work, and no title.
        let mut framing = errand.field_of_work();
        framing.extend(
            terms::of_text(words)
                .into_iter()
                .take(1)
                .filter(|_| all_words.len() > 1),
        );
        if spare.is_subset(&framing) {
            spare.clear();
        }

        let timed = times::fields(action);
        let is_open = |(name, _, is_required): &Field| {
            !given.contains_key(*name)
                && timed.iter().all(|(other, ..)| other != name)
                && (*is_required
                    || !slots::is_settled(action, subject, name)
                        && !action.tool.tool.seems_to_read())
        };
        let has_number = spare
            .iter()
            .any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let names =
            |text: &str| !which::stems(&terms::words_of_name(text).join(" ")).is_disjoint(&unnamed);
        let could_be_meant = |(name, field, _): &Field| match choices(field) {
            [] if is_numeric(field) => has_number || names(name) && !spare.is_empty(),
            [] if field["type"] == "string" => !spare.is_empty() && !naming::is_identifying(name),
            [] => names(name) && field.get("type").is_some(),
            choices => {
                subject.is_none() && names(&choices.iter().join(" "))
                    || field["type"] == "string" && names(&choices.iter().join(" "))
            }
        };
        let (required, optional): (Vec<_>, Vec<_>) = fields(action)
            .filter(is_open)
            .partition(|(.., is_required)| *is_required);
        // A tool that needs nothing but its thing is not given more for the sake of a stray word.
        let takes_details = subject.is_none()
            || !required.is_empty()
            || fields(action).any(|(_, field, _)| is_numeric(field))
            || action.slots.iter().any(|slot| slot.wants_id);
        let likely = optional
            .into_iter()
            .filter(could_be_meant)
            .filter(|_| takes_details)
            .take(MAX_OPTIONAL);

        let task = errand.attempt.task;
        let last_calls = errand
            .recent
            .calls
            .iter()
            .map(|call| call.arguments.to_string())
            .join(" ");
        let is_follow_up = spare.is_empty() && !last_calls.is_empty();
        let before = if is_follow_up {
            format!("Before: {} {last_calls}", errand.recent.message)
        } else {
            String::new()
        };
        let other_parts = task
            .background
            .lines()
            .filter(|line| line.starts_with('>'))
            .join("\n");
        let sources = [before, other_parts, task.attached.trim().to_owned()];
        Self {
            errand,
            action,
            words,
            open: required.into_iter().chain(likely).collect(),
            spare,
            sources: text::clip(
                &sources.iter().filter(|it| !it.is_empty()).join("\n"),
                MAX_SOURCE_CHARACTERS,
            ),
        }
    }

    /// One number in the words, and one argument that it can be for.
    fn the_only_number(&self) -> Option<(String, Value)> {
        let number = self
            .spare
            .iter()
            .filter_map(|word| word.parse::<u64>().ok())
            .exactly_one()
            .ok()?;
        let is_whole = terms::stands_in(self.words, &number.to_string())
            && !self.words.contains(&format!("-{number}"));
        let mut numeric: Vec<_> = self
            .open
            .iter()
            .filter(|(_, field, _)| is_numeric(field))
            .collect();
        let stems = which::stems(self.words);
        let is_per_cent = |field: &Value| {
            self.words.contains('%') && field["description"].to_string().contains("100")
        };
        super::action::narrow(&mut numeric, |(name, field, is_required)| {
            *is_required
                || is_per_cent(field)
                || !which::stems(&name.replace('_', " ")).is_disjoint(&stems)
        });
        let [(name, field, _)] = numeric[..] else {
            return None;
        };
        let needs_more = self
            .open
            .iter()
            .any(|(other, _, is_required)| *is_required && other != name);
        // A step may go either way, and other words may be for other arguments.
        let is_plain = field.get("anyOf").is_none() && self.spare.len() == 1;
        (is_whole && is_plain && !needs_more).then(|| ((*name).clone(), number.into()))
    }

    fn ask_for(&self, name: &str, field: &Value) -> Flow<Value> {
        let about = terms::words_of_name(name).join(" ");
        let question = format!("What is the {about}? I need it to {}.", self.action.name);
        let options: Vec<_> = choices(field)
            .iter()
            .filter_map(Value::as_str)
            .map(str::to_owned)
            .collect();
        let answer = self.errand.ask(&question, &options)?;
        match coerce::conform(answer.into(), field) {
            (Some(value), mismatches) if mismatches.is_empty() => Ok(value),
            _ => Err(Stop::saying(format!(
                "I could not use that as the {about}, so I did nothing."
            ))),
        }
    }
}

fn choices(field: &Value) -> &[Value] {
    let listed = field.get("enum").or(field["items"].get("enum"));
    listed.map(json::items).unwrap_or_default()
}
