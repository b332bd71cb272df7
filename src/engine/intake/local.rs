//! Requests from this process itself: the terminal, `eval` and the Rust API. Whoever makes them is
//! an owner.

use crate::{
    config::Config,
    domain::{
        approval::Verdict,
        identity::{Address, Person, Place},
        ids::{ApprovalId, RunId, TurnId},
        outbox::OutboxItem,
        request::{Mode, Request},
        run::Status,
    },
    engine::{DecideError, Engine, access, intake},
    store::{self, Db, StoreError},
    util::files::MIB,
};

/// A longer prompt is refused, so a front end need not read beyond it.
pub const MAX_PROMPT_BYTES: u64 = 10 * MIB;

const PROMPT_EMPTY: &str = "The prompt is empty. Say what you want.";
const PROMPT_TOO_LONG: &str =
    "The prompt is over the limit of 10 MiB. Put the text in the workspace and name the file.";

/// How a request ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// The answer, followed by those of any background runs. After a failure, the reason.
    pub text: String,
    /// Whether it is a whole answer.
    pub status: Status,
    /// The root of the request's tree of runs.
    pub run: RunId,
}

/// The person at the terminal, or behind the Rust API.
pub fn local_owner() -> Person {
    Person::local("owner")
}

/// A request in a fresh conversation, or what is wrong with it.
pub fn request(config: &Config, agent: Option<&str>, prompt: &str) -> Result<Request, String> {
    let text = prompt.trim();
    if text.is_empty() {
        return Err(PROMPT_EMPTY.to_owned());
    }
    if prompt.len() as u64 > MAX_PROMPT_BYTES {
        return Err(PROMPT_TOO_LONG.to_owned());
    }

    let mut request = Request::new(
        local_owner(),
        Place::terminal(),
        Mode::Talk,
        text.to_owned(),
    );
    if let Some(name) = agent {
        request.agent = Some(config.agent(name)?.name.clone());
        request.mode = Mode::Aside;
    }
    Ok(request)
}

/// Stops a conversation's work when nobody waits for it any more.
struct CancelOnDrop<'a> {
    engine: &'a Engine,
    address: Address,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let active_turns = &self.engine.active_turns;
        active_turns.cancel(&local_owner(), self.address, None);
    }
}

/// Waits for the request and its background runs, giving every approval the same verdict.
pub async fn converse(
    engine: &Engine,
    mut request: Request,
    verdict: Verdict,
    on_item: impl Fn(&OutboxItem),
) -> Result<Answer, String> {
    request.limits.unattended = true;
    let address = request.place.address;
    let _cancel_on_drop = CancelOnDrop { engine, address };
    let own_turn = intake::submit(engine, request, Vec::new()).await?;
    let answer = collect_answers(engine, address, own_turn, verdict, on_item).await?;
    answer.ok_or_else(|| "The request was not taken up.".to_owned())
}

/// Empties an address's outbox until it has no turn left. None if no turn answered.
pub async fn collect_answers(
    engine: &Engine,
    address: Address,
    own_turn: Option<TurnId>,
    verdict: Verdict,
    on_item: impl Fn(&OutboxItem),
) -> Result<Option<Answer>, StoreError> {
    let mut answers = Vec::new();
    while let Some(item) = take_outbox_item(engine, address, true).await? {
        on_item(&item);
        match item {
            OutboxItem::Approval {
                id, verdict: None, ..
            } => decide_if_open(engine, id, verdict).await?,
            OutboxItem::Answer {
                turn,
                run,
                status,
                text,
                ..
            } => {
                let answer = Answer { text, status, run };
                if Some(turn) == own_turn {
                    answers.insert(0, answer);
                } else {
                    answers.push(answer);
                }
            }
            _ => {}
        }
    }
    Ok(join_answers(answers))
}

async fn decide_if_open(
    engine: &Engine,
    id: ApprovalId,
    verdict: Verdict,
) -> Result<(), StoreError> {
    match access::decide(&engine.store, &local_owner(), id, verdict).await {
        Err(DecideError::Store(error)) => Err(error),
        _ => Ok(()),
    }
}

/// The first answer, followed by the others. It is whole only if they all are.
fn join_answers(answers: Vec<Answer>) -> Option<Answer> {
    let mut answers = answers.into_iter();
    let mut joined = answers.next()?;
    for next in answers {
        joined.text.push_str("\n\n");
        joined.text.push_str(&next.text);
        if joined.status == Status::Done && next.status != Status::Done {
            joined.status = Status::Partial;
        }
    }
    Some(joined)
}

/// What ends a wait on a terminal's outbox.
enum Found {
    Item(i64, Box<OutboxItem>),
    Idle,
}

/// Waits for a terminal's next item, and removes it. With `until_idle`, None once the terminal has
/// no turn left.
pub async fn take_outbox_item(
    engine: &Engine,
    address: Address,
    until_idle: bool,
) -> Result<Option<OutboxItem>, StoreError> {
    let store = &engine.store;
    let found = tokio::select! {
        found = store.until(move |db| look(db, address, until_idle)) => found?,
        Some(error) = store_failure(engine) => return Err(error),
    };
    match found {
        Found::Item(id, item) => {
            // Not awaited, so that a cancelled caller cannot lose what it has taken.
            store.write_behind(move |db| db.delivered(id, &[]));
            Ok(Some(*item))
        }
        Found::Idle => Ok(None),
    }
}

fn look(db: &Db, address: Address, until_idle: bool) -> store::Result<Option<Found>> {
    // In this order, because a turn's answer is posted as it ends.
    let is_idle = until_idle && db.count_open(address)? == 0;
    Ok(match db.next_outbox_item(address)? {
        Some((id, item)) => Some(Found::Item(id, Box::new(item))),
        None if is_idle => Some(Found::Idle),
        None => None,
    })
}

/// Waits until a turn's work cannot be stored.
async fn store_failure(engine: &Engine) -> Option<StoreError> {
    let mut failures = engine.store_failure.subscribe();
    let failure = failures.wait_for(Option::is_some).await.ok()?;
    failure.clone()
}
