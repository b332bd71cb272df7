//! What the Discord front end must know after a restart: its logins, which messages it has seen,
//! and what it has sent.

use jiff::Timestamp;

use crate::{
    domain::{
        identity::{Address, Place},
        ids::{ChannelId, MessageId, TurnId},
        outbox::{OutboxItem, SentPiece},
        request::Request,
    },
    store::{self, Db, Logins, Store, StoreError},
};

type Result<T> = std::result::Result<T, StoreError>;

/// A front end's own records.
#[derive(Clone)]
pub struct Bookkeeping {
    pub(super) store: Store,
}

/// An outbox item that was refused for good, and who is to hear of that.
pub struct Undelivered {
    pub address: Address,
    pub item: OutboxItem,
    pub why: String,
    /// What the owners are told, once for each address.
    pub complaint: String,
    /// A notice for the one who set it up, and where that goes.
    pub notice: Option<(Address, String)>,
}

/// What is known of a message of the bot's.
pub struct OwnAnswer {
    /// The model still has it.
    pub is_recent: bool,
    /// It repeats nobody's words but owners'.
    pub is_for_owners: bool,
}

/// Logging in.
impl Bookkeeping {
    /// None count as failed if the record cannot be read.
    pub async fn logins(&self) -> Logins {
        self.store.read(|db| db.logins()).await.unwrap_or_default()
    }

    /// A login counts as failed until [`Self::forget_failed_logins`] is called.
    pub async fn count_login(&self) -> Result<()> {
        let counted = self.store.write(|db| {
            let failures = db.logins()?.failures + 1;
            let last = Timestamp::now();
            db.set_logins(Logins { failures, last })
        });
        counted.await
    }

    pub fn forget_failed_logins(&self) {
        self.store.write_behind(|db| {
            let last = db.logins()?.last;
            db.set_logins(Logins { failures: 0, last })
        });
    }
}

/// Receiving.
impl Bookkeeping {
    pub async fn was_seen(&self, message: MessageId) -> Result<bool> {
        self.store.read(move |db| db.was_seen(message)).await
    }

    pub async fn mark_seen(&self, message: MessageId) -> Result<()> {
        self.store.write(move |db| db.mark_seen(message)).await?;
        Ok(())
    }

    /// At a first start, all that was said so far counts as dealt with.
    pub async fn begin_catching_up(&self) -> Result<()> {
        let marked = self.store.write(|db| match db.caught_up_to()? {
            Some(_) => Ok(()),
            None => db.set_caught_up_to(Timestamp::now()),
        });
        marked.await
    }

    /// The time up to which all is dealt with, and the places that have had a conversation.
    pub async fn where_to_catch_up(&self) -> Result<(Option<Timestamp>, Vec<Place>)> {
        self.store
            .read(|db| Ok((db.caught_up_to()?, db.known_places()?)))
            .await
    }

    /// Moves that time, and forgets having seen the messages before `oldest_kept`.
    pub async fn set_caught_up(
        &self,
        mark: Timestamp,
        newest: MessageId,
        oldest_kept: MessageId,
    ) -> Result<()> {
        let moved = self.store.write(move |db| {
            db.set_caught_up_to(mark)?;
            db.set_newest_settled(newest)?;
            db.forget_seen_before(oldest_kept)
        });
        moved.await
    }

    pub async fn has_request_before(&self, address: Address, message: MessageId) -> Result<bool> {
        self.store
            .read(move |db| db.has_request_before(address, message))
            .await
    }

    pub async fn own_answer(&self, place: Place, words: String) -> Result<OwnAnswer> {
        let read = self.store.read(move |db| {
            let is_recent = db.said_recently(place.address, &words)?;
            // Even a DM has members' words in it: in approvals, notices and the answers of jobs.
            let is_for_owners =
                is_recent || place.is_dm() && db.answered_owners_alone(place.address, &words)?;
            Ok(OwnAnswer {
                is_recent,
                is_for_owners,
            })
        });
        read.await
    }
}

/// Sending.
impl Bookkeeping {
    /// The messages that a post consists of.
    pub async fn pieces(&self, post: &str, channel: ChannelId) -> Result<Vec<SentPiece>> {
        let post = post.to_owned();
        self.store.read(move |db| db.pieces(&post, channel)).await
    }

    /// A piece without its message's id is about to be sent, so it must outlast a power cut.
    pub async fn set_pieces(
        &self,
        post: &str,
        channel: ChannelId,
        pieces: &[SentPiece],
    ) -> Result<()> {
        let is_sending = pieces.iter().any(|piece| piece.message.is_none());
        let post = post.to_owned();
        let pieces = pieces.to_vec();
        let set = move |db: &Db| db.set_pieces(&post, channel, &pieces);
        if is_sending {
            self.store.write_durably(set).await
        } else {
            self.store.write(set).await
        }
    }

    /// The request that an answer in the outbox is for.
    pub async fn request_of(&self, turn: TurnId) -> Result<Option<Request>> {
        let record = self.store.read(move |db| db.turn_record(turn)).await?;
        Ok(record.map(|record| record.request))
    }

    /// Takes an item out of the outbox, and forgets the posts that will not change again.
    pub async fn mark_delivered(
        &self,
        item: i64,
        settled_posts: Vec<String>,
        undelivered: Option<Undelivered>,
    ) -> Result<()> {
        let marked = self.store.write(move |db| {
            db.delivered(item, &settled_posts)?;
            undelivered.map_or(Ok(()), |undelivered| undelivered.store(db))
        });
        marked.await
    }
}

impl Undelivered {
    fn store(self, db: &Db) -> store::Result<()> {
        match self.item {
            OutboxItem::Answer { turn, .. } => db.mark_answer_undelivered(turn, &self.why)?,
            OutboxItem::Reminder {
                schedule: Some(schedule),
                ..
            } => db.mark_reminder_undelivered(schedule, &self.why)?,
            _ => {}
        }
        if let Some((address, text)) = self.notice {
            let reply_to = None;
            db.post(address, &OutboxItem::Notice { text, reply_to })?;
        }
        db.tell_owners_once(self.address, &self.complaint)
    }
}
