//! The words for a time of day: "17:30", "5 pm", "quarter past nine", "midnight".

use jiff::civil::Time;

use super::{
    dates, length,
    numbers::{self, digits},
    words::Words,
};

const END_OF_DAY: &str = "the end of the day|end of the day|end of day|eod|close of business";
const ROUGHLY: &str = "around|about|approximately|approx|roughly|exactly|~";

/// A time of day as it was said.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    pub time: Time,
    pub dial: Dial,
    /// The minutes by which it is past that time: -15 for "quarter to".
    pub minutes_past: i64,
    /// "6:00" has them, and "6" has not.
    pub has_minutes: bool,
    /// It is only a number, which might mean something else.
    pub is_bare: bool,
}

/// Which half of the day an hour lies in, as far as the words tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dial {
    /// "5", "5:30"
    Open,
    /// "05:30", "17", "noon"
    TwentyFourHours,
    Am,
    Pm,
    /// The end of the day, where 00:00 is its start.
    Midnight,
}

/// A stretch of the day, which settles an open hour or stands for a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartOfDay {
    EarlyMorning,
    Morning,
    Afternoon,
    Evening,
    Night,
}

impl Clock {
    fn new(time: Time, dial: Dial) -> Self {
        Self {
            time,
            dial,
            minutes_past: 0,
            has_minutes: false,
            is_bare: false,
        }
    }
}

/// "in the morning", "at night".
pub fn part_of_day(words: &mut Words) -> Option<PartOfDay> {
    words.take("in the|in|during the|at|the");
    words.look_up(&[
        (
            "early morning|early in the morning",
            PartOfDay::EarlyMorning,
        ),
        ("morning|mornings", PartOfDay::Morning),
        ("afternoon|afternoons", PartOfDay::Afternoon),
        ("evening|evenings", PartOfDay::Evening),
        ("night|nights", PartOfDay::Night),
    ])
}

/// "at 9", "8am and 8:30pm".
pub fn clocks(words: &mut Words) -> Option<Vec<Clock>> {
    let has_preposition = words.take("at|@|by|for|t");
    let is_announced = words.take(ROUGHLY) || has_preposition;
    words.list(|words| {
        let is_announced = words.take("at") || is_announced;
        let mut clock = clock(words, is_announced)?;
        words.take("sharp|on the dot|approximately|exactly|or so");
        clock.is_bare &= !is_announced;
        Some(clock)
    })
}

fn clock(words: &mut Words, is_announced: bool) -> Option<Clock> {
    let relative = words.attempt(|words| {
        let minutes_past = minutes_past(words, is_announced)?;
        Some(Clock {
            minutes_past,
            has_minutes: true,
            is_bare: false,
            ..named(words).or_else(|| numbered(words, true))?
        })
    });
    relative
        .or_else(|| named(words))
        .or_else(|| numbered(words, is_announced))
}

/// "half past", "quarter to", "ten minutes after".
fn minutes_past(words: &mut Words, is_announced: bool) -> Option<i64> {
    if words.take("half past|half - past|half") {
        return Some(30);
    }
    let in_digits = words.begins_with(|words| digits::<i64>(words.word()?));
    let minutes = words.look_up(&[("a quarter|quarter", 15)]);
    let minutes = minutes.or_else(|| numbers::whole(words))?;
    let has_unit = words.take("minutes|minute|mins|min");
    if minutes >= 60 {
        return None;
    }
    if words.take("past|after") {
        return Some(minutes);
    }
    words.expect("to|till|til|before")?;
    // "9 to 5" and "10 to 11" are stretches of time.
    let is_usual = minutes % 5 == 0 && (!in_digits || is_announced || minutes > 12);
    (has_unit || is_usual).then_some(-minutes)
}

fn named(words: &mut Words) -> Option<Clock> {
    let on_the_hour = |hour| Clock::new(Time::constant(hour, 0, 0, 0), Dial::TwentyFourHours);
    let midnight = Clock::new(Time::MIN, Dial::Midnight);
    words.attempt(|words| {
        let is_twelve = words.take("12 oclock|12:00|12|twelve");
        if is_twelve {
            words.take("at");
        } else if words.take(END_OF_DAY) {
            return Some(on_the_hour(17));
        }
        words.look_up(&[
            (
                "noon|the midday|midday|mid - day|mid day|lunchtime|lunch",
                on_the_hour(12),
            ),
            ("midnight|24:00", midnight),
        ])
    })
}

