//! Dates as people and programs write them.

use jiff::civil::{Date, Time};

const MAX_BYTES: usize = 48;
/// A year of two digits from this one on is of the 1900s.
const FIRST_OLD_YEAR: i16 = 60;
/// In English, German, French, Spanish, Italian, Dutch and Norwegian. A name may be cut short.
const MONTHS: [&str; 12] = [
    "january januar janvier enero gennaio januari",
    "february februar février febrero febbraio februari",
    "march märz mrz mars marzo maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio mei",
    "june juni juin junio giugno",
    "july juli juillet julio luglio",
    "august août agosto augustus",
    "september septembre septiembre settembre",
    "october oktober octobre octubre ottobre",
    "november novembre noviembre",
    "december dezember décembre diciembre dicembre desember",
];
/// Words that may stand in a date, and say nothing more.
const FILLERS: &str =
    "monday tuesday wednesday thursday friday saturday sunday st nd rd th of de at 年 月 日";

/// Which comes first in a date such as 03/04/2026.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

/// The date in ISO form, with its time unless that is midnight. The name of a zone is dropped.
pub fn parse(text: &str, order: Order) -> Option<String> {
    if text.len() > MAX_BYTES || !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let Some(colon) = text.find(':') else {
        return Some(date(text, order)?.to_string());
    };
    let day = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = time(&text[day.len()..])?;
    let date = date(day.trim_end_matches('T'), order)?;
    if time == Time::midnight() {
        Some(date.to_string())
    } else {
        Some(format!("{date} {time}"))
    }
}

/// Such a date reads alike in either order.
pub fn starts_with_year(text: &str) -> bool {
    text.bytes().take_while(u8::is_ascii_digit).count() == 4
}

/// 20260304, or a spreadsheet's count of days between 1982 and 2064, in ISO form.
pub fn of_number(number: f64) -> Option<String> {
    let date = if (30_000.0..60_000.0).contains(&number) {
        let days: jiff::Span = format!("{} days", number.floor()).parse().ok()?;
        Date::constant(1899, 12, 30).checked_add(days)
    } else {
        number.to_string().parse()
    };
    Some(date.ok()?.to_string())
}

fn date(text: &str, order: Order) -> Option<Date> {
    let numbers: Vec<&str> = runs(text, |c| c.is_ascii_digit()).collect();
    let mut named_month = None;
    for word in runs(text, char::is_alphabetic).map(str::to_lowercase) {
        let is_among = |names: &str| {
            let is_short_for = |name: &str| word.len() >= 3 && name.starts_with(&word);
            names
                .split(' ')
                .any(|name| name == word || is_short_for(name))
        };
        if !is_among(FILLERS) {
            named_month = Some(MONTHS.into_iter().position(is_among)? + 1);
        }
    }
    let (year, month, day) = match (&numbers[..], named_month) {
        (&[year, day], Some(month)) if year.len() == 4 => (year, month, day),
        (&[day, year], Some(month)) => (year, month, day),
        (&[year, month, day], None) if year.len() == 4 => (year, month.parse().ok()?, day),
        // Nobody who puts the month first writes dots.
        (&[day, month, year], None) if order == Order::DayFirst || text.contains('.') => {
            (year, month.parse().ok()?, day)
        }
        (&[month, day, year], None) => (year, month.parse().ok()?, day),
        _ => return None,
    };
    // 1.234,56 and 1 234,56 have three numbers too.
    let is_amount = named_month.is_none() && text.trim_end_matches([',', ' ']).contains(',');
    let year = match (year.len(), year.parse().ok()?) {
        _ if is_amount || day.len() > 2 || numbers[1].len() == 3 => return None,
        (4, year) => year,
        (2, year @ FIRST_OLD_YEAR..) => 1900 + year,
        (2, year) => 2000 + year,
        _ => return None,
    };
    Date::new(year, month.try_into().ok()?, day.parse().ok()?).ok()
}

fn time(text: &str) -> Option<Time> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ':');
    let (clock, rest) = text.split_at(end.unwrap_or(text.len()));
    let mut parts = clock.split(':').map(|part| part.parse::<i8>().ok());
    let hour = parts.next()??;
    let hour = match rest.replace('.', "").trim().to_lowercase().as_str() {
        "am" => hour % 12,
        "pm" => hour % 12 + 12,
        _ => hour,
    };
    Time::new(hour, parts.next()??, parts.next().unwrap_or(Some(0))?, 0).ok()
}

fn runs(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = &str> {
    text.split(move |c| !belongs(c)).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use super::{Order::*, *};

    #[test]
    fn dates_are_read_as_they_are_written() {
        for (text, order) in [
            ("2026/3/4", MonthFirst),
            ("04.03.26", MonthFirst),
            ("4/3/2026", DayFirst),
            ("3/4/2026 12:00 AM", MonthFirst),
            ("04-Mar-26", DayFirst),
            ("Wed, March 4th, 2026", DayFirst),
            ("4. März 2026", DayFirst),
            ("2026年3月4日", DayFirst),
        ] {
            assert_eq!(parse(text, order).unwrap(), "2026-03-04", "{text}");
        }
        for text in ["2026-03-04T13:05:00.250Z", "4 Mar 2026, 1:05 pm"] {
            assert_eq!(parse(text, DayFirst).unwrap(), "2026-03-04 13:05:00");
        }
        for text in [
            "31.02.2026",
            "1.002,50",
            "1.2.3",
            "Flat 1/2/26",
            "9:30",
            "May 2026",
        ] {
            assert_eq!(parse(text, DayFirst), None, "{text}");
        }
    }
}
