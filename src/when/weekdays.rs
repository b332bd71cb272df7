//! The words for days of the week: "next Friday", "Mon-Fri", "on weekends".

use jiff::civil::Weekday::{self, Friday, Monday, Saturday, Sunday, Thursday, Tuesday, Wednesday};

use super::{numbers, words::Words};

const ONE_DAY: [(&str, Weekday); 7] = [
    ("monday|mon", Monday),
    ("tuesday|tues|tue", Tuesday),
    ("wednesday|wednsday|wensday|weds|wed", Wednesday),
    ("thursday|thurs|thur|thu", Thursday),
    ("friday|fri", Friday),
    ("saturday|sat", Saturday),
    ("sunday|sun", Sunday),
];
const PLURALS: [(&str, Weekday); 7] = [
    ("mondays", Monday),
    ("tuesdays", Tuesday),
    ("wednesdays", Wednesday),
    ("thursdays", Thursday),
    ("fridays", Friday),
    ("saturdays", Saturday),
    ("sundays", Sunday),
];

const WORKING_DAY: &str = "weekday|workday|week day|work day|working day|business day";
const WORKING_DAYS: &str = "weekdays|workdays|week days|work days|working days|business days";

/// The days of the week that a phrase names.
#[derive(Clone, Debug, Default)]
pub struct Weekdays {
    pub days: Vec<Weekday>,
    pub which: Which,
    /// The words are a plural or a list, which mean every week.
    pub recur: bool,
}

/// Which of the many days of that name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Which {
    /// The first that is still to come.
    #[default]
    Upcoming,
    /// The first from today on.
    This,
    /// That of the week which begins on the first Monday after today.
    OfNextWeek,
    /// Counted from today, which is none of them: 1 for "coming", -1 for "last".
    Nth(i32),
}

/// "Friday", "fri.".
pub fn weekday(words: &mut Words) -> Option<Weekday> {
    let weekday = words.look_up(&ONE_DAY)?;
    words.take(".");
    Some(weekday)
}

/// "Friday", "Fridays".
pub fn in_any_number(words: &mut Words) -> Option<Weekday> {
    words.look_up(&PLURALS).or_else(|| weekday(words))
}

/// One or more days, and which of them.
pub fn weekdays(words: &mut Words) -> Option<Weekdays> {
    if let Some(counted) = words.attempt(counted) {
        return Some(counted);
    }
    words.take("on|by|at|over|for");
    words.take("the");
    let which = words.look_up(&[
        ("this past|last|past|previous", Which::Nth(-1)),
        ("this coming|coming|upcoming|following", Which::Nth(1)),
        ("next", Which::OfNextWeek),
        ("this", Which::This),
    ]);
    let is_next = matches!(which, Some(Which::OfNextWeek | Which::Nth(1)));
    if is_next && words.take(WORKING_DAY) {
        return Some(Weekdays {
            days: from_to(Monday, Friday),
            which: Which::Nth(1),
            recur: false,
        });
    }
    let mut groups = words.list(group)?;
    // "mon wed fri" needs no commas.
    while let Some(more) = words.list(group) {
        groups.extend(more);
    }
    let is_after_next = which.is_none() && words.take("after next");
    let which = which.or(is_after_next.then_some(Which::Nth(2)));
    Some(Weekdays {
        recur: groups.len() > 1 || groups.iter().any(|group| group.recur),
        days: groups.into_iter().flat_map(|group| group.days).collect(),
        which: which.unwrap_or_default(),
    })
}

/// Days that come once a week, as working days do not.
pub fn in_weeks(words: &mut Words) -> Option<Weekdays> {
    if words.comes_next(WORKING_DAY) || words.comes_next(WORKING_DAYS) {
        return None;
    }
    group(words)
}

/// "three Fridays from now".
fn counted(words: &mut Words) -> Option<Weekdays> {
    let is_announced = words.take("in");
    let count = numbers::whole(words)?.try_into().ok()?;
    let day = words.look_up(&PLURALS)?;
    (words.take("from now") || is_announced).then(|| Weekdays {
        days: vec![day],
        which: Which::Nth(count),
        recur: false,
    })
}

/// One day, or days that have a name or lie in a row.
fn group(words: &mut Words) -> Option<Weekdays> {
    let (days, recur) = if words.take(WORKING_DAY) || words.take(WORKING_DAYS) {
        (from_to(Monday, Friday), true)
    } else if let Some(recur) = words.look_up(&[("weekends", true), ("weekend", false)]) {
        (from_to(Saturday, Sunday), recur)
    } else {
        let plural = words.look_up(&PLURALS);
        let first = plural.or_else(|| weekday(words))?;
        let last = words.attempt(|words| {
            words.expect("-|to|through|thru")?;
            in_any_number(words)
        });
        let days = from_to(first, last.unwrap_or(first));
        (days, plural.is_some() || last.is_some())
    };
    Some(Weekdays {
        days,
        recur,
        ..Weekdays::default()
    })
}

fn from_to(first: Weekday, last: Weekday) -> Vec<Weekday> {
    let before_last = first.cycle_forward().take_while(|day| *day != last);
    before_last.chain([last]).collect()
}
