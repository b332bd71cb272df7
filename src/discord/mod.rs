//! The Discord front end: admit a message, show progress, send the outbox. It knows nothing of models or tools.

mod catch_up;
mod compose;
mod directory;
mod door;
mod gateway;
mod intake;
mod interactions;
mod live;
mod login;
mod mail;
mod markup;
mod menu;
mod platform;
mod rest;
mod socket;
mod split;

use std::sync::Arc;

use serenity::http::Http;

pub use self::login::{Identity, LoginError, identify};
#[cfg(fuzzing)]
pub use self::split::split;
use self::{catch_up::CatchUp, directory::Directory, door::Door, intake::Inbox};
use crate::{
    lanes::{Lanes, Tasks},
    runtime::{Core, presence::Presence},
    store::Change,
    who::Address,
};

struct Bot {
    core: Arc<Core>,
    http: Arc<Http>,
    me: Identity,
    directory: Directory,
    door: Door,
    inbox: Inbox,
    catch_up: CatchUp,
    /// One sender for each channel, so that what it shows stays in order.
    senders: Lanes<Address>,
    tasks: Tasks,
}

/// Runs the bot until `stop` resolves, or Discord refuses it for good.
pub async fn serve(
    core: &Arc<Core>,
    presence: &Presence,
    stop: impl Future<Output = ()>,
) -> Result<(), LoginError> {
    let mut stop = std::pin::pin!(stop);
    let (http, me) = tokio::select! {
        login = login::log_in(core) => login?,
        () = &mut stop => return Ok(()),
    };
    let (http, tasks) = (Arc::new(http), Tasks::new());
    let _ = core.application_owners.set(me.owners.clone());
    let bot = Arc::new(Bot {
        core: core.clone(),
        directory: Directory::new(http.clone(), me.id),
        door: Door::new(http.clone(), core.store.clone(), me.id),
        inbox: Inbox::new(tasks.clone()),
        catch_up: CatchUp::begin(&core.store).await?,
        senders: Lanes::new(tasks.clone()),
        http,
        me,
        tasks,
    });
    bot.listen().await?;
    core.serve(bot.clone()).await?;
    let ended = gateway::run(&bot, presence, stop).await;
    bot.catch_up.record(&bot).await;
    bot.tasks.stop().await;
    ended
}

impl Bot {
    async fn listen(self: &Arc<Self>) -> Result<(), LoginError> {
        let bot = self.clone();
        self.core
            .services
            .events
            .add(move |event| bot.wake_sender(event.address));
        let bot = self.clone();
        self.core.store.changes.add(move |change| {
            if let Change::Mail(address) = change {
                bot.wake_sender(*address);
            }
        });
        for address in self.core.store.read(|db| db.addresses_with_mail()).await? {
            self.wake_sender(address);
        }
        Ok(())
    }

    fn wake_sender(self: &Arc<Self>, address: Address) {
        if !matches!(address, Address::Terminal(_)) {
            let bot = self.clone();
            self.senders
                .wake(address, move |bell| live::send(bot.clone(), address, bell));
        }
    }
}