/// An hour in digits or words, with all that belongs to it.
fn numbered(words: &mut Words, is_announced: bool) -> Option<Clock> {
    let mut clock = words
        .attempt(|words| in_digits(words, is_announced))
        .or_else(|| words.attempt(in_words))?;
    if words.take("oclock|o clock|ish|- ish") {
        clock.is_bare = false;
    }
    if let Some(dial) = half_of_day(words) {
        let hour = clock.time.hour();
        let is_contradiction = (dial == Dial::Am && hour > 12) || (dial == Dial::Pm && hour == 0);
        if is_contradiction {
            return None;
        }
        clock.dial = dial;
        clock.is_bare = false;
    } else if !clock.is_bare && clock.dial == Dial::TwentyFourHours {
        words.take("hours|hrs|h");
    }
    // A number that something else follows belongs to that.
    let is_other_number =
        words.begins_with(length::unit) || words.comes_next("st|nd|rd|th|times|occurrences|x");
    (!is_other_number).then_some(clock)
}

fn half_of_day(words: &mut Words) -> Option<Dial> {
    // The "a" of "at 5 a week from now" is none.
    if words.begins_with(length::length) && !words.comes_next("a m") {
        return None;
    }
    words.look_up(&[
        ("am|a m|a|in the am", Dial::Am),
        ("pm|p m|p|in the pm", Dial::Pm),
    ])
}

/// "9", "9:30", "9.30", "17:30:15", "at 0930", "at 15h30".
fn in_digits(words: &mut Words, is_announced: bool) -> Option<Clock> {
    let word = words.word()?;
    // Any fraction of a second is of no account.
    let mut fields: Vec<&str> = word.split([':', '.']).take(3).collect();
    if word.matches('.').count() > 1 {
        return None;
    }
    if let [run_together] = fields[..]
        && (3..=4).contains(&run_together.len())
    {
        let is_clock = is_announced || word.starts_with('0') || words.begins_with(half_of_day);
        let (hour, minute) = run_together.split_at_checked(run_together.len() - 2)?;
        fields = is_clock.then(|| vec![hour, minute])?;
    }
    let has_h = fields.len() == 1 && words.take("h");
    if has_h {
        fields.extend(words.attempt(two_digits));
    } else if fields.len() == 1 {
        fields.extend(words.attempt(spaced_minutes));
    }

    let (hour_digits, smaller) = fields.split_first()?;
    if hour_digits.len() > 2 || smaller.iter().any(|field| field.len() != 2) {
        return None;
    }
    let field = |index: usize| fields.get(index).map_or(Some(0), |field| digits(field));
    let time = Time::new(field(0)?, field(1)?, field(2)?, 0).ok()?;
    let is_explicit = hour_digits.starts_with('0') || fields.len() == 3 || has_h;
    // "2h" and "1h30" may as well be lengths.
    let is_like_a_length = has_h && time.hour() < 10;
    Some(Clock {
        has_minutes: fields.len() > 1,
        is_bare: fields.len() == 1 || is_like_a_length,
        ..Clock::new(time, dial_of(time, is_explicit))
    })
}

fn two_digits<'a>(words: &mut Words<'a>) -> Option<&'a str> {
    let word = words.word()?;
    (word.len() == 2 && digits::<i8>(word).is_some()).then_some(word)
}

/// The minutes of "9 30 pm", but not of "9 30 March".
fn spaced_minutes<'a>(words: &mut Words<'a>) -> Option<&'a str> {
    let minutes = two_digits(words)?;
    (words.is_empty() || words.begins_with(half_of_day)).then_some(minutes)
}

/// "nine", "nine thirty", "nine oh five".
fn in_words(words: &mut Words) -> Option<Clock> {
    let hour = numbers::spelled(words)?;
    let minute = words.attempt(|words| {
        words.take("-");
        let is_below_ten = words.take("oh|o|zero");
        let minute = numbers::spelled(words)?;
        let is_other_number = words.begins_with(dates::month) || words.begins_with(length::unit);
        (is_below_ten == (minute < 10) && !is_other_number).then_some(minute)
    });
    let minutes = minute.unwrap_or(0).try_into().ok()?;
    let time = Time::new(hour.try_into().ok()?, minutes, 0, 0).ok()?;
    Some(Clock {
        has_minutes: minute.is_some(),
        is_bare: minute.is_none(),
        ..Clock::new(time, dial_of(time, false))
    })
}

fn dial_of(time: Time, is_explicit: bool) -> Dial {
    if is_explicit || !(1..=12).contains(&time.hour()) {
        Dial::TwentyFourHours
    } else {
        Dial::Open
    }
}
