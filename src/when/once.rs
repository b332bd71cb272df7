//! The single moment that a phrase names.

use jiff::{
    SignedDuration, Timestamp, ZonedDateTime,
    civil::{Date, Time},
};

use super::{
    Refusal, calendar,
    clock::{Clock, Dial, PartOfDay},
    dates::Form,
    length::Length,
    phrase::{Lasting, Phrase},
    shifts::Shift,
    time_of_day,
};
use crate::util::time;

/// It may be in the past.
pub fn moment(phrase: &Phrase, now: &ZonedDateTime) -> Result<Timestamp, Refusal> {
    let has_parts_of_a_repeat =
        phrase.with_limits().count() > 1 || !phrase.except.is_empty() || phrase.on_the_hour;
    if has_parts_of_a_repeat || phrase.is_repeat() {
        return Err(Refusal::Unclear);
    }
    let names_more = phrase.names_a_day() || phrase.names_a_time();
    let shift = match (phrase.shift, phrase.lasts) {
        (shift, None) => shift,
        // A timer is set "for 5 minutes".
        (None, Some(Lasting::For(length))) if !names_more => Some(Shift::FromNow(length)),
        _ => return Err(Refusal::Unclear),
    };
    match shift {
        None if !names_more && phrase.keeps_time => Ok(now.timestamp()),
        Some(Shift::FromNow(length)) if !names_more => after(now, length),
        Some(Shift::FromNow(length)) if is_only_today(phrase) => after(now, length),
        Some(Shift::FromRest(length)) if !names_more && phrase.keeps_time => after(now, length),
        None | Some(Shift::FromRest(_)) if !names_more => Err(Refusal::Unclear),
        Some(Shift::FromRest(length)) => from_the_rest(phrase, length, now),
        Some(Shift::ToWeekday { nth, weekday }) => {
            let dates = calendar::candidates(phrase, now.date())?;
            let date = dates[0].nth_weekday(nth, weekday);
            on_first_of(&[date.map_err(|_| Refusal::NoSuchDay)?], phrase, now)
        }
        // "this week" alone names no day.
        Some(Shift::Period { count: 0, .. }) if !phrase.names_a_day() => Err(Refusal::Unclear),
        _ => on_its_day(phrase, now),
    }
}

/// As in "today in an hour".
fn is_only_today(phrase: &Phrase) -> bool {
    let names_other_day = phrase.weekdays.is_some() || phrase.dates.is_some();
    phrase.days_from_today == Some(0) && !names_other_day && !phrase.names_a_time()
}

/// "a week from Friday", "an hour before midnight".
fn from_the_rest(
    phrase: &Phrase,
    length: Length,
    now: &ZonedDateTime,
) -> Result<Timestamp, Refusal> {
    if length.seconds == 0 {
        let dates = calendar::candidates(phrase, now.date())?;
        return on_first_of(&[calendar::shifted(dates[0], length)?], phrase, now);
    }
    if !phrase.names_a_time() && !phrase.keeps_time {
        return Err(Refusal::Unclear);
    }
    let rest = on_its_day(phrase, now)?;
    after(&rest.to_zoned_datetime(now.time_zone().clone()), length)
}

/// The moment that is a length of time after another.
pub fn after(from: &ZonedDateTime, length: Length) -> Result<Timestamp, Refusal> {
    let then = length.span().and_then(|span| from.checked_add(span).ok());
    Ok(then.ok_or(Refusal::Unclear)?.timestamp())
}

/// The moment at which the wall clock is this far into a day.
pub fn on_date(
    date: Date,
    since_midnight: SignedDuration,
    now: &ZonedDateTime,
) -> Result<Timestamp, Refusal> {
    let wall = date.to_datetime(Time::MIN).saturating_add(since_midnight);
    time::on_wall_clock(wall, now.time_zone()).ok_or(Refusal::NoSuchDay)
}

fn on_its_day(phrase: &Phrase, now: &ZonedDateTime) -> Result<Timestamp, Refusal> {
    let mut dates = calendar::candidates(phrase, now.date())?;
    // Just after midnight, "tonight" is the night that began yesterday.
    let is_tonight = phrase.part_of_day == Some(PartOfDay::Night)
        && dates[0] == now.date()
        && phrase.weekdays.is_none()
        && phrase.dates.is_none();
    if is_tonight {
        dates.insert(0, calendar::shifted(now.date(), Length::days(-1))?);
    }
    on_first_of(&dates, phrase, now)
}

/// The phrase's time on the first of these dates on which it is still to come, or else on the last.
fn on_first_of(dates: &[Date], phrase: &Phrase, now: &ZonedDateTime) -> Result<Timestamp, Refusal> {
    let clock = only_clock(phrase)?;
    let mut moment = now.timestamp();
    for &date in dates {
        let both_halves = time_of_day::both_halves(clock, phrase.part_of_day);
        let times = match both_halves {
            // On any other day, the hour of the moment says nothing about which half is meant.
            Some(times) if date == now.date() && phrase.weekdays.is_none() => times.to_vec(),
            _ if phrase.keeps_time && clock.is_none() => vec![Time::MIN.duration_until(now.time())],
            _ => vec![time_of_day::since_midnight(clock, phrase.part_of_day)?],
        };
        for time in times {
            moment = on_date(date, time, now)?;
            if moment > now.timestamp() {
                return Ok(moment);
            }
        }
    }
    Ok(moment)
}

fn only_clock(phrase: &Phrase) -> Result<Option<Clock>, Refusal> {
    let is_iso = phrase
        .dates
        .as_ref()
        .is_some_and(|dates| dates.form == Form::Iso);
    match phrase.clocks.as_deref() {
        None => Ok(None),
        Some([clock]) if is_iso && clock.has_minutes && clock.dial == Dial::Open => {
            Ok(Some(Clock {
                dial: Dial::TwentyFourHours,
                ..*clock
            }))
        }
        Some([clock]) => Ok(Some(*clock)),
        Some(_) => Err(Refusal::Unclear),
    }
}
