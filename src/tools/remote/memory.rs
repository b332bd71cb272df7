//! What is remembered of one server, between turns too. Who may be shown it is for the caller to
//! decide, by the tool that each finding came from.

use std::{
    collections::HashSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use jiff::{ZonedDateTime, civil::Date};
use parking_lot::Mutex;
use serde_json::Value;
use tracing::debug;

use super::{
    content::{self, Content},
    layout::Layout,
    lookup::{self, Holder, Lookup, Request},
    naming,
    result::Received,
    things::{self, Things},
};
use crate::{
    mcp::{self, Listing, Nobody, Server},
    tools::Context,
};

/// How long a message waits for a server's lookups.
const PATIENCE: Duration = Duration::from_secs(3);
/// A lookup that has failed or was too slow is left alone for this long.
const REST_AFTER_FAILURE: Duration = Duration::from_mins(1);
const MAX_KEPT_RESULTS: usize = 32;
const MAX_BARE_ID_BYTES: usize = 100;

/// A server, and what it has listed.
pub struct ServerMemory {
    pub server: Arc<Server>,
    /// The newest come first.
    notes: Mutex<Vec<Note>>,
    lookups: Mutex<Option<Lookups>>,
}

/// The lookups for one list of tools on one day.
struct Lookups {
    listing: Arc<Listing>,
    day: Date,
    all: Vec<Lookup>,
}

/// The things that one request brought.
pub struct Finding {
    /// The name that the rules know the request by.
    pub tool: String,
    pub read_only: bool,
    /// What a lookup was asked with. None for a model's call, and for the prompt.
    pub arguments: Option<Value>,
    pub things: Things,
    /// The whole of it, if it is the server's prompt.
    pub prompt: Option<Layout>,
    /// Of the server's text, which is not read again while it stays the same.
    hash: u64,
}

struct Note {
    finding: Arc<Finding>,
    /// When code last asked. None for the result of a model's call.
    looked_up: Option<Instant>,
    holder: Option<Holder>,
    has_failed: bool,
    /// Something has been changed on the server since.
    is_stale: bool,
}

impl ServerMemory {
    pub fn new(server: Arc<Server>) -> Self {
        Self {
            server,
            notes: Mutex::default(),
            lookups: Mutex::default(),
        }
    }

    /// What code could ask of it.
    pub fn lookups(&self, now: &ZonedDateTime) -> Vec<Lookup> {
        let listing = self.server.known_listing();
        let mut kept = self.lookups.lock();
        kept.take_if(|old| !Arc::ptr_eq(&old.listing, &listing) || old.day != now.date());
        let lookups = kept.get_or_insert_with(|| Lookups {
            all: lookup::of_server(&self.server, &listing, now),
            listing,
            day: now.date(),
        });
        lookups.all.clone()
    }

    /// Those of lookups first, since they are whole, and then the newest.
    pub fn findings(&self) -> Vec<Arc<Finding>> {
        let notes = self.notes.lock();
        let (whole, others): (Vec<_>, Vec<_>) = notes.iter().partition(|it| it.looked_up.is_some());
        let all = whole.into_iter().rev().chain(others);
        all.map(|note| note.finding.clone()).collect()
    }

    /// Makes those of the lookups again whose findings are stale, or older than `max_age`.
    pub async fn refresh(&self, lookups: &[Lookup], max_age: Duration, context: &Arc<Context>) {
        let look_up_due = async |lookups: &[Lookup]| {
            let due = lookups.iter().filter(|lookup| self.is_due(lookup, max_age));
            join_all(due.map(|lookup| self.look_up(lookup, context))).await;
        };
        let all = lookups.iter().cloned();
        let (outer, inner): (Vec<_>, Vec<_>) = all.partition(|it| it.holder.is_none());
        look_up_due(&outer).await;
        let inner = inner.iter().flat_map(|lookup| self.in_each_holder(lookup));
        look_up_due(&inner.collect::<Vec<_>>()).await;
    }

    /// Also forgets what was listed in a thing that has gone.
    fn in_each_holder(&self, lookup: &Lookup) -> Vec<Lookup> {
        let mut notes = self.notes.lock();
        let outer = notes
            .iter()
            .filter(|note| note.looked_up.is_some() && note.holder.is_none());
        let each = lookup.within(outer.flat_map(|note| &note.finding.things.all));
        notes.retain(|note| {
            let is_its_own = note.holder.is_some() && note.finding.tool == lookup.name;
            !is_its_own || each.iter().any(|lookup| note.is_of(lookup))
        });
        each
    }

    fn is_due(&self, lookup: &Lookup, max_age: Duration) -> bool {
        let notes = self.notes.lock();
        let Some(note) = notes.iter().find(|note| note.is_of(lookup)) else {
            return true;
        };
        let age = note.looked_up.map(|at| at.elapsed()).unwrap_or_default();
        if note.has_failed {
            age > REST_AFTER_FAILURE
        } else {
            note.is_stale || age > max_age
        }
    }

    async fn look_up(&self, lookup: &Lookup, context: &Arc<Context>) {
        let asking = async {
            match &lookup.request {
                Request::Prompt(name) => self.server.prompt(name).await,
                Request::Listing(tool, arguments) => {
                    self.server.call(tool, arguments, &Nobody).await
                }
            }
        };
        let output = match tokio::time::timeout(PATIENCE, asking).await {
            Ok(Ok(output)) => Some(output),
            failed => {
                debug!("{} was not looked up: {failed:?}", lookup.name);
                None
            }
        };
        let old = self
            .notes
            .lock()
            .iter()
            .find(|it| it.is_of(lookup))
            .map(|it| it.finding.clone());
        let finding = match (output, &old) {
            (Some(output), Some(old)) if hash(&output) == old.hash => Some(old.clone()),
            (Some(output), _) => {
                let lookup = lookup.clone();
                let context = context.clone();
                let read =
                    tokio::task::spawn_blocking(move || Finding::read(&lookup, output, &context));
                read.await.ok().flatten().map(Arc::new)
            }
            (None, _) => None,
        };

        let note = Note {
            has_failed: finding.is_none(),
            // What cannot be looked up again must not be acted on.
            finding: finding
                .unwrap_or_else(|| Arc::new(Finding::empty(&lookup.name, lookup.read_only))),
            looked_up: Some(Instant::now()),
            holder: lookup.holder.clone(),
            is_stale: false,
        };
        let mut notes = self.notes.lock();
        notes.retain(|earlier| {
            earlier.looked_up.is_some() || !note.shows_as_gone(earlier, old.as_deref())
        });
        match notes.iter_mut().find(|note| note.is_of(lookup)) {
            Some(earlier) => *earlier = note,
            None => notes.insert(0, note),
        }
    }

    /// Remembers the things that a model's call has brought.
    pub(super) fn note_result(&self, tool: &str, read_only: bool, things: Things) {
        if things.all.is_empty() {
            return;
        }
        let finding = Finding {
            things,
            ..Finding::empty(tool, read_only)
        };
        let mut notes = self.notes.lock();
        notes.retain(|note| {
            note.looked_up.is_some() || note.finding.things.all != finding.things.all
        });
        notes.insert(
            0,
            Note {
                finding: Arc::new(finding),
                looked_up: None,
                holder: None,
                has_failed: false,
                is_stale: false,
            },
        );
        let mut results = 0;
        notes.retain(|note| {
            results += usize::from(note.looked_up.is_none());
            note.looked_up.is_some() || results <= MAX_KEPT_RESULTS
        });
    }

    /// After a change every lookup is due again, and a removal takes the results with it that
    /// listed what has gone.
    pub(super) fn note_change(&self, removed: Option<&Value>) {
        let gone = removed.map(naming::ids_in).unwrap_or_default();
        let lists_any = |note: &Note| {
            let mut things = note.finding.things.all.iter();
            things.any(|thing| gone.iter().any(|(_, id)| thing.has_id(id)))
        };
        let mut notes = self.notes.lock();
        notes.retain(|note| note.looked_up.is_some() || !lists_any(note));
        for note in notes.iter_mut() {
            note.is_stale = true;
        }
    }
}

impl Note {
    /// Whether the other note has a thing that this lookup listed before, and lists no longer.
    fn shows_as_gone(&self, other: &Self, before: Option<&Finding>) -> bool {
        let Some(before) =
            before.filter(|before| before.hash != self.finding.hash && !self.has_failed)
        else {
            return false;
        };
        let ids = |finding: &Finding| -> HashSet<_> {
            finding
                .things
                .all
                .iter()
                .map(|it| (it.id.clone(), it.label.clone()))
                .collect()
        };
        let gone = &ids(before) - &ids(&self.finding);
        !gone.is_disjoint(&ids(&other.finding))
    }

    fn is_of(&self, lookup: &Lookup) -> bool {
        self.looked_up.is_some() && self.finding.tool == lookup.name && self.holder == lookup.holder
    }
}

impl Finding {
    /// Code has asked for it, and asks again when it is due.
    pub fn is_looked_up(&self) -> bool {
        self.arguments.is_some() || self.prompt.is_some()
    }

    fn empty(tool: &str, read_only: bool) -> Self {
        Self {
            tool: tool.to_owned(),
            read_only,
            arguments: None,
            things: Things::default(),
            prompt: None,
            hash: 0,
        }
    }

    /// None if the server says that it failed.
    fn read(lookup: &Lookup, mut output: mcp::Output, context: &Context) -> Option<Self> {
        let mut finding = Self {
            hash: hash(&output),
            ..Self::empty(&lookup.name, lookup.read_only)
        };
        match &lookup.request {
            Request::Prompt(_) => {
                let received = Received::read(&mut output, "", true, context);
                finding.things = Things::of(&received.content, "");
                finding.prompt = Some(Layout::of(&received.content, &context.config.zone));
            }
            Request::Listing(tool, arguments) => {
                let received = Received::read(&mut output, &tool.name, true, context);
                if received.failure.is_some() {
                    return None;
                }
                finding.things = Things::of(&received.content, &naming::noun(&tool.name));
                // A change of one of them must say where it is.
                if let Some(Holder {
                    argument,
                    id: Some(id),
                }) = &lookup.holder
                {
                    for thing in &mut finding.things.all {
                        thing.row.push((argument.clone(), id.clone()));
                    }
                }
                finding.arguments = Some(arguments.clone());
            }
        }
        Some(finding)
    }
}

fn hash(output: &mcp::Output) -> u64 {
    let mut hasher = DefaultHasher::new();
    output.texts.hash(&mut hasher);
    hasher.finish()
}

/// The thing that a change has made or changed: a server sends back its id, and seldom its name.
pub(super) fn changed_thing(tool: &str, arguments: &Value, received: &Received) -> Things {
    let sent = received.sent.trim();
    let is_bare_id = sent.len() <= MAX_BARE_ID_BYTES
        && sent.contains(|c: char| c.is_ascii_digit())
        && !sent.contains(|c: char| c.is_whitespace() || "{[".contains(c));
    let mut row = match &received.content {
        Content {
            record: Some(row), ..
        } => row.clone(),
        _ if is_bare_id => vec![("id".to_owned(), sent.to_owned())],
        _ => return Things::default(),
    };
    row.extend(content::row(arguments));
    let thing = things::thing(row, &naming::noun(tool));
    thing
        .into_iter()
        .filter(|thing| thing.id.is_some())
        .collect()
}
