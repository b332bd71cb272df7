//! Which rows of a table a question is about: its values, amounts and dates, as code reads them.

use std::sync::LazyLock;

use itertools::Itertools;
use jiff::{
    ToSpan,
    civil::{Date, date},
};
use regex::Regex;

use crate::{
    documents::reader::table::{Column, Kind, Table, sql_name},
    util::text::{self, terms},
};

const LEAVING_OUT: [&str; 5] = ["except", "without", "exclud", "not", "apart"];

/// One condition on the rows.
pub struct Filter {
    pub sql: String,
    /// The same for the person.
    pub words: String,
}

/// `only` is the model's word for the rows that count. An error says why no rows can be found.
pub fn of(table: &Table, words: &str, only: &str, today: Date) -> Result<Vec<Filter>, String> {
    let mut filters: Vec<_> = table
        .columns
        .iter()
        .filter_map(|column| by_values(column, words, only))
        .collect();
    let period = period(table, words, today);
    if filters.is_empty() && is_unexplained(table, words, only) {
        filters.push(by_text(table, only)?);
    }
    filters.extend(by_amount(table, words));
    if let Some((first, last)) = period {
        let column = date_column(table).ok_or("I cannot pick rows by their date, since no column has dates that can be read in only one way.")?;
        filters.push(Filter {
            sql: format!(
                "date({}) BETWEEN '{first}' AND '{last}'",
                sql_name(&column.name)
            ),
            words: format!("{} is from {first} to {last}", text::label(&column.name)),
        });
    }
    Ok(filters)
}

/// Whether the words have all of this name's.
pub fn names(words: &str, name: &str) -> bool {
    let said = terms::of_text(words);
    let own = terms::of_subject(name);
    !own.is_empty() && own.iter().all(|stem| said.contains(stem))
}

pub fn date_column(table: &Table) -> Option<&Column> {
    table
        .columns
        .iter()
        .find(|column| matches!(column.kind, Kind::Date | Kind::DateAndTime))
}

fn quoted(value: &str) -> String {
    format!("'{}'", value.replace('\'', "''"))
}

fn by_values(column: &Column, words: &str, only: &str) -> Option<Filter> {
    let mut named: Vec<_> = column
        .values
        .iter()
        .filter(|value| names(words, value))
        .collect();
    if named.is_empty() {
        named.extend(
            column
                .values
                .iter()
                .find(|value| value.eq_ignore_ascii_case(only)),
        );
    }
    let first = terms::of_subject(named.first()?)
        .into_iter()
        .next()
        .unwrap_or_default();
    let said = terms::of_text(words);
    let before = &said[..said.iter().position(|stem| *stem == first).unwrap_or(0)];
    let is_left_out = before
        .iter()
        .rev()
        .take(3)
        .any(|stem| LEAVING_OUT.contains(&stem.as_str()));
    let values = named.iter().map(|value| quoted(value)).join(", ");
    let (test, verb) = match (is_left_out, named.len()) {
        (true, _) => (format!("NOT IN ({values})"), "is not"),
        (false, 1) => (format!("= {values}"), "is"),
        (false, _) => (format!("IN ({values})"), "is"),
    };
    let labels = named.iter().map(|value| text::label(value)).join(" or ");
    Some(Filter {
        sql: format!("{} {test}", sql_name(&column.name)),
        words: format!("{} {verb} {labels}", text::label(&column.name)),
    })
}

/// Whether the model's word is the person's own, and no column's name, number or month.
fn is_unexplained(table: &Table, words: &str, only: &str) -> bool {
    let is_a_column = table.columns.iter().any(|column| names(only, &column.name));
    names(words, only)
        && !is_a_column
        && !only.contains(|c: char| c.is_ascii_digit())
        && !PERIOD.is_match(&format!("in {only}"))
}

