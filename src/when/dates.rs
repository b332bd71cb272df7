//! The words for dates: "March 3", "the 15th", "2030-01-31", "the last Friday of the month".

use jiff::civil::Weekday;

use super::{
    length,
    numbers::{self, digits},
    weekdays,
    words::Words,
};
use crate::domain::repeat::Day;

const MONTHS: [(&str, i8); 12] = [
    ("january|jan", 1),
    ("february|feb", 2),
    ("march|mar", 3),
    ("april|apr", 4),
    ("may", 5),
    ("june|jun", 6),
    ("july|jul", 7),
    ("august|aug", 8),
    ("september|sept|sep", 9),
    ("october|oct", 10),
    ("november|nov", 11),
    ("december|dec", 12),
];
/// Those that have the same date every year and everywhere, with their month and day.
const HOLIDAYS: [(&str, (i8, i8)); 6] = [
    ("christmas eve|xmas eve", (12, 24)),
    ("christmas day|christmas|xmas day|xmas", (12, 25)),
    (
        "new years eve|the end of the year|end of the year",
        (12, 31),
    ),
    ("new years day|new years|new year", (1, 1)),
    ("valentines day", (2, 14)),
    ("halloween", (10, 31)),
];

/// As much of a date as was said.
#[derive(Clone, Debug, Default)]
pub struct Dates {
    pub days: Vec<Day>,
    pub month: Option<i8>,
    pub year: Option<i16>,
    /// The other reading of a date such as 3/4, whose day and month could change places.
    pub or_else: Option<Box<Dates>>,
    /// "March after next".
    pub is_after_next: bool,
    pub form: Form,
}

/// How a date was put, where that bears on what it means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Usual,
    /// 2030-01-31, which goes with a 24-hour clock.
    Iso,
    /// "Second Tuesday", which after "every" could also count weeks.
    CountedWeekday,
    /// A quarter, a year, or a month in digits. The day only stands for its start.
    Period,
}

impl Dates {
    fn of(month: i8, day: i8) -> Option<Self> {
        let exists = (1..=12).contains(&month) && (1..=31).contains(&day);
        exists.then(|| Self {
            days: vec![Day::OfMonth(day)],
            month: Some(month),
            ..Self::default()
        })
    }

    /// The first day of a period that begins with this month.
    fn starting(month: i8) -> Option<Self> {
        Some(Self {
            form: Form::Period,
            ..Self::of(month, 1)?
        })
    }

    /// Whether its days, month and year are all that it means.
    pub fn is_plain(&self) -> bool {
        self.form != Form::Period && !self.is_after_next
    }

    /// None if it has a year already, or no month.
    pub fn in_year(self, year: i16) -> Option<Self> {
        let lacks_year = self.month.is_some() && self.year.is_none() && self.or_else.is_none();
        lacks_year.then_some(Self {
            year: Some(year),
            ..self
        })
    }
}

/// A date, or several days of one month.
pub fn dates(words: &mut Words) -> Option<Dates> {
    words.take("on|by|for");
    let is_in = words.comes_next("in");
    let readers = [
        in_digits,
        named_month_and_digits,
        holiday,
        quarter,
        day_first,
        month_first,
        days_alone,
    ];
    let year_before = words.attempt(year);
    if year_before.is_some() && words.begins_with(|words| words.expect("-|/").and(month(words))) {
        words.word();
    }
    let found = readers.into_iter().find_map(|read| words.attempt(read));
    let Some(mut dates) = found else {
        // A year alone needs its "in", or it might be a time of day.
        return year_before
            .filter(|_| is_in)
            .and_then(|year| Dates::starting(1)?.in_year(year));
    };
    if let Some(year) = year_before.or_else(|| words.attempt(year)) {
        dates = dates.in_year(year)?;
    }
    dates.is_after_next = dates.year.is_none() && words.take("after next");
    Some(dates)
}

/// "March", "sept.".
pub fn month(words: &mut Words) -> Option<i8> {
    let month = words.look_up(&MONTHS)?;
    words.take(".");
    Some(month)
}

