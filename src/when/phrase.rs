//! The parts of a phrase. They may come in any order, each at most once, and no word may be left.

use jiff::tz::TimeZone;

use super::{
    Refusal,
    clock::{self, Clock, PartOfDay},
    dates::{self, Dates},
    intervals,
    length::{self, DAY_SECONDS, Length},
    numbers,
    shifts::{self, Shift},
    weekdays::{self, Weekdays},
    words::{self, Words},
    zones,
};
use crate::util::text;

const MAX_QUOTED_CHARACTERS: usize = 40;
const UNTIL: &str = "until|till|through|ending";
const TOMORROW: &str = "tomorrow|tomorrows|tmrw|tmr|tomorow|tommorow|tommorrow";

/// Reads one part into the phrase. Words that it took before it failed are put back.
type Reader = fn(&mut Phrase, &mut Words) -> Option<()>;

/// What a phrase says, before it is held against the calendar.
#[derive(Default)]
pub struct Phrase {
    pub shift: Option<Shift>,
    /// 1 for "tomorrow".
    pub days_from_today: Option<i64>,
    pub weekdays: Option<Weekdays>,
    pub dates: Option<Dates>,
    pub clocks: Option<Vec<Clock>>,
    /// "now", "at this time".
    pub keeps_time: bool,
    pub part_of_day: Option<PartOfDay>,
    pub zone: Option<TimeZone>,

    /// It has a word such as "every".
    pub recurs: bool,
    pub interval: Option<Length>,
    pub on_the_hour: bool,
    pub except: Vec<Phrase>,
    pub start: Option<Box<Phrase>>,
    pub end: Option<Box<Phrase>>,
    pub lasts: Option<Lasting>,
}

/// How long a repeat goes on.
#[derive(Clone, Copy)]
pub enum Lasting {
    For(Length),
    Times(u16),
}

impl Phrase {
    /// The order settles which part gets a number that several could read.
    const OF_A_MOMENT: [Reader; 10] = [
        Self::read_present,
        Self::read_near_day,
        Self::read_period,
        Self::read_offset,
        Self::read_dates,
        Self::read_one_weekday,
        Self::read_clocks,
        Self::read_distance,
        Self::read_part_of_day,
        Self::read_zone,
    ];
    const OF_A_REPEAT: [Reader; 4] = [
        Self::read_every,
        Self::read_lasting,
        Self::read_detail,
        Self::read_limit,
    ];

    pub fn read(text: &str) -> Result<Self, Refusal> {
        let all = words::split(text.trim_end_matches(['.', '!', '?']));
        let mut words = Words(&all);
        // No time is any more exact than it was said.
        if !words.begins_with(clock::clocks) {
            words.take("around|about|sometime");
        }
        let readers = [&Self::OF_A_REPEAT[..], &Self::OF_A_MOMENT].concat();
        let phrase = Self::read_parts(&mut words, &readers).ok_or_else(|| unread(words))?;
        if !words.is_empty() {
            return Err(unread(words));
        }
        Ok(phrase)
    }

    /// Whether it names more than one time.
    pub fn is_repeat(&self) -> bool {
        self.recurs || self.weekdays.as_ref().is_some_and(|days| days.recur)
    }

    /// The zone that it names anywhere.
    pub fn any_zone(&self) -> Option<&TimeZone> {
        self.with_limits().find_map(|phrase| phrase.zone.as_ref())
    }

    /// The phrase itself, and then those of its start and its end.
    pub fn with_limits(&self) -> impl Iterator<Item = &Self> {
        let all = [Some(self), self.start.as_deref(), self.end.as_deref()];
        all.into_iter().flatten()
    }

    pub fn names_a_time(&self) -> bool {
        self.clocks.is_some() || self.part_of_day.is_some()
    }

    pub fn names_a_day(&self) -> bool {
        self.days_from_today.is_some() || self.weekdays.is_some() || self.dates.is_some()
    }

