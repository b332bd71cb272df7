//! Fills in the arguments that take a day or a moment, from the person's words as code reads them.

use jiff::{Span, Timestamp, ZonedDateTime};
use serde_json::{Map, Value, json};

use super::{
    Errand, Flow, Stop,
    action::Action,
    form, slots,
    which::{self, Stems},
};
use crate::{
    agent::decide::decision::{self, Decision},
    domain::thing::Thing,
    tools::remote::lookup::{DAYS_AHEAD, TimeField},
    when::{self, Mention},
};

const MAX_PHRASE_TOKENS: usize = 48;
const TRANSLATING: &str = "Copy the message's words for a day or a time, and put them into English. If it has none, give \"\".";
/// A message, its words for a time, and their meaning.
const EXAMPLES: [(&str, &str, &str); 3] = [
    (
        "Le plombier passe jeudi à 9h.",
        "jeudi à 9h",
        "Thursday at 9:00",
    ),
    ("Put the piano lesson down somewhere.", "", ""),
    ("Shift it to four.", "four", "at 4"),
];

/// The action's arguments that take a time, with whether each is required.
pub(super) fn fields<'a>(action: &'a Action) -> Vec<(&'a String, TimeField, bool)> {
    let timed = form::fields(action).filter_map(|(name, field, is_required)| {
        Some((name, TimeField::of(name, field)?, is_required))
    });
    timed.collect()
}

/// Those of the words that say a day or a time.
pub(super) fn stems_in(errand: &Errand, words: &str) -> Stems {
    let mentions = when::mentions(words, &errand.now);
    mentions
        .iter()
        .flat_map(|it| which::stems(&it.words))
        .collect()
}

pub(super) async fn fill_in(
    errand: &Errand<'_>,
    action: &Action<'_>,
    subject: Option<&Thing>,
    words: &str,
    arguments: &mut Map<String, Value>,
) -> Flow<()> {
    let fields = fields(action);
    if fields.is_empty() {
        return Ok(());
    }
    let mentions = when::mentions(&errand.in_english(words).await?, &errand.now);
    if action.tool.tool.seems_to_read() {
        for (name, field, _) in fields
            .iter()
            .filter(|(.., is_required)| *is_required || !mentions.is_empty())
        {
            arguments.insert(
                (*name).clone(),
                field.spell(&bound(errand, &mentions, *field)).into(),
            );
        }
        return Ok(());
    }

    let Some((name, field, is_required)) = fields.iter().find(|(_, field, _)| !field.is_end) else {
        return Ok(());
    };
    let old = |name: &str| {
        let moment: Timestamp = slots::field(subject?, name)?.parse().ok()?;
        Some(moment.to_zoned_datetime(errand.now.time_zone().clone()))
    };
    let mut mentions = mentions;
    let could_name_a_time = *is_required || old(name).is_some();
    if mentions.is_empty() && could_name_a_time {
        mentions = in_other_words(errand, words).await?;
    }
    if mentions.is_empty() && !is_required {
        return Ok(());
    }
    let lacks_time = |mentions: &[Mention]| {
        field.wants_time
            && *is_required
            && old(name).is_none()
            && mentions.iter().all(|it| !it.has_time)
    };
    if mentions.is_empty() || lacks_time(&mentions) {
        let question = if mentions.is_empty() {
            "When is that?"
        } else {
            "At what time?"
        };
        let answer = errand.ask(question, &[])?;
        let mut answered = when::mentions(answer, &errand.now);
        if answered.is_empty() {
            answered = in_other_words(errand, answer).await?;
        }
        if answered.is_empty() {
            return Err(Stop::saying(
                "I could not read that as a time, so I did nothing.",
            ));
        }
        mentions.extend(answered);
    }

    let (start, end) = span(&mentions, old(name).as_ref(), &errand.now);
    arguments.insert((*name).clone(), field.spell(&start).into());
    for (end_name, field, is_required) in fields.iter().filter(|(_, field, _)| field.is_end) {
        let old_length = old(name)
            .zip(old(end_name))
            .map(|(start, end)| start.duration_until(&end));
        let length = old_length.or(is_required.then_some(jiff::SignedDuration::from_hours(1)));
        let end = end.clone().or_else(|| start.checked_add(length?).ok());
        arguments.extend(end.map(|end| ((*end_name).clone(), field.spell(&end).into())));
    }
    Ok(())
}

/// A read covers the days that are named, or else those to come.
fn bound(errand: &Errand, mentions: &[Mention], field: TimeField) -> ZonedDateTime {
    let days = mentions.iter().map(|mention| &mention.moment);
    let (day, days_after) = match (field.is_end, days.clone().min(), days.max()) {
        (false, first, _) => (first.unwrap_or(&errand.now), 0),
        (true, _, Some(last)) => (last, 1),
        (true, _, None) => (&errand.now, DAYS_AHEAD),
    };
    let bound = day
        .start_of_day()
        .and_then(|start| start.checked_add(Span::new().days(days_after)));
    bound.unwrap_or_else(|_| day.clone())
}

/// The start, and the end if the words give one. A thing that is moved keeps what they leave out.
fn span(
    mentions: &[Mention],
    old: Option<&ZonedDateTime>,
    now: &ZonedDateTime,
) -> (ZonedDateTime, Option<ZonedDateTime>) {
    let days: Vec<_> = mentions
        .iter()
        .filter(|it| it.has_day)
        .map(|it| it.moment.date())
        .collect();
    let times: Vec<_> = mentions
        .iter()
        .filter(|it| it.has_time)
        .map(|it| it.moment.time())
        .collect();
    let base = old.unwrap_or(&mentions[0].moment);
    let on = |day: Option<&jiff::civil::Date>, time: Option<&jiff::civil::Time>| {
        let wall = day
            .copied()
            .unwrap_or(base.date())
            .to_datetime(time.copied().unwrap_or(base.time()));
        now.time_zone()
            .to_zoned_datetime(wall)
            .unwrap_or_else(|_| base.clone())
    };
    // "From Monday to Friday" moves an old thing, and is the length of a new one.
    if old.is_some() {
        return (on(days.last(), times.last()), None);
    }
    let start = on(days.first(), times.first());
    let end = Some(on(days.last(), times.last())).filter(|end| *end > start);
    (start, end)
}

/// The grammar knows English alone, so the model puts the words into that.
async fn in_other_words(errand: &Errand<'_>, words: &str) -> Flow<Vec<Mention>> {
    let examples = EXAMPLES
        .map(|(message, words, when)| (message.to_owned(), json!({"words": words, "when": when})));
    let text = json!({"type": "string"});
    let form = decision::form(&json!({"words": text, "when": text}));
    let decision = Decision::new("Reading a time", TRANSLATING, examples);
    let prompt = decision.prompt(words, form, MAX_PHRASE_TOKENS);
    let filled = decision::decide(errand.model(), &prompt).await?;
    // A small model would rather copy its example than find nothing.
    let quoted = filled["words"].as_str().unwrap_or_default().to_lowercase();
    if quoted.trim().is_empty() || !words.to_lowercase().contains(&quoted) {
        return Ok(Vec::new());
    }
    Ok(when::mentions(
        filled["when"].as_str().unwrap_or_default(),
        &errand.now,
    ))
}