/// ", 2030".
pub fn year(words: &mut Words) -> Option<i16> {
    words.take(",|of|in|-|/");
    let year = full_year(words.word()?)?;
    words.take("ad|a . d");
    let is_other_number = words.begins_with(length::unit) || words.comes_next("am|pm");
    (!is_other_number).then_some(year)
}

fn full_year(word: &str) -> Option<i16> {
    digits(word).filter(|year| (1900..2200).contains(year))
}

/// "2030-01-31", "31.1.2030", "1/31".
fn in_digits(words: &mut Words) -> Option<Dates> {
    let word = words.word()?;
    let mark = word.chars().find(|mark| ['-', '/', '.'].contains(mark))?;
    let fields: Vec<&str> = word.split(mark).collect();
    let (first, second, year) = match fields[..] {
        [year, month, day] if year.len() == 4 => {
            let date = Dates::of(digits(month)?, digits(day)?)?.in_year(full_year(year)?)?;
            return Some(Dates {
                form: Form::Iso,
                ..date
            });
        }
        [year, month] | [month, year] if year.len() == 4 => {
            return Dates::starting(digits(month)?)?.in_year(full_year(year)?);
        }
        [first, second, year] if year.len() == 2 => {
            (first, second, Some(2000 + digits::<i16>(year)?))
        }
        [first, second, year] => (first, second, Some(full_year(year)?)),
        // With another mark, it is a time of day or a range.
        [first, second] if mark == '/' => (first, second, None),
        _ => return None,
    };
    let first = digits(first)?;
    let second = digits(second)?;
    let reading = |month, day| {
        Some(Dates {
            year,
            ..Dates::of(month, day)?
        })
    };
    match (reading(second, first), reading(first, second)) {
        // Those who write dots put the day first.
        (Some(day_first), Some(month_first)) if first != second && mark != '.' => Some(Dates {
            or_else: Some(Box::new(month_first)),
            ..day_first
        }),
        (day_first, month_first) => day_first.or(month_first),
    }
}

/// "Aug-10-2030", whose day and year are one word.
fn named_month_and_digits(words: &mut Words) -> Option<Dates> {
    let month = month(words)?;
    words.expect("-|/")?;
    let (day, year) = words.word()?.split_once(['-', '/'])?;
    Dates::of(month, digits(day)?)?.in_year(full_year(year)?)
}

fn holiday(words: &mut Words) -> Option<Dates> {
    words.take("at|this|next");
    let (month, day) = words.look_up(&HOLIDAYS)?;
    Dates::of(month, day)
}

/// "Q3", "the third quarter": its first day.
fn quarter(words: &mut Words) -> Option<Dates> {
    words.take("in");
    words.take("the");
    let number = if words.take("q") {
        digits(words.word()?)?
    } else {
        let number = numbers::ordinal(words)?;
        words.expect("quarter|qtr")?;
        number
    };
    Dates::starting(number.checked_mul(3)?.checked_sub(2)?)
}

/// "3 March", "the 1st and 15th of May", "3-Mar".
fn day_first(words: &mut Words) -> Option<Dates> {
    let days = sharing_weekdays(words.list(any_day)?);
    words.take("of next|of this|of|in|-|/|.");
    Some(Dates {
        days,
        month: Some(month(words)?),
        ..Dates::default()
    })
}

/// "March 3", "March the third", "in March".
fn month_first(words: &mut Words) -> Option<Dates> {
    words.take("in|during|this|next");
    let month = month(words)?;
    let first = words.attempt(|words| {
        words.take("-|/|,|on");
        any_day(words)
    });
    let second = words.attempt(|words| {
        words.expect("and")?;
        any_day(words)
    });
    if first.is_none() && second.is_some() {
        return None;
    }
    Some(Dates {
        days: first.into_iter().chain(second).collect(),
        month: Some(month),
        ..Dates::default()
    })
}

