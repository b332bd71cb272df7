//! Background work that is done again whenever someone asks, and that they can wait for a little.

use std::time::Duration;

use tokio::{sync::watch, time::Instant};

/// Counts the requests for a piece of work, and the rounds that meet them.
#[derive(Default)]
pub struct Chore {
    requests: watch::Sender<u64>,
    state: watch::Sender<State>,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// The last request that was made before a round which has ended.
    met: u64,
    round_began: Option<Instant>,
}

/// One request for a chore.
#[derive(Clone, Copy)]
pub struct Ticket(u64);

impl Ticket {
    pub fn is_first(self) -> bool {
        self.0 == 1
    }
}

impl Chore {
    /// Requests that come during a round share the next one.
    pub fn request(&self) -> Ticket {
        let mut ticket = 0;
        self.requests.send_modify(|count| {
            *count += 1;
            ticket = *count;
        });
        Ticket(ticket)
    }

    /// Whether the request was met in time. Patience counts from the start of the current round, so
    /// that a long one holds up only those who come first.
    pub async fn wait(&self, ticket: Ticket, patience: Duration) -> bool {
        let mut state = self.state.subscribe();
        let began = state.borrow().round_began.unwrap_or_else(Instant::now);
        let met = state.wait_for(|state| state.met >= ticket.0);
        tokio::time::timeout_at(began + patience, met).await.is_ok()
    }

    /// Does a round now, after each request, and at least once in each `interval`.
    pub async fn keep_doing<F: Future<Output = ()>>(
        &self,
        interval: Duration,
        round: impl Fn() -> F,
    ) {
        let mut requests = self.requests.subscribe();
        loop {
            let met = *requests.borrow_and_update();
            let began = Some(Instant::now());
            self.state.send_modify(|state| state.round_began = began);
            round().await;
            self.state.send_replace(State {
                met,
                round_began: None,
            });
            let _ = tokio::time::timeout(interval, requests.changed()).await;
        }
    }
}
