//! The Discord front end: admit a message, show progress, send the outbox. It knows nothing of models or tools.

mod catch_up;
mod compose;
mod directory;
mod gateway;
mod intake;
mod interactions;
mod live;
mod login;
mod markup;
mod menu;
mod outbox;
mod platform;
mod rest;
mod sender;
mod socket;
mod split;

use std::sync::Arc;

use serenity::http::Http;

pub use self::login::{Identity, LoginError, identify};
#[cfg(fuzzing)]
pub use self::split::split;
use self::{catch_up::CatchUp, directory::Directory, intake::Inbox, sender::MessageSender};
use crate::{
    domain::identity::{Address, FrontEnd},
    engine::{Engine, instance_lock::InstanceLock},
    store::Change,
    util::{keyed_workers::KeyedWorkers, tasks::Tasks},
};

struct Bot {
    engine: Arc<Engine>,
    http: Arc<Http>,
    me: Identity,
    directory: Directory,
    sender: MessageSender,
    inbox: Inbox,
    catch_up: CatchUp,
    /// One sender for each channel, so that what it shows stays in order.
    senders: KeyedWorkers<Address>,
    tasks: Tasks,
}

/// Runs the bot until `stop` resolves, or Discord refuses it for good.
pub async fn serve(
    engine: &Arc<Engine>,
    instance_lock: &InstanceLock,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let mut stop = std::pin::pin!(stop);
    let (http, me) = tokio::select! {
        login = login::log_in(engine) => login?,
        () = &mut stop => return Ok(()),
    };
    let (http, tasks) = (Arc::new(http), Tasks::new());
    let _ = engine.application_owners.set(me.owners.clone());
    let bot = Arc::new(Bot {
        engine: engine.clone(),
        directory: Directory::new(http.clone(), me.id),
        sender: MessageSender::new(http.clone(), engine.store.clone(), me.id),
        inbox: Inbox::new(tasks.clone()),
        catch_up: CatchUp::begin(&engine.store).await?,
        senders: KeyedWorkers::new(tasks.clone()),
        http,
        me,
        tasks,
    });
    bot.listen().await?;
    engine.serve(bot.clone()).await?;
    let ended = gateway::run(&bot, instance_lock, stop).await;
    bot.catch_up.record(&bot).await;
    bot.tasks.stop().await;
    ended
}

impl Bot {
    async fn listen(self: &Arc<Self>) -> Result<(), LoginError> {
        let bot = self.clone();
        self.engine
            .services
            .events
            .add(move |event| bot.wake_sender(event.address));
        let bot = self.clone();
        self.engine.store.changes.add(move |change| {
            if let Change::Outbox(address) = change {
                bot.wake_sender(*address);
            }
        });
        for address in self
            .engine
            .store
            .read(|db| db.addresses_with_outbox_items())
            .await?
        {
            self.wake_sender(address);
        }
        Ok(())
    }

    fn wake_sender(self: &Arc<Self>, address: Address) {
        if address.front_end() == FrontEnd::Discord {
            let bot = self.clone();
            self.senders.wake(address, move |wake_up| {
                live::send(bot.clone(), address, wake_up)
            });
        }
    }
}
