//! Which turns wait for each other, and which are answered together.

use crate::{
    domain::{
        identity::Address,
        ids::{ConversationId, TurnId},
        request::{Mode, Request, Turn},
    },
    store::{self, Db},
};

/// Beyond this, one person could keep a turn going for ever while others wait.
const MAX_ADDITIONS: usize = 20;
/// Each running turn is looked at whenever another changes, and no host serves this many at once.
const MAX_JOBS_AT_ONCE: u32 = 16;

/// At one address, the turns of a line run one at a time, and lines run side by side.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Line {
    People,
    /// The alerts from the source of this name.
    Alerts(String),
    /// A job or a background run, which waits for nothing.
    Alone(TurnId),
}

impl Line {
    pub fn of(turn: &Turn) -> Self {
        let request = &turn.request;
        match request.mode {
            Mode::Talk | Mode::Aside => Self::People,
            Mode::Background if request.alert.is_some() => {
                Self::Alerts(request.person.name.clone())
            }
            Mode::Background => Self::Alone(turn.id),
        }
    }
}

/// The open turns at an address, and those of them that hold nobody up: they wait for an answer
/// from their person, who has not written since.
pub fn standing(db: &Db, address: Address) -> store::Result<(Vec<Turn>, Vec<TurnId>)> {
    let mut parked = Vec::new();
    for turn in db.parked_turns(address)? {
        if db.offers(turn)?.is_empty() {
            parked.push(turn);
        }
    }
    Ok((db.open_turns_with_jobs(address, MAX_JOBS_AT_ONCE)?, parked))
}

/// The open turns of this turn's line, in order.
pub fn open_turns(db: &Db, member: &Turn) -> store::Result<Vec<Turn>> {
    let line = Line::of(member);
    if let Line::Alone(turn) = line {
        return Ok(Vec::from_iter(db.open_turn(turn)?));
    }
    let mut open = db.open_turns_with_jobs(member.request.place.address, 0)?;
    open.retain(|turn| Line::of(turn) == line);
    Ok(open)
}

/// The turn as it stands now, with what the same sender sent straight after it. None if it has
/// been withdrawn since it was chosen.
pub fn gather(db: &Db, chosen: &Turn) -> store::Result<Option<Turn>> {
    let line = open_turns(db, chosen)?.into_iter();
    let mut rest = line.skip_while(|turn| turn.id != chosen.id);
    let Some(mut turn) = rest.next() else {
        return Ok(None);
    };
    let mut merged = Vec::new();
    for later in rest {
        if !can_merge(&turn, &later) {
            break;
        }
        merged.push(later.id);
        turn.request.absorb(later.request);
    }
    if !merged.is_empty() {
        db.merge(&turn, &merged)?;
    }
    Ok(Some(turn))
}

fn can_merge(first: &Turn, later: &Turn) -> bool {
    !first.begun
        && first.conversation == later.conversation
        && first.request.mode != Mode::Aside
        && first.request.mode == later.request.mode
        && first.request.person == later.request.person
        && first.request.agent == later.request.agent
}

/// Queues a turn for the request. If its person's own turn is running, it is offered to that.
pub fn enqueue(db: &Db, conversation: ConversationId, request: &Request) -> store::Result<TurnId> {
    let running = turn_to_join(db, conversation, request)?;
    let id = db.enqueue(conversation, request)?;
    if let Some(running) = running {
        db.offer(id, running)?;
    }
    Ok(id)
}

fn turn_to_join(
    db: &Db,
    conversation: ConversationId,
    request: &Request,
) -> store::Result<Option<TurnId>> {
    let mut own = db.open_turns_with_jobs(request.place.address, 0)?;
    own.retain(|turn| {
        Line::of(turn) == Line::People && turn.request.person.id == request.person.id
    });
    let Some((first, waiting)) = own.split_first() else {
        return Ok(None);
    };
    let is_asked = db.parked_turns(request.place.address)?.contains(&first.id);
    let goes_on = first.request.mode == Mode::Talk && first.request.agent == request.agent;
    let fits = first.begun
        && first.conversation == conversation
        && request.mode == Mode::Talk
        && (is_asked || goes_on)
        // It will have the turn's rights, which someone who has lost them must not go on using.
        && first.request.person.rank <= request.person.rank;
    let would_overtake = waiting.len() > db.offers(first.id)?.len();
    if fits && !would_overtake && has_room(db, first)? {
        Ok(Some(first.id))
    } else {
        Ok(None)
    }
}

/// Whether a running turn may be offered one more message or edit.
pub fn has_room(db: &Db, turn: &Turn) -> store::Result<bool> {
    Ok(db.count_additions(turn.id)? < MAX_ADDITIONS)
}