/// "the 15th", "the first Monday", "the end of the month".
fn days_alone(words: &mut Words) -> Option<Dates> {
    let is_marked = words.begins_with(marked_day);
    let days = sharing_weekdays(words.list(any_day)?);
    // "20", "last Friday" and "the end" are days of a month only where one follows.
    let needs_month = |day: &Day| match day {
        Day::NthWeekday { nth, .. } => *nth < 0,
        other => matches!(other, Day::FromEnd(_)),
    };
    let has_month = words.take("of the month|of month|in the month");
    let month_follows = words.begins_with(|words| {
        let has_preposition = words.take("of|in");
        (has_preposition || is_marked).then_some(())?;
        words.expect("this|next|every|each")?;
        words.take("other");
        numbers::whole(words);
        words.expect("month|months")
    });
    if (!is_marked || days.iter().any(needs_month)) && !has_month && !month_follows {
        return None;
    }
    let counts_weekdays = matches!(days[..], [Day::NthWeekday { nth: 2.., .. }]);
    let form = if counts_weekdays && !has_month {
        Form::CountedWeekday
    } else {
        Form::Usual
    };
    Some(Dates {
        days,
        form,
        ..Dates::default()
    })
}

/// "at the end", "on the last Friday", where "monthly" has been said.
pub fn of_each_month(words: &mut Words) -> Option<Dates> {
    words.take("on");
    words.begins_with(marked_day).then_some(())?;
    Some(Dates {
        days: sharing_weekdays(words.list(any_day)?),
        ..Dates::default()
    })
}

/// In "the first and third Friday", the first is a Friday too.
fn sharing_weekdays(mut days: Vec<Day>) -> Vec<Day> {
    let mut following = None;
    for day in days.iter_mut().rev() {
        match (*day, following) {
            (Day::NthWeekday { weekday, .. }, _) => following = Some(weekday),
            (Day::OfMonth(nth @ ..=5), Some(weekday)) => *day = Day::NthWeekday { nth, weekday },
            _ => following = None,
        }
    }
    days
}

fn any_day(words: &mut Words) -> Option<Day> {
    words.attempt(marked_day).or_else(|| plain_day(words))
}

/// A day whose words say that it is one: "the 3rd", "the last day", "second Tuesday".
fn marked_day(words: &mut Words) -> Option<Day> {
    words.take("at");
    let has_article = words.take("the");
    if words.take("end") {
        return Some(Day::FromEnd(1));
    }
    if words.take("beginning|begin|start") {
        let is_a_day = words.comes_next("of") || (has_article && words.is_empty());
        return is_a_day.then_some(Day::OfMonth(1));
    }
    if words.take("day") {
        return plain_day(words);
    }
    let Some(nth) = place_in_month(words) else {
        return has_article.then(|| plain_day(words))?;
    };
    // The first week of a month begins on its first Monday.
    let week = (nth == 1 && words.take("week")).then_some(Weekday::Monday);
    if nth.abs() <= 5
        && let Some(weekday) = week.or_else(|| weekdays::in_any_number(words))
    {
        let weekday = weekday.to_monday_one_offset();
        return Some(Day::NthWeekday { nth, weekday });
    }
    words.take("day");
    Some(if nth < 0 {
        Day::FromEnd(-nth)
    } else {
        Day::OfMonth(nth)
    })
}

/// "third" is 3, "last" is -1, and "second to last" is -2.
fn place_in_month(words: &mut Words) -> Option<i8> {
    if words.take("last") {
        return Some(-1);
    }
    let nth =
        words.attempt(|words| numbers::ordinal(words).filter(|nth| (1..=31).contains(nth)))?;
    let is_from_end = words.take("to the last|to last|- to - last|last");
    Some(if is_from_end { -nth } else { nth })
}

fn plain_day(words: &mut Words) -> Option<Day> {
    let day: i8 = numbers::whole(words)?.try_into().ok()?;
    let is_hour = words.comes_next("am|pm|oclock") || words.begins_with(length::unit);
    ((1..=31).contains(&day) && !is_hour).then_some(Day::OfMonth(day))
}
