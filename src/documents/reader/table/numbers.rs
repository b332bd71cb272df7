//! Numbers as people and banks write them.

pub const CURRENCY_SIGNS: &str = "€$£¥₹₽₩₪₺₴฿₫";
/// Other letters before a number make it a code, such as A12.
const CURRENCY_NAMES: [&str; 18] = [
    "eur", "usd", "gbp", "chf", "nok", "sek", "dkk", "pln", "czk", "cad", "aud", "jpy", "inr",
    "kr", "rs", "r$", "us$", "fr",
];
const MAX_UNIT_LETTERS: usize = 3;
/// A longer row of digits is a code, and would lose its last ones.
const MAX_DIGITS: usize = 15;
const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];

/// What stands before a number's fraction. The other mark then groups its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The number, and its unit or an empty text. A percentage is given as a fraction.
pub fn parse(text: &str, mark: DecimalMark) -> Option<(f64, &str)> {
    // Nordic prices end so, and are not negative.
    let text = text.strip_suffix(",-").unwrap_or(text);
    let mut start = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    if matches!(text[..start].trim_start_matches(MINUS_SIGNS), "." | ",") {
        start -= 1;
    }
    let (before, after) = (&text[..start], &text[end..]);
    let unit = unit(before, after)?;
    let mut number = unsigned(&text[start..end], mark)?;
    let is_bracketed = before.contains('(') && after.contains(')');
    if is_bracketed || before.contains(MINUS_SIGNS) || after.contains(MINUS_SIGNS) {
        number = -number;
    }
    match unit {
        "%" => Some((number / 100.0, unit)),
        // Banks mark a debit and a credit so.
        "DR" | "Dr" => Some((-number, "")),
        "CR" | "Cr" => Some((number, "")),
        _ => Some((number, unit)),
    }
}

/// Whether it is only digits, but with leading zeros or too many of them to be an amount.
pub fn is_code(text: &str) -> bool {
    let is_odd = text.len() > MAX_DIGITS || (text.len() > 1 && text.starts_with('0'));
    is_odd && text.bytes().all(|c| c.is_ascii_digit())
}

/// None if what stands around the digits makes them something other than a number.
fn unit<'a>(before: &'a str, after: &'a str) -> Option<&'a str> {
    let is_mark = |c: char| c.is_whitespace() || MINUS_SIGNS.contains(&c) || "+()'".contains(c);
    let is_currency = |unit: &str| {
        let is_named = CURRENCY_NAMES
            .iter()
            .any(|it| it.eq_ignore_ascii_case(unit));
        is_named || (unit.chars().count() == 1 && CURRENCY_SIGNS.contains(unit))
    };
    let bare = |text: &'a str| text.trim_matches(is_mark).trim_end_matches('.');
    match (bare(before), bare(after)) {
        ("", "") => Some(""),
        (unit, "") => is_currency(unit).then_some(unit),
        ("", unit) => {
            let is_word = unit.chars().all(|c| c.is_alphabetic() || c == '°');
            let is_short = unit.chars().count() <= MAX_UNIT_LETTERS;
            let is_measure = after.starts_with(char::is_whitespace) && is_word && is_short;
            (unit == "%" || is_currency(unit) || is_measure).then_some(unit)
        }
        _ => None,
    }
}

fn unsigned(digits: &str, mark: DecimalMark) -> Option<f64> {
    let (decimal, grouping) = match mark {
        DecimalMark::Point => ('.', ','),
        DecimalMark::Comma => (',', '.'),
    };
    let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
    let is_grouping = |c: char| c == grouping || c.is_whitespace() || c == '\'' || c == '’';
    if let Some((first, rest)) = whole.split_once(is_grouping) {
        // India groups by two, but for the last three digits.
        let mut later = rest.rsplit(is_grouping).map(str::len);
        let is_even = later.next() == Some(3) && later.all(|size| size == 2 || size == 3);
        if !is_even || !(1..=3).contains(&first.len()) || first.starts_with('0') {
            return None;
        }
    }
    let mut plain: String = whole.chars().filter(|c| !is_grouping(*c)).collect();
    if !fraction.is_empty() {
        plain.push('.');
        plain.push_str(fraction);
    }
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::{DecimalMark::*, *};

    #[test]
    fn amounts_are_read_as_they_are_written() {
        for (text, mark, number, unit) in [
            ("1,234.50", Point, 1234.5, ""),
            ("1.234,50 €", Comma, 1234.5, "€"),
            ("−1\u{a0}234,5", Comma, -1234.5, ""),
            ("($12.50)", Point, -12.5, "$"),
            ("12.50-", Point, -12.5, ""),
            ("12.50 DR", Point, -12.5, ""),
            ("CHF 1'200", Point, 1200.0, "CHF"),
            ("kr. 12,-", Comma, 12.0, "kr"),
            ("1,23,456", Point, 123_456.0, ""),
            ("25 %", Point, 0.25, "%"),
            ("-.5", Point, -0.5, ""),
            ("1.5E+3", Point, 1500.0, ""),
            ("3 kWh", Point, 3.0, "kWh"),
        ] {
            assert_eq!(parse(text, mark), Some((number, unit)), "{text}");
        }
        for text in [
            "12,5",
            "0,123",
            "A12",
            "12a",
            "1.2.3",
            "2026-03-01",
            "3 Elm Road",
            "9:30",
        ] {
            assert_eq!(parse(text, Point), None, "{text}");
        }
    }
}
