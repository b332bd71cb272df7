//! Schedules in words, for people and for models.

use crate::{
    domain::{
        identity::Place,
        schedule::{Schedule, StoredSchedule},
    },
    util::{text, time},
};

const MAX_LISTED_CHARACTERS: usize = 100;

/// Tells the person the time as it was understood, so that a wrong one is seen at once. It leaves
/// out the text, which may be a surprise for someone who reads along.
pub fn promise(stored: &StoredSchedule, place: &Place) -> String {
    let deed = match &stored.schedule {
        Schedule::Chat {
            recipient: Some(recipient),
            ..
        } => format!("remind {}", recipient.in_answer()),
        Schedule::Chat { job: false, .. } => "remind you".to_owned(),
        _ => "do that".to_owned(),
    };
    let next = place.moment(stored.next, &stored.schedule.zone());
    match (&stored.schedule, repeats(&stored.schedule)) {
        (_, None) => format!("I will {deed} on {next}."),
        (Schedule::Chat { cron: None, .. }, Some(how)) => {
            format!("I will {deed} {how}, first on {next}.")
        }
        _ => format!("I will {deed} regularly, first on {next}."),
    }
}

/// How it repeats, if it does: a cron line, or words such as "every 2 weeks on Monday at 09:00".
pub fn repeats(schedule: &Schedule) -> Option<String> {
    match schedule {
        Schedule::Chat {
            repeat: Some(repeat),
            ..
        } => Some(repeat.in_words(&schedule.zone())),
        Schedule::Chat { cron, .. } => cron.clone(),
        Schedule::File { cron, .. } => Some(cron.clone()),
    }
}

/// One line, for a person or a model.
pub fn describe(stored: &StoredSchedule) -> String {
    let next = time::with_zone(stored.next, &stored.schedule.zone());
    let times = match repeats(&stored.schedule) {
        Some(how) => format!("next {next}, repeats {how}"),
        None => format!("next {next}"),
    };
    match &stored.schedule {
        Schedule::File { name, .. } => format!("{name}: job, {times}"),
        Schedule::Chat {
            person,
            text,
            job,
            recipient,
            ..
        } => {
            let kind = if *job { "job" } else { "reminder" };
            let text = text::clip(&text::one_line(text), MAX_LISTED_CHARACTERS);
            let whom = match recipient {
                Some(recipient) => format!("{} from {}", recipient.name, person.name),
                None => person.name.clone(),
            };
            format!("#{}: {kind} for {whom}, {times}: {text}", stored.id)
        }
    }
}