    /// Reads for as long as some reader can. None if none could.
    fn read_parts(words: &mut Words, readers: &[Reader]) -> Option<Self> {
        let mut phrase = Self::default();
        phrase.read_part(words, readers)?;
        loop {
            let further = words.attempt(|words| {
                words.take(",");
                phrase.read_part(words, readers)
            });
            if further.is_none() {
                return Some(phrase);
            }
        }
    }

    fn read_part(&mut self, words: &mut Words, readers: &[Reader]) -> Option<()> {
        for read in readers {
            if words.attempt(|words| read(self, words)).is_some() {
                return Some(());
            }
        }
        None
    }

    fn read_present(&mut self, words: &mut Words) -> Option<()> {
        words.take("at");
        words.expect("right now|now|this time|the same time|same time")?;
        self.keeps_time = true;
        Some(())
    }

    /// "tomorrow", "tonight", "this evening".
    fn read_near_day(&mut self, words: &mut Words) -> Option<()> {
        words.take("by|for|later");
        let (days, part) = if words.take("tonight|tonite") {
            (0, Some(PartOfDay::Night))
        } else if words.take("last night") {
            (-1, Some(PartOfDay::Night))
        } else if words.take("this") {
            (0, Some(clock::part_of_day(words)?))
        } else {
            let days = [("today", 0), (TOMORROW, 1), ("yesterday", -1)];
            (words.look_up(&days)?, None)
        };
        if self.days_from_today.is_some() || (part.is_some() && self.part_of_day.is_some()) {
            return None;
        }
        self.days_from_today = Some(days);
        self.part_of_day = self.part_of_day.or(part);
        Some(())
    }

    fn read_period(&mut self, words: &mut Words) -> Option<()> {
        let shift = words.attempt(shifts::period);
        set(
            &mut self.shift,
            shift.or_else(|| shifts::to_weekday(words))?,
        )
    }

    fn read_distance(&mut self, words: &mut Words) -> Option<()> {
        let has_base = self.names_a_day() || self.names_a_time();
        set(&mut self.shift, shifts::distance(words, has_base)?)
    }

    fn read_dates(&mut self, words: &mut Words) -> Option<()> {
        // In "Oct 26 11:00 2030", the year comes apart from its date.
        if let Some(known) = self.dates.clone() {
            self.dates = Some(known.in_year(dates::year(words)?)?);
            return Some(());
        }
        let is_monthly = self.interval.is_some_and(|it| it.months % 12 != 0);
        let dates = words.attempt(dates::dates);
        let dates = dates.or_else(|| dates::of_each_month(words).filter(|_| is_monthly));
        set(&mut self.dates, dates?)
    }

    fn read_weekdays(&mut self, words: &mut Words) -> Option<()> {
        set(&mut self.weekdays, weekdays::weekdays(words)?)
    }

    /// In "starting tomorrow on weekends", the weekends belong to the repeat.
    fn read_one_weekday(&mut self, words: &mut Words) -> Option<()> {
        let days = weekdays::weekdays(words).filter(|days| !days.recur)?;
        set(&mut self.weekdays, days)
    }

    fn read_clocks(&mut self, words: &mut Words) -> Option<()> {
        let has_mark = self.names_a_day() && words.take("-|.|:|after");
        let clocks = clock::clocks(words)?;
        // A number alone is an hour only beside a day, of which it could be no further part.
        let follows_a_day = match &self.dates {
            Some(dates) => dates.year.is_some(),
            None => self.names_a_day() || self.part_of_day.is_some() || self.interval.is_some(),
        };
        let precedes_a_day = words.begins_with(clock::part_of_day)
            || words.begins_with(|words| Self::default().read_near_day(words))
            || words.begins_with(|words| weekdays::weekdays(words).filter(|days| !days.recur))
            || words.comes_next("on|every");
        let is_bare = clocks.iter().any(|clock| clock.is_bare);
        if is_bare && (has_mark || !(follows_a_day || precedes_a_day)) {
            return None;
        }
        set(&mut self.clocks, clocks)
    }

