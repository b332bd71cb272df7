//! Ends what people have under way once they have lost the rights that it was begun with.
//!
//! Each turn and each firing also looks its person up as it begins, which covers what this cannot
//! see: a change made in Discord, from the terminal, or while the bot was down.

use crate::{
    domain::{
        identity::{Address, Admitted, Person, PersonId, Place, Rank},
        outbox::OutboxItem,
        request::Request,
        schedule::Schedule,
    },
    engine::{Engine, turns::turn::ACCESS_LOST},
    store::{self, Db, StoreError},
};

/// After `/access revoke`: ends the turns, approvals, reminders and jobs of those who are left
/// without access.
pub async fn after_revoking(engine: &Engine, who: Admitted) -> Result<(), StoreError> {
    let is_concerned = move |person: &Person| match who {
        Admitted::User(user) => person.id == PersonId::Discord(user),
        Admitted::Role(_) => !person.is_owner(),
    };
    end_turns(engine, is_concerned).await?;

    let mut standings = Standings::default();
    for stored in engine.store.read(|db| db.schedules()).await? {
        if let Schedule::Chat { person, place, .. } = &stored.schedule
            && is_concerned(person)
            && standings.of(engine, person, place).await.is_none()
        {
            let id = stored.id;
            engine
                .store
                .write(move |db| db.reschedule(id, None))
                .await?;
        }
    }
    Ok(())
}

/// After a reload. Reminders and jobs are left until they are due, since a slip in the settings
/// may be mended by then.
pub async fn after_reload(engine: &Engine) -> Result<(), StoreError> {
    end_turns(engine, |_| true).await
}

/// A turn's open approvals lapse as it ends.
async fn end_turns(
    engine: &Engine,
    is_concerned: impl Fn(&Person) -> bool,
) -> Result<(), StoreError> {
    let mut standings = Standings::default();
    for Request { person, place, .. } in engine.store.read(open_requests).await? {
        if !is_concerned(&person) {
            continue;
        }
        let rank = standings.of(engine, &person, &place).await;
        if rank >= Some(person.rank) {
            continue;
        }
        // First, or the end of the running turn would let the next one begin.
        if rank.is_none() {
            let id = person.id;
            let withdraw = move |db: &Db| drop_waiting(db, place.address, id);
            engine.store.write(withdraw).await?;
        }
        // As an owner, they would stop everyone's.
        let as_member = Person {
            rank: Rank::Member,
            ..person
        };
        engine.active_turns.cancel(&as_member, place.address, None);
    }
    Ok(())
}

fn open_requests(db: &Db) -> store::Result<Vec<Request>> {
    let mut requests = Vec::new();
    for address in db.busy_addresses()? {
        let turns = db.open_turns(address)?;
        requests.extend(turns.into_iter().map(|turn| turn.request));
    }
    Ok(requests)
}

fn drop_waiting(db: &Db, address: Address, person: PersonId) -> store::Result<()> {
    if !db.withdraw(address, person)? {
        return Ok(());
    }
    let notice = OutboxItem::Notice {
        text: ACCESS_LOST.to_owned(),
        reply_to: None,
    };
    db.post(address, &notice)
}

/// Keeps each person in each place to one look-up, which may be a request to Discord.
#[derive(Default)]
struct Standings(Vec<((PersonId, Address), Option<Rank>)>);

impl Standings {
    /// Their rank there now, or None for a stranger. Where nobody can tell, it is as it was.
    async fn of(&mut self, engine: &Engine, person: &Person, place: &Place) -> Option<Rank> {
        if engine.config().http.has_dropped(person) {
            return None;
        }
        let key = (person.id, place.address);
        if let Some((_, rank)) = self.0.iter().find(|(known, _)| *known == key) {
            return *rank;
        }
        let platform = engine.services.platform.attached();
        let (Some(platform), Some(user)) = (platform, person.on_discord()) else {
            return Some(person.rank);
        };
        let Ok(rank) = platform.rank(user, place).await else {
            return Some(person.rank);
        };
        self.0.push((key, rank));
        rank
    }
}
