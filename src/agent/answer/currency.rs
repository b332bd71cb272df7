//! A small model puts a dollar sign before any amount. This gives it back its source's currency.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let number = "[0-9]+(?:[.,][0-9]+)*";
    let after = r"[$£€]|(?i:dollars?|pounds?|euros?|usd|gbp|eur)\b";
    let pattern = format!("(?<sign>[$£€])(?<signed>{number})|(?<named>{number}) ?(?<name>{after})");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A sum of money in a text.
struct Amount<'a> {
    written: &'a str,
    number: &'a str,
    sign: char,
}

impl<'a> Amount<'a> {
    fn of(found: &Captures<'a>) -> Self {
        let either = |one, other| found.name(one).or_else(|| found.name(other));
        let currency = either("sign", "name").map_or("", |it| it.as_str());
        Self {
            written: found.get_match().as_str(),
            number: either("signed", "named").map_or("", |it| it.as_str()),
            sign: match currency.to_lowercase().trim_end_matches('s') {
                "£" | "pound" | "gbp" => '£',
                "€" | "euro" | "eur" => '€',
                _ => '$',
            },
        }
    }
}

/// An amount that the evidence has only in another currency is written as it stands there.
pub fn as_in_evidence<'a>(answer: &str, evidence: impl Iterator<Item = &'a str>) -> String {
    if !AMOUNT.is_match(answer) {
        return answer.to_owned();
    }
    let seen = evidence.flat_map(|text| AMOUNT.captures_iter(text));
    let seen: Vec<_> = seen.map(|found| Amount::of(&found)).collect();
    let mended = |found: &Captures| {
        let stated = Amount::of(found);
        // An answer may convert, and so name a currency that is seen with other numbers.
        let is_currency_seen = seen.iter().any(|it| it.sign == stated.sign);
        let source = seen.iter().find(|it| it.number == stated.number);
        let source = source.filter(|_| !is_currency_seen);
        source.unwrap_or(&stated).written.to_owned()
    };
    AMOUNT.replace_all(answer, mended).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_keeps_the_currency_of_its_source() {
        for (source, answer, right) in [
            (
                "Parking is 40 pounds.",
                "It is $40/year.",
                "It is 40 pounds/year.",
            ),
            ("Total 9,50 €", "You paid 9,50 dollars.", "You paid 9,50 €."),
            ("Parking is 40 GBP.", "It is £40.", "It is £40."),
            ("£40, or $51", "It is $40 or so.", "It is $40 or so."),
            (
                "Parking is £40.",
                "That is about $51.",
                "That is about $51.",
            ),
        ] {
            assert_eq!(as_in_evidence(answer, [source].into_iter()), right);
        }
    }
}