    fn read_part_of_day(&mut self, words: &mut Words) -> Option<()> {
        set(&mut self.part_of_day, clock::part_of_day(words)?)?;
        words.take("of");
        Some(())
    }

    fn read_zone(&mut self, words: &mut Words) -> Option<()> {
        set(&mut self.zone, zones::zone(words)?)
    }

    fn read_offset(&mut self, words: &mut Words) -> Option<()> {
        self.clocks.as_ref()?;
        set(&mut self.zone, zones::bare_offset(words)?)
    }

    fn read_every(&mut self, words: &mut Words) -> Option<()> {
        match words.attempt(intervals::interval) {
            Some(interval) => set(&mut self.interval, interval)?,
            None => intervals::every(words)?,
        }
        self.recurs = true;
        Some(())
    }

    /// "for a week", "for 3 times".
    fn read_lasting(&mut self, words: &mut Words) -> Option<()> {
        // Without these words, "daily 3 times" could mean on each day.
        words.expect("for up to|for|up to")?;
        let is_next = words.take("the next");
        let count = words.attempt(|words| {
            let count = numbers::whole(words)?;
            words.expect("times|occurrences|x")?;
            count.try_into().ok()
        });
        if let Some(count) = count {
            return set(&mut self.lasts, Lasting::Times(count));
        }
        let length = length::length(words).or_else(|| length::unit(words).filter(|_| is_next))?;
        set(&mut self.lasts, Lasting::For(length))
    }

    /// "starting tomorrow", "until March 3".
    fn read_limit(&mut self, words: &mut Words) -> Option<()> {
        let is_date = words.comes_next("beginning of");
        let is_start = !is_date && words.take("starting from|starting|beginning|from");
        let is_end = !is_start && (words.take(UNTIL) || (self.start.is_some() && words.take("to")));
        if !is_start && !is_end {
            return None;
        }
        let limit = Self::read_parts(words, &Self::OF_A_MOMENT)?;
        set(
            if is_start {
                &mut self.start
            } else {
                &mut self.end
            },
            Box::new(limit),
        )
    }

    /// "on the hour", "on weekends", "except Sunday".
    fn read_detail(&mut self, words: &mut Words) -> Option<()> {
        if words.take("on the hour") {
            self.on_the_hour = true;
            return Some(());
        }
        // "from Monday to Friday" names days, and no start.
        let recurring = words.attempt(|words| {
            words.take("from");
            weekdays::weekdays(words).filter(|days| days.recur)
        });
        if let Some(days) = recurring {
            return set(&mut self.weekdays, days);
        }
        words.expect("except for|except|but not|but")?;
        // In "daily except Sunday at 8", the time is that of the repeat.
        let may_have_times = self
            .interval
            .is_some_and(|it| it.seconds % DAY_SECONDS != 0);
        let exceptions = words.list(|words| Self::read_exception(words, may_have_times))?;
        self.except.extend(exceptions);
        Some(())
    }

    /// "tomorrow", "in May", "on weekends", "Friday at 8".
    fn read_exception(words: &mut Words, may_have_times: bool) -> Option<Self> {
        let mut phrase = Self::default();
        words.take("daily|every|each");
        let days: [Reader; 3] = [Self::read_near_day, Self::read_dates, Self::read_weekdays];
        phrase.read_part(words, &days);
        if may_have_times {
            phrase.read_part(words, &[Self::read_clocks]);
        }
        (phrase.names_a_day() || phrase.names_a_time()).then_some(phrase)
    }
}

/// Fails if the phrase has that part already.
fn set<T>(part: &mut Option<T>, value: T) -> Option<()> {
    if part.is_some() {
        return None;
    }
    *part = Some(value);
    Some(())
}

fn unread(words: Words) -> Refusal {
    if words.is_empty() {
        return Refusal::Unclear;
    }
    let rest = text::label(&words.0.join(" "));
    Refusal::Unread(text::clip(&rest, MAX_QUOTED_CHARACTERS))
}
