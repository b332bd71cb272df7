//! What a time of day comes to, given the part of the day and the conventions for open hours.

use jiff::SignedDuration;

use super::{
    Refusal,
    clock::{Clock, Dial, PartOfDay},
};

/// Up to here, a night's hours lie after midnight.
const LAST_HOUR_OF_NIGHT: i8 = 6;
/// An open hour below this is the afternoon's, and one above it the morning's.
const DOUBTFUL_HOUR: i8 = 6;

/// How far the wall clock is from the day's start. The night that ends a day is over 24 hours in.
pub fn since_midnight(
    clock: Option<Clock>,
    part: Option<PartOfDay>,
) -> Result<SignedDuration, Refusal> {
    let Some(clock) = clock else {
        return Ok(SignedDuration::from_hours(usual_hour(part)));
    };
    let hour = match part {
        Some(part) => hour_within(part, clock).ok_or(Refusal::Unclear)?,
        None => hour_alone(clock)?,
    };
    Ok(at_hour(clock, hour))
}

/// The two times of a day at which the clock shows an open hour. None for any other.
pub fn both_halves(clock: Option<Clock>, part: Option<PartOfDay>) -> Option<[SignedDuration; 2]> {
    let clock = clock.filter(|clock| clock.dial == Dial::Open && part.is_none())?;
    let hour = clock.time.hour();
    // On a 24-hour clock too, 12:30 is midday.
    if hour == 12 && clock.has_minutes {
        return None;
    }
    Some([at_hour(clock, hour), at_hour(clock, hour + 12)])
}

fn at_hour(clock: Clock, hour: i8) -> SignedDuration {
    let minutes = i64::from(hour) * 60 + i64::from(clock.time.minute()) + clock.minutes_past;
    SignedDuration::from_secs(minutes * 60 + i64::from(clock.time.second()))
}

fn usual_hour(part: Option<PartOfDay>) -> i64 {
    match part {
        Some(PartOfDay::EarlyMorning) => 7,
        None | Some(PartOfDay::Morning) => 9,
        Some(PartOfDay::Afternoon) => 15,
        Some(PartOfDay::Evening | PartOfDay::Night) => 19,
    }
}

fn hour_alone(clock: Clock) -> Result<i8, Refusal> {
    let hour = clock.time.hour();
    Ok(match clock.dial {
        Dial::Open if hour == DOUBTFUL_HOUR && !clock.has_minutes => {
            return Err(Refusal::Ambiguous("6 in the morning, or in the evening"));
        }
        Dial::Open if hour < DOUBTFUL_HOUR => hour + 12,
        Dial::Open | Dial::TwentyFourHours => hour,
        Dial::Am => hour % 12,
        Dial::Pm => hour % 12 + 12,
        Dial::Midnight => 24,
    })
}

/// None if the two contradict each other.
fn hour_within(part: PartOfDay, clock: Clock) -> Option<i8> {
    let hours = match part {
        PartOfDay::EarlyMorning | PartOfDay::Morning => 0..=11,
        PartOfDay::Afternoon => 12..=19,
        PartOfDay::Evening => 15..=24,
        PartOfDay::Night => 18..=24 + LAST_HOUR_OF_NIGHT,
    };
    let early = clock.time.hour() % 12;
    let readings = match clock.dial {
        Dial::Am => vec![early, early + 24],
        Dial::Pm => vec![early + 12],
        Dial::Midnight => vec![24],
        Dial::TwentyFourHours if !(1..=12).contains(&clock.time.hour()) => {
            vec![clock.time.hour(), clock.time.hour() + 24]
        }
        Dial::Open | Dial::TwentyFourHours => vec![early, early + 12, early + 24],
    };
    readings.into_iter().find(|hour| hours.contains(hour))
}
