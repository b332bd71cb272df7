//! One host's queue: people first, the loaded model next, conversations in turn, and nobody left
//! behind.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::domain::ids::ConversationId;

/// How often a request can be overtaken.
const MAX_PASSES: u8 = 3;

/// Who wants the host.
#[derive(Clone, Copy, Debug)]
pub struct QueueRequest {
    pub conversation: ConversationId,
    pub background: bool,
}

/// How busy a host is.
#[derive(Clone, Copy, Debug)]
pub struct QueueLoad {
    pub running: usize,
    pub waiting: usize,
}

struct Waiter {
    ticket: u64,
    request: QueueRequest,
    model: String,
    passes: u8,
}

#[derive(Default)]
struct State {
    slots: usize,
    running: Vec<u64>,
    /// In order of arrival.
    waiting: Vec<Waiter>,
    last_model: String,
    served: HashMap<ConversationId, u64>,
    clock: u64,
}

impl State {
    fn join(&mut self, request: QueueRequest, model: &str) -> u64 {
        self.clock += 1;
        self.waiting.push(Waiter {
            ticket: self.clock,
            request,
            model: model.to_owned(),
            passes: 0,
        });
        self.clock
    }

    /// Lower goes first.
    fn rank(&self, waiter: &Waiter) -> impl Ord + use<> {
        if waiter.passes >= MAX_PASSES {
            return (None, waiter.ticket);
        }
        let needs_swap = waiter.model != self.last_model;
        let last_served = self.served.get(&waiter.request.conversation).copied();
        let demerits = (waiter.request.background, needs_swap, last_served);
        (Some(demerits), waiter.ticket)
    }

    fn fill_slots(&mut self) {
        while self.running.len() < self.slots {
            let Some(best) = (0..self.waiting.len()).min_by_key(|n| self.rank(&self.waiting[*n]))
            else {
                break;
            };
            for overtaken in &mut self.waiting[..best] {
                overtaken.passes += 1;
            }
            let chosen = self.waiting.remove(best);
            self.clock += 1;
            // Only the recently served need telling apart; the rest count as never served.
            self.served.retain(|_, when| *when + 256 > self.clock);
            self.served.insert(chosen.request.conversation, self.clock);
            self.running.push(chosen.ticket);
            self.last_model = chosen.model;
        }
    }

    /// From 1, or None once it runs.
    fn place(&self, ticket: u64) -> Option<usize> {
        let waiter = self.waiting.iter().find(|waiter| waiter.ticket == ticket)?;
        let own_rank = self.rank(waiter);
        let ahead = self
            .waiting
            .iter()
            .filter(|other| self.rank(other) < own_rank);
        Some(ahead.count() + 1)
    }
}

/// Lets a host's requests run, as many at once as it has slots.
#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    moved: watch::Sender<()>,
}

/// A place in the queue, and then a slot. Dropping it gives up either.
pub struct Slot {
    queue: Arc<Queue>,
    ticket: u64,
}

impl Queue {
    pub async fn enter(
        self: &Arc<Self>,
        request: QueueRequest,
        model: &str,
        slots: usize,
        on_place: impl Fn(usize),
    ) -> Slot {
        let mut moved = self.moved.subscribe();
        let ticket = self.change(|state| {
            state.slots = slots;
            state.join(request, model)
        });
        let slot = Slot {
            queue: self.clone(),
            ticket,
        };
        let mut told = 0;
        loop {
            let Some(place) = self.state.lock().place(ticket) else {
                return slot;
            };
            if place != told {
                told = place;
                on_place(place);
            }
            let _ = moved.changed().await;
        }
    }

    pub fn load(&self) -> QueueLoad {
        let state = self.state.lock();
        QueueLoad {
            running: state.running.len(),
            waiting: state.waiting.len(),
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        state.fill_slots();
        self.moved.send_replace(());
        result
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.queue.change(|state| {
            state.running.retain(|ticket| *ticket != self.ticket);
            state.waiting.retain(|waiter| waiter.ticket != self.ticket);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The order in which one slot serves requests that all wait at once, with model "a" loaded.
    fn order(requests: &[(i64, bool, &str)]) -> Vec<u64> {
        let mut state = State {
            slots: 1,
            last_model: "a".into(),
            ..State::default()
        };
        for &(conversation, background, model) in requests {
            state.join(
                QueueRequest {
                    conversation: ConversationId(conversation),
                    background,
                },
                model,
            );
        }
        std::iter::from_fn(|| (state.fill_slots(), state.running.pop()).1).collect()
    }

    #[test]
    fn people_go_first_then_the_loaded_model_then_conversations_in_turn() {
        assert_eq!(
            order(&[(1, true, "a"), (2, false, "b"), (3, false, "a")]),
            [3, 2, 1]
        );
        assert_eq!(
            order(&[(1, false, "a"), (1, false, "a"), (2, false, "a")]),
            [1, 3, 2]
        );
    }

    #[test]
    fn nobody_is_passed_more_than_three_times() {
        assert_eq!(
            order(&[&[(0, true, "b")][..], &[(1, false, "a"); 5]].concat()),
            [2, 3, 4, 1, 5, 6]
        );
    }

    /// Ten conversations, each asking again as soon as it is served, for one of three models at
    /// random.
    fn swaps(first_come: bool) -> usize {
        let mut random = fastrand::Rng::with_seed(1);
        let mut state = State {
            slots: 1,
            ..State::default()
        };
        let mut ask = |state: &mut State, conversation| {
            let ticket = state.join(
                QueueRequest {
                    conversation,
                    background: false,
                },
                ["a", "b", "c"][random.usize(..3)],
            );
            state.waiting.last_mut().unwrap().passes = if first_come { MAX_PASSES } else { 0 };
            (ticket, conversation)
        };
        let mut owners: HashMap<_, _> = (0..10)
            .map(|n| ask(&mut state, ConversationId(n)))
            .collect();
        let mut serve = || {
            let before = state.last_model.clone();
            state.fill_slots();
            let conversation = owners.remove(&state.running.pop().unwrap()).unwrap();
            owners.extend([ask(&mut state, conversation)]);
            state.last_model != before
        };
        (0..10_000).filter(|_| serve()).count()
    }

    #[test]
    fn preferring_the_loaded_model_saves_swaps() {
        let ours = swaps(false);
        let first_come = swaps(true);
        println!(
            "model swaps in 10,000 requests: {ours}, against {first_come} in order of arrival"
        );
        assert!(ours * 10 < first_come * 6, "{ours} against {first_come}");
    }
}
