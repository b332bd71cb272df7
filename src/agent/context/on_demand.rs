//! The built-in tools that a request is told of only when its message or its files call for them.

use itertools::Itertools;
use jiff::{ZonedDateTime, civil::Date};

use crate::{
    agent::team::{signature, toolset::Toolset},
    documents::reader::table,
    domain::tool_names::{CALCULATE, QUERY_TABLE, SUMMARIZE},
    tools::excerpt,
    util::text::terms,
    when,
};

/// A longer message brings a text, whose numbers are seldom to be worked with.
const MAX_SUM_BYTES: usize = 400;

/// A line for each of them. `files` are the names of those at hand, and `shown` what came of them.
pub fn lines(
    toolset: &Toolset,
    now: &ZonedDateTime,
    words: &str,
    files: &[String],
    shown: &str,
) -> Option<String> {
    let wanted = [
        (QUERY_TABLE, files.iter().any(|name| table::is_table(name))),
        (CALCULATE, Sum::of(words, now).is_some()),
        (SUMMARIZE, excerpt::part_in(shown).is_some()),
    ];
    let tools = wanted
        .iter()
        .filter(|(_, is_wanted)| *is_wanted)
        .filter_map(|(name, _)| toolset.tool(name));
    let lines = tools
        .map(|tool| format!("- {}", signature::line(&tool.spec, &[])))
        .join("\n");
    (!lines.is_empty())
        .then(|| format!("[For the next message you can also call these tools]\n{lines}"))
}

/// What a question may want to have worked out.
pub enum Sum {
    /// The days from the first date to the second.
    Days(Date, Date),
    OfNumbers,
}

impl Sum {
    pub fn of(words: &str, now: &ZonedDateTime) -> Option<Self> {
        if words.len() > MAX_SUM_BYTES {
            return None;
        }
        let counts_days = asks_for_days(words);
        // Looking for times is what takes longest before a plain message reaches the model.
        if !counts_days && !has_two_numbers(words) {
            return None;
        }
        let mentions = when::mentions(words, now);
        // "At 12.30" is as likely a price.
        let rest = mentions
            .iter()
            .filter(|it| it.has_day || !it.words.contains('.'))
            .fold(words.to_owned(), |rest, it| rest.replace(&it.words, " "));
        let stems = terms::of_text(&rest);
        let days = mentions
            .iter()
            .filter(|it| it.has_day)
            .map(|it| it.moment.date());
        let days: Vec<_> = days.filter(|_| counts_days).collect();
        match days[..] {
            [first, second] => Some(Self::Days(first, second)),
            [only]
                if stems
                    .iter()
                    .any(|it| ["until", "till", "sinc", "to"].contains(&it.as_str())) =>
            {
                Some(Self::Days(only.min(now.date()), only.max(now.date())))
            }
            _ => has_two_numbers(&rest).then_some(Self::OfNumbers),
        }
    }
}

fn asks_for_days(words: &str) -> bool {
    let pairs = [("how", "long"), ("mani", "day"), ("mani", "week")];
    let stems = terms::of_text(words);
    let mut said = stems.iter().map(String::as_str).tuple_windows();
    said.any(|pair| pairs.contains(&pair))
}

fn has_two_numbers(words: &str) -> bool {
    let is_number = |word: &&str| {
        word.trim_start_matches(|c: char| !c.is_alphanumeric())
            .starts_with(|c: char| c.is_ascii_digit())
    };
    words.split([' ', '+', '*', '/']).filter(is_number).count() >= 2
}
