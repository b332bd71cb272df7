//! Finds the reminders that some words mean. A model would guess an id, and move or cancel another.

use itertools::Itertools;
use jiff::{Timestamp, ZonedDateTime};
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
const NEW_TIME: Classifier = Classifier {
    name: "Another time, or one more",
    subject: "message",
    labels: &[
        (INSTEAD, "the new time takes the place of the old one"),
        ("as_well", "the old time stays, and one more is wanted"),
    ],
    examples: &[
        ("No, make that noon.", INSTEAD),
        ("And once more in the evening.", "as_well"),
        ("Push that back to June.", INSTEAD),
        ("Same for Tuesday.", "as_well"),
        ("Lieber erst morgen.", INSTEAD),
        ("Tell Ann too, at five.", "as_well"),
    ],
};

/// A small model repeats its last call with the new time, which would leave two reminders. Such a
/// call becomes a move, unless the words ask for one more.
pub async fn without_a_twin(
    attempt: &Attempt<'_>,
    call: ToolCall,
    words: &str,
) -> Result<ToolCall, RunError> {
    let text = call.arguments["text"].as_str().unwrap_or_default();
    let stems = which::stems(text);
    if call.name != tool_names::SCHEDULE || needs_an_id(&call) || stems.is_empty() {
        return Ok(call);
    }
    let last = LastExchange::of(attempt.agent_run).await?;
    if !last.is_some_and(|last| stems.is_subset(&which::stems(&last.message))) {
        return Ok(call);
    }
    let all = schedule::listed(&attempt.agent_run.context).await?;
    let Some(twin) = all
        .iter()
        .filter(|one| stems_of(one) == stems)
        .max_by_key(|one| one.id)
    else {
        return Ok(call);
    };
    if NEW_TIME.label(&attempt.connection, words).await? != Some(INSTEAD) {
        return Ok(call);
    }
    let moving = json!({"action": "change", "id": twin.id, "when": call.arguments["when"]});
    Ok(attempt.fit_to_store(ToolCall::new(&call.name, moving)))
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
    let agent_run = attempt.agent_run;
    let all = schedule::listed(&agent_run.context).await?;
    let search = Search {
        words: &format!("{words} {}", english::of(&attempt.connection, words).await?),
        last: LastExchange::of(agent_run).await?,
        now: Timestamp::now().to_zoned_datetime(agent_run.config().zone.clone()),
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
