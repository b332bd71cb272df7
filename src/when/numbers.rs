//! Numbers, in digits or in words.

use super::words::Words;

/// More than any time needs, and few enough that no product overflows.
const MAX_DIGITS: usize = 7;
const BELOW_TWENTY: &str = "zero one two three four five six seven eight nine ten eleven twelve \
    thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh \
    twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";

/// A number that may not be whole.
#[derive(Clone, Copy)]
pub struct Fraction {
    pub numerator: i64,
    pub denominator: i64,
}

impl Fraction {
    pub const ONE: Self = Self::new(1, 1);
    pub const HALF: Self = Self::new(1, 2);

    pub const fn new(numerator: i64, denominator: i64) -> Self {
        Self {
            numerator,
            denominator,
        }
    }
}

/// The value of a word that is all digits.
pub fn digits<T: std::str::FromStr>(word: &str) -> Option<T> {
    if word.len() > MAX_DIGITS || !word.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    word.parse().ok()
}

/// "25", "twenty-five".
pub fn whole(words: &mut Words) -> Option<i64> {
    let in_digits = words.attempt(|words| digits(words.word()?));
    in_digits.or_else(|| spelled(words))
}

/// "seven", "twenty-five".
pub fn spelled(words: &mut Words) -> Option<i64> {
    if let Some(small) = position(words, BELOW_TWENTY) {
        return Some(small);
    }
    let tens = tens(words)?;
    let ones = words.attempt(|words| {
        words.take("-");
        position(words, BELOW_TWENTY).filter(|ones| (1..=9).contains(ones))
    });
    Some(tens + ones.unwrap_or(0))
}

/// "3rd", "twenty-first".
pub fn ordinal(words: &mut Words) -> Option<i8> {
    let in_digits = |words: &mut Words| {
        let number = digits(words.word()?)?;
        words.expect("st|nd|rd|th")?;
        Some(number)
    };
    let in_words = |words: &mut Words| {
        if words.take("thirtieth") {
            return Some(30);
        }
        let tens = tens(words).unwrap_or(0);
        words.take("-");
        Some(tens + position(words, ORDINALS)? + 1)
    };
    let number = words.attempt(in_digits).or_else(|| words.attempt(in_words));
    number?.try_into().ok()
}

/// How many of a unit: "3", "1.5", "two and a half", "half an", "a couple of".
pub fn amount(words: &mut Words) -> Option<Fraction> {
    const WORDINGS: [(&str, Fraction); 6] = [
        ("a couple|couple|a pair", Fraction::new(2, 1)),
        ("a few|few", Fraction::new(3, 1)),
        ("a half|one half|half|1/2|½", Fraction::HALF),
        ("a quarter|one quarter|quarter|1/4", Fraction::new(1, 4)),
        ("three quarters|three - quarters|3/4", Fraction::new(3, 4)),
        ("an|a", Fraction::ONE),
    ];
    if let Some(amount) = words.look_up(&WORDINGS) {
        words.take("of an|of a|of|an|a");
        return Some(amount);
    }
    if let Some(amount) = words.attempt(decimal) {
        return Some(amount);
    }
    let count = whole(words)?;
    if words.take("and a half|and an half|and half|1/2|½") {
        return Some(Fraction::new(2 * count + 1, 2));
    }
    Some(Fraction::new(count, 1))
}

/// "1.25", "1,5". With more digits after it, a comma may mark thousands.
fn decimal(words: &mut Words) -> Option<Fraction> {
    let word = words.word()?;
    let at_comma = word.split_once(',').filter(|(_, after)| after.len() == 1);
    let (before, after) = at_comma.or_else(|| word.split_once('.'))?;
    let numerator = digits(&format!("{before}{after}"))?;
    let denominator = 10_i64.pow(after.len().try_into().ok()?);
    Some(Fraction::new(numerator, denominator))
}

fn tens(words: &mut Words) -> Option<i64> {
    Some(20 + 10 * position(words, TENS)?)
}

/// Takes the next word if it is among the names, and gives its place there.
fn position(words: &mut Words, names: &str) -> Option<i64> {
    words.attempt(|words| {
        let word = words.word()?;
        let (place, _) = (0..)
            .zip(names.split(' '))
            .find(|(_, name)| *name == word)?;
        Some(place)
    })
}
