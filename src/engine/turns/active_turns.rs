//! The turns that this process is working on, and how they are stopped.

use std::collections::HashMap;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::domain::{
    identity::{Address, Person, PersonId},
    ids::{RunId, TurnId},
    request::Turn,
};

/// A turn that is dropped halfway stays listed, so that an orderly stop can put it down.
#[derive(Default)]
pub struct ActiveTurns(Mutex<HashMap<TurnId, ActiveTurn>>);

struct ActiveTurn {
    stop: CancellationToken,
    requester: PersonId,
    address: Address,
    /// A background turn has the root of the turn that started it.
    root: RunId,
}

impl ActiveTurns {
    /// Returns the token that tells the turn to stop.
    pub fn add(&self, turn: &Turn, root: RunId) -> CancellationToken {
        let stop = CancellationToken::new();
        let active = ActiveTurn {
            stop: stop.clone(),
            requester: turn.request.person.id,
            address: turn.request.place.address,
            root,
        };
        self.0.lock().insert(turn.id, active);
        stop
    }

    pub fn remove(&self, turn: TurnId) {
        self.0.lock().remove(&turn);
    }

    pub fn take_all(&self) -> Vec<TurnId> {
        let turns = std::mem::take(&mut *self.0.lock());
        turns.into_keys().collect()
    }

    /// Cancels what is running at an address, or one turn there with its background runs. A member
    /// stops only their own. Returns how many turns were cancelled.
    pub fn cancel(&self, person: &Person, address: Address, only: Option<TurnId>) -> usize {
        let turns = self.0.lock();
        let only_root = match only {
            None => None,
            Some(id) => match turns.get(&id) {
                Some(turn) => Some(turn.root),
                None => return 0,
            },
        };

        let mut cancelled = 0;
        for turn in turns.values() {
            let is_meant =
                turn.address == address && only_root.is_none_or(|root| root == turn.root);
            let may_stop = person.is_owner() || turn.requester == person.id;
            if is_meant && may_stop {
                turn.stop.cancel();
                cancelled += 1;
            }
        }
        cancelled
    }
}
