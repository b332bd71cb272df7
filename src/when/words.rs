//! A phrase cut into words, and a place in them that reading moves forward.

use std::sync::LazyLock;

use regex::Regex;

/// Digits stay together with the marks between them, so that "3-5" or "1,500" is one word that
/// nothing reads, and not two numbers.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
          [0-9]{1,2} : [0-9]{2} (?: : [0-9]{2} (?: \. [0-9]+ )? )?
        | [0-9]{1,2} (?: \x20? \. \x20? [0-9]{1,4} ){2} (?-u: \b )
        | [0-9]+ , (?: [0-9]{3} | [0-9] ) (?-u: \b )
        | [0-9]+ (?: [./-] [0-9]+ ){0,2}
        | [ap] \. m (?-u: \b ) \.?
        | [a-z]{4,} (?: / [a-z_]+ )+
        | [a-z]+
        | \S";
    Regex::new(pattern).expect("the pattern is valid")
});

/// The words, numbers and marks of a text, in lower case.
pub fn split(text: &str) -> Vec<String> {
    let plain = text
        .to_lowercase()
        .replace(['\'', '’'], "")
        .replace(['–', '—'], "-");
    let words = WORD.find_iter(&plain).map(|word| match word.as_str() {
        "a.m" | "a.m." => "am",
        "p.m" | "p.m." => "pm",
        other => other,
    });
    // Many countries write a date as "1. 5. 2030".
    words.map(|word| word.replace(' ', "")).collect()
}

/// The words that are still to be read.
#[derive(Clone, Copy)]
pub struct Words<'a>(pub &'a [String]);

impl<'a> Words<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// Takes the next word, whatever it is.
    pub fn word(&mut self) -> Option<&'a str> {
        let (first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(first)
    }

    /// Reads something. If that fails, no word is taken.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    /// Whether this could be read next. No word is taken.
    pub fn begins_with<T>(mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        read(&mut self).is_some()
    }

    /// Takes the first of these wordings that comes next, such as "at|round about".
    pub fn expect(&mut self, wordings: &str) -> Option<()> {
        for wording in wordings.split('|') {
            let length = wording.split(' ').count();
            if let Some((next, rest)) = self.0.split_at_checked(length)
                && next.iter().eq(wording.split(' '))
            {
                self.0 = rest;
                return Some(());
            }
        }
        None
    }

    /// Like `expect`, for words that may be missing.
    pub fn take(&mut self, wordings: &str) -> bool {
        self.expect(wordings).is_some()
    }

    /// Whether one of these wordings comes next. No word is taken.
    pub fn comes_next(mut self, wordings: &str) -> bool {
        self.take(wordings)
    }

    /// The meaning of the first wording in the table that comes next.
    pub fn look_up<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        for (wordings, meaning) in table {
            if self.take(wordings) {
                return Some(*meaning);
            }
        }
        None
    }

    /// One or more of something, with commas or "and" between them.
    pub fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![self.attempt(&read)?];
        let read_another = |words: &mut Self| {
            words.expect(", and|,|and|&|/")?;
            read(words)
        };
        while let Some(item) = self.attempt(read_another) {
            items.push(item);
        }
        Some(items)
    }
}
