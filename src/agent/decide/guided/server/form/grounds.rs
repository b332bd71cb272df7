//! Keeps of what the model wrote only the values that come from the person's words or a result.

use itertools::Itertools;
use serde_json::Value;

use super::{Arguments, Field, Form, choices};
use crate::{
    agent::decide::guided::server::which::{self, Stems},
    tools::remote::naming,
    util::{json, text::terms},
};

impl Form<'_> {
    pub(super) fn keep_what_has_grounds(&self, arguments: &mut Arguments) {
        for value in arguments.values_mut() {
            self.trim_order(value);
        }
        for (name, ..) in self.open.iter().filter(|(.., is_required)| *is_required) {
            if let Some(value) = arguments
                .get_mut(*name)
                .filter(|it| !self.has_grounds(name, it))
            {
                self.put_in_own_words(value);
            }
        }
        arguments.retain(|name, value| self.has_grounds(name, value));
        self.drop_repeats(arguments);
    }

    /// Whether the value comes from the person or a result. A read does no harm, whatever it is given.
    fn has_grounds(&self, name: &str, value: &Value) -> bool {
        let Some((_, field, is_required)) = self.open.iter().find(|(open, ..)| *open == name)
        else {
            return false;
        };
        if self.action.tool.tool.seems_to_read() {
            return true;
        }
        // Only what cannot be left out is looked for beyond the part's own words.
        let said = if *is_required {
            [self.words, self.errand.whole_message(), &self.sources].join(" ")
        } else {
            [self.words, &self.errand.attempt.task.attached].join(" ")
        };
        let said = said.to_lowercase();
        let stems: Stems = terms::of_text(&said).into_iter().collect();
        match value {
            Value::String(id) if naming::is_identifying(name) => {
                !id.contains(' ') && terms::stands_in(&said, &id.to_lowercase())
            }
            Value::Number(number) => {
                let digits = number.to_string();
                let is_spelled = !naming::is_identifying(name)
                    && !self.spare.is_empty()
                    && !said.contains(|c: char| c.is_ascii_digit());
                terms::stands_in(
                    &said.replace(',', "."),
                    digits.trim_start_matches('-').trim_end_matches(".0"),
                ) || is_spelled
            }
            Value::Bool(_) => true,
            Value::String(_) if *is_required && !choices(field).is_empty() => true,
            Value::String(_)
                if json::items(&field["anyOf"])
                    .iter()
                    .any(|it| choices(it).contains(value)) =>
            {
                true
            }
            Value::Null => false,
            other => {
                let own = which::stems(
                    &other
                        .as_str()
                        .map_or_else(|| values_of(other), str::to_owned),
                );
                let is_said = |stem: &&String| stems.contains(*stem);
                let of_the_work = own.intersection(&self.errand.field_of_work()).count();
                let only_frames = !is_required && 2 * of_the_work > own.len();
                let says_anything = !choices(field).is_empty()
                    || !own.is_subset(&self.action.vocabulary) && !only_frames;
                says_anything && 2 * own.iter().filter(is_said).count() > own.len()
            }
        }
    }

    /// A small model may copy the whole order, from its verb to the place that it names.
    fn trim_order(&self, value: &mut Value) {
        let words: Vec<_> = value
            .as_str()
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        let own = &self.spare - &self.errand.field_of_work();
        let is_own = |word: &&str| !which::stems(word).is_disjoint(&own);
        let is_whole_order = self.words.split_whitespace().next() == words.first().copied()
            && !words.last().is_some_and(is_own);
        let rest = words.get(1..).unwrap_or_default();
        if let Some(trimmed) = stretch_with(rest, &own).filter(|_| is_whole_order) {
            *value = trimmed.into();
        }
    }

    /// A small model may pad a title with words of its own. The person's that it has kept are meant.
    fn put_in_own_words(&self, value: &mut Value) {
        let written = which::stems(value.as_str().unwrap_or_default());
        let kept = &(&self.spare & &written) - &self.errand.field_of_work();
        let after_the_verb = self.words.split_whitespace().skip(1).collect_vec();
        if let Some(own) = stretch_with(&after_the_verb, &kept) {
            *value = own.trim_end_matches(['.', ',', '!']).into();
        }
    }

    /// A small model spreads the same words over several arguments, the time's too.
    fn drop_repeats(&self, arguments: &mut Arguments) {
        let stems = |value: &Value| value.as_str().map(which::stems).unwrap_or_default();
        let (required, optional): (Vec<&Field>, Vec<&Field>) =
            self.open.iter().partition(|(.., is_required)| *is_required);
        let used: Stems = required
            .iter()
            .filter_map(|(name, ..)| arguments.get(*name))
            .flat_map(stems)
            .collect();
        let whole_order = which::stems(self.words);
        for (name, ..) in optional {
            if arguments.get(*name).map(stems).is_some_and(|own| {
                !own.is_empty() && (own.is_subset(&used) || own == whole_order && !used.is_empty())
            }) {
                arguments.shift_remove(*name);
            }
        }
    }
}

/// From the first word that has one of the stems to the last.
fn stretch_with(words: &[&str], stems: &Stems) -> Option<String> {
    let has_one = |word: &&str| !which::stems(word).is_disjoint(stems);
    let first = words.iter().position(has_one)?;
    let last = words.iter().rposition(has_one)?;
    Some(words[first..=last].join(" "))
}

/// The words of a list or an object, without its keys.
fn values_of(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(values_of).join(" "),
        Value::Object(fields) => fields.values().map(values_of).join(" "),
        other => other.to_string(),
    }
}
