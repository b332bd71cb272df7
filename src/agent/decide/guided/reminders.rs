//! Finds the reminders that some words mean. A model would guess an id, and move or cancel another.

use itertools::Itertools;
use jiff::ZonedDateTime;
use serde_json::json;

use super::{
    english,
    server::which::{self, Stems},
};
use crate::{
    agent::{
        context::last_exchange::LastExchange,
        decide::{attempt::Attempt, decision::Classifier},
        error::RunError,
    },
    domain::{
        message::ToolCall,
        schedule::{Schedule, StoredSchedule},
        tool_names,
    },
    tools::{guidance::REMINDING, schedule},
    util::text::terms,
    when,
};

const NONE_FITS: &str = "I found no reminder like that, so I did nothing.";
const MAX_OPTIONS: usize = 8;

const INSTEAD: &str = "instead";
const AS_WELL: &str = "as_well";
const NEW_TIME: Classifier = Classifier {
    name: "Another time, or one more",
    subject: "message",
    labels: &[
        (INSTEAD, "the new time takes the place of the old one"),
        (AS_WELL, "the old time stays, and one more is wanted"),
    ],
    examples: &[
        ("No, make that noon.", INSTEAD),
        ("And once more in the evening.", AS_WELL),
        ("Push that back to June.", INSTEAD),
        ("Same for Tuesday.", AS_WELL),
        ("Lieber erst morgen.", INSTEAD),
        ("Tell Ann too, at five.", AS_WELL),
    ],
};

/// In a follow-up a small model repeats its last call, whether a move or one more reminder is
/// wanted, and may repeat its time too. So that is asked by itself.
pub async fn as_follow_up(
    attempt: &Attempt<'_>,
    mut call: ToolCall,
    words: &str,
) -> Result<ToolCall, RunError> {
    let surroundings = attempt.surroundings;
    let time = call.arguments["when"].as_str().unwrap_or_default();
    if call.name != tool_names::SCHEDULE || time.is_empty() {
        return Ok(call);
    }
    let Some(last) = surroundings.last_exchange().await? else {
        return Ok(call);
    };
    let now = surroundings.now();
    if terms::stands_in(&last.message, time)
        && !terms::stands_in(words, time)
        && let [only] = &when::mentions(words, &now)[..]
        && only.has_day
        && only.has_time
    {
        call.arguments["when"] = only.words.as_str().into();
    }

    let is_move = needs_an_id(&call);
    let stems = which::stems(call.arguments["text"].as_str().unwrap_or_default());
    let is_made_again = !stems.is_empty() && stems.is_subset(&which::stems(&last.message));
    if !is_move && !is_made_again {
        return Ok(call);
    }
    let is_it = |one: &&StoredSchedule| call.arguments["id"] == one.id || stems_of(one) == stems;
    let all = surroundings.schedules().await?;
    let Some(earlier) = all.iter().filter(is_it).max_by_key(|one| one.id) else {
        return Ok(call);
    };
    let time = &call.arguments["when"];
    let label = NEW_TIME.label(&attempt.connection, words).await?;
    let arguments = match (label, &earlier.schedule) {
        (Some(INSTEAD), _) if !is_move => {
            json!({"action": "change", "id": earlier.id, "when": time})
        }
        (Some(AS_WELL), Schedule::Chat { text, job, .. }) if is_move => {
            json!({"action": if *job { "job" } else { "remind" }, "text": text, "when": time})
        }
        _ => return Ok(call),
    };
    Ok(attempt.fit_to_store(ToolCall::new(&call.name, arguments)))
}

/// Whether the call is about a reminder or a job that exists.
pub fn needs_an_id(call: &ToolCall) -> bool {
    let action = call.arguments["action"].as_str();
    call.name == tool_names::SCHEDULE && matches!(action, Some("change" | "cancel"))
}