fn by_text(table: &Table, wanted: &str) -> Result<Filter, String> {
    let label = text::label(wanted);
    let columns_of_text = || {
        table
            .columns
            .iter()
            .filter(|column| column.kind == Kind::Text)
    };
    let has_it = |column: &&Column| {
        column.values.is_empty() || column.values.iter().any(|value| names(value, wanted))
    };
    let tests = columns_of_text().filter(has_it).map(|column| {
        format!(
            "instr(lower({}), lower({}))",
            sql_name(&column.name),
            quoted(wanted)
        )
    });
    match tests.format(" OR ").to_string().as_str() {
        "" => {
            let values = columns_of_text()
                .flat_map(|column| &column.values)
                .map(|value| text::label(value));
            Err(format!(
                "The table has no “{label}”. It has: {}.",
                values.format(", ")
            ))
        }
        tests => Ok(Filter {
            sql: format!("({tests})"),
            words: format!("a text has “{label}”"),
        }),
    }
}

fn by_amount(table: &Table, words: &str) -> Vec<Filter> {
    static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i-u)\b(?:(over|above|more than)|under|below|less than) (?u:[$€£])?([0-9][0-9,]*(?:\.[0-9]+)?)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let numbers = || {
        table
            .columns
            .iter()
            .filter(|column| column.kind == Kind::Number)
    };
    let Some(column) = numbers()
        .find(|column| names(words, &column.name))
        .or(numbers().next())
    else {
        return Vec::new();
    };
    let filter = |limit: regex::Captures| {
        let (sign, word) = if limit.get(1).is_some() {
            ('>', "over")
        } else {
            ('<', "under")
        };
        let amount = limit[2].replace(',', "");
        Filter {
            sql: format!("abs({}) {sign} {amount}", sql_name(&column.name)),
            words: format!("{} is {word} {amount}", text::label(&column.name)),
        }
    };
    LIMIT.captures_iter(words).map(filter).collect()
}

const MONTHS: &str =
    "january|february|march|april|may|june|july|august|september|october|november|december";
static PERIOD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"(?i-u)\b(?:(?P<near>last|this) (?P<unit>month|year)|(?P<lead>in|for|of|from|since|to|and|until|between|during|last) (?:(?P<month>{MONTHS})(?: (?P<its_year>[0-9]{{4}}))?|(?P<year>(?:19|20)[0-9]{{2}})))\b"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The first and the last day of the months or years that the words name.
fn period(table: &Table, words: &str, today: Date) -> Option<(Date, Date)> {
    let range = date_column(table).and_then(|column| column.range.as_ref());
    let latest = range
        .and_then(|(_, latest)| latest.get(..10)?.parse().ok())
        .unwrap_or(today);
    let one = |found: regex::Captures| {
        let number = |name| {
            found
                .name(name)
                .and_then(|it| it.as_str().parse::<i16>().ok())
        };
        let is = |name, word: &str| {
            found
                .name(name)
                .is_some_and(|it| it.as_str().eq_ignore_ascii_case(word))
        };
        let back = i64::from(is("near", "last"));
        let (day, is_year) = match MONTHS
            .split('|')
            .zip(1..)
            .find(|(name, _)| is("month", name))
        {
            // Without a year, it is the latest such month that the table reaches.
            Some((_, month)) => {
                let year =
                    number("its_year").unwrap_or(latest.year() - i16::from(month > latest.month()));
                (Date::new(year, month, 1).ok()?, false)
            }
            None if is("unit", "month") => (today.checked_sub(back.months()).ok()?, false),
            None if is("unit", "year") => (today.checked_sub(back.years()).ok()?, true),
            None => (date(number("year")?, 1, 1), true),
        };
        let (first, last) = if is_year {
            (day.first_of_year(), day.last_of_year())
        } else {
            (day.first_of_month(), day.last_of_month())
        };
        Some((
            first,
            if is("lead", "since") {
                latest.max(last)
            } else {
                last
            },
        ))
    };
    PERIOD
        .captures_iter(words)
        .filter_map(one)
        .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))
}
