//! One worker for each address, so that what it shows stays in order: the outbox first, and between
//! deliveries the running turns.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use tracing::warn;

use super::{live::LiveView, outbox};
use crate::{
    domain::{
        event::{Event, EventKind},
        identity::{Address, FrontEnd},
    },
    engine::StoreError,
    frontends::discord::bot::Bot,
    util::{keyed_workers::KeyedWorkers, listeners::Subscription},
};

/// While a turn runs, its timers are looked at this often.
const TICK: Duration = Duration::from_millis(250);
const FIRST_RETRY_DELAY: Duration = Duration::from_secs(1);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(30);

/// Wakes an address's worker at each piece of news for it, until this is dropped.
pub struct Delivery {
    _events: Subscription,
    _outbox: Subscription,
}

impl Delivery {
    pub async fn start(bot: Arc<Bot>) -> Result<Self, StoreError> {
        let workers = Arc::new(Workers {
            by_address: KeyedWorkers::new(bot.tasks.clone()),
            bot: bot.clone(),
        });
        let engine = &bot.engine;
        let on_event = workers.clone();
        let on_item = workers.clone();
        let delivery = Self {
            _events: engine.subscribe(move |event| on_event.hear(event)),
            _outbox: engine.subscribe_to_outbox(move |address| on_item.wake(address)),
        };

        // Items may be waiting from before the login, and turns may be running already.
        let waiting = engine.addresses_with_outbox_items().await?;
        let running = engine.addresses_in_progress();
        for address in waiting.into_iter().chain(running) {
            workers.wake(address);
        }
        Ok(delivery)
    }
}

struct Workers {
    bot: Arc<Bot>,
    by_address: KeyedWorkers<Address>,
}

impl Workers {
    /// Each look copies the answer so far, so more of its text waits for the next tick. Its first
    /// words come with `TextDiscarded`, and show at once.
    fn hear(&self, event: &Event) {
        if !matches!(event.kind, EventKind::Text(_)) {
            self.wake(event.address);
        }
    }

    fn wake(&self, address: Address) {
        if address.front_end() != FrontEnd::Discord {
            return;
        }
        let bot = self.bot.clone();
        self.by_address
            .wake(address, move |wake_up| work(bot.clone(), address, wake_up));
    }
}

/// Returns once the outbox is empty and no turn is running.
async fn work(bot: Arc<Bot>, address: Address, wake_up: Arc<Notify>) {
    let mut live_view = LiveView::default();
    let mut retry_delay = FIRST_RETRY_DELAY;
    loop {
        // Taken first: whatever ended before these turns began is in the outbox by now, and goes
        // out before them.
        let running = bot.engine.progress_at(address);
        match outbox::deliver_next(&bot, address).await {
            Ok(true) => retry_delay = FIRST_RETRY_DELAY,
            Ok(false) if running.is_empty() => return,
            Ok(false) => {
                if let Address::Channel(channel) = address {
                    live_view.refresh(&bot, channel, &running).await;
                }
                let _ = timeout(TICK, wake_up.notified()).await;
            }
            Err(failure) => {
                warn!("A message is waiting to be sent: {failure}.");
                sleep(retry_delay).await;
                retry_delay = (retry_delay * 2).min(MAX_RETRY_DELAY);
            }
        }
    }
}