/// The call once for each that is meant, or else what to tell the person.
pub async fn with_ids(
    attempt: &Attempt<'_>,
    call: &ToolCall,
    words: &str,
) -> Result<Result<Vec<ToolCall>, String>, RunError> {
    let surroundings = attempt.surroundings;
    let all = surroundings.schedules().await?;
    let search = Search {
        words: &format!("{words} {}", english::of(&attempt.connection, words).await?),
        last: surroundings.last_exchange().await?,
        now: surroundings.now(),
        gives_a_new_time: !call.arguments["when"].is_null(),
    };
    let meant = search.among(&all);
    if meant.is_empty() {
        return Ok(Err(NONE_FITS.to_owned()));
    }
    if meant.len() > 1 && !which::says_all(search.words) {
        let options = meant.iter().take(MAX_OPTIONS);
        let options = options.map(|one| schedule::describe(one)).join("\n");
        return Ok(Err(format!("Which one do you mean?\n{options}")));
    }
    let with_id = |one: &&StoredSchedule| {
        let mut arguments = call.arguments.clone();
        arguments["id"] = one.id.into();
        attempt.fit_to_store(ToolCall::new(&call.name, arguments))
    };
    Ok(Ok(meant.iter().map(with_id).collect()))
}

struct Search<'a> {
    /// The person's own, and those in English.
    words: &'a str,
    last: Option<LastExchange>,
    now: ZonedDateTime,
    /// Otherwise a time in the words says which one is meant.
    gives_a_new_time: bool,
}

impl Search<'_> {
    /// By its number, by its text, as the one just spoken of, or by its time.
    fn among<'s>(&self, all: &'s [StoredSchedule]) -> Vec<&'s StoredSchedule> {
        let is_numbered =
            |one: &&StoredSchedule| terms::stands_in(self.words, &format!("#{}", one.id));
        let numbered = all.iter().filter(is_numbered).collect_vec();
        if !numbered.is_empty() {
            return numbered;
        }
        let naming = self.naming_words();
        let named = sharing_most(all, &naming);
        if !named.is_empty() {
            return named;
        }
        let refers_back = which::refers_back(self.words);
        if let Some(last) = self.last.as_ref().filter(|_| refers_back) {
            let spoken_of = sharing_most(all, &which::stems(&last.message));
            if !spoken_of.is_empty() {
                return spoken_of;
            }
        }
        if !naming.is_empty() && !refers_back {
            return Vec::new();
        }
        all.iter().filter(|one| self.fits_the_time(one)).collect()
    }

    /// Without the verb, the times, and the words for reminders as such.
    fn naming_words(&self) -> Stems {
        let mentions = when::mentions(self.words, &self.now);
        let times = mentions.iter().map(|it| it.words.as_str());
        let framing = which::stems(&times.chain([REMINDING.description]).join(" "));
        let after_the_verb = terms::of_subject(self.words).into_iter().skip(1);
        after_the_verb
            .filter(|stem| !framing.contains(stem) && !which::only_selects(stem))
            .collect()
    }

    fn fits_the_time(&self, one: &StoredSchedule) -> bool {
        let due = one.next.to_zoned_datetime(self.now.time_zone().clone());
        let fits = |mention: &when::Mention| {
            (!mention.has_day || mention.moment.date() == due.date())
                && (!mention.has_time || mention.moment.time() == due.time())
        };
        self.gives_a_new_time || when::mentions(self.words, &self.now).iter().all(fits)
    }
}

/// Empty if no text has any of the stems.
fn sharing_most<'s>(all: &'s [StoredSchedule], stems: &Stems) -> Vec<&'s StoredSchedule> {
    let shared = |one: &&StoredSchedule| stems_of(one).intersection(stems).count();
    all.iter()
        .filter(|one| shared(one) > 0)
        .max_set_by_key(shared)
}

fn stems_of(one: &StoredSchedule) -> Stems {
    let (Schedule::Chat { text, .. } | Schedule::File { name: text, .. }) = &one.schedule;
    which::stems(text)
}
