//! What must reach people, kept until it has.

use super::{
    Change, Db, Result,
    sql::{Json, Time, json, now},
};
use crate::{
    domain::{
        identity::{Address, PersonId},
        ids::ChannelId,
        outbox::{OutboxItem, SentPiece, Topic},
        request::{Mode, Request},
    },
    util::time,
};

impl Db<'_> {
    /// Puts an item at the end of the address's queue.
    pub fn post(&self, address: Address, item: &OutboxItem) -> Result<()> {
        self.announce(Change::Outbox(address));
        let sql = "INSERT INTO outbox (address, mail) VALUES (?, ?)";
        self.execute(sql, (Json(address), Json(item)))
    }

    /// Posts a notice, unless this person has had one on this topic here.
    pub fn tell_once(&self, request: &Request, topic: Topic, text: &str) -> Result<()> {
        let address = request.place.address;
        if !self.record_notice(address, request.person.id, topic)? {
            return Ok(());
        }
        let notice = OutboxItem::Notice {
            text: text.to_owned(),
            reply_to: request.message,
        };
        self.post(address, &notice)
    }

    /// Tells the owners that nothing can be posted at an address.
    pub fn tell_owners_once(&self, about: Address, text: &str) -> Result<()> {
        if !self.record_notice(about, PersonId::Local, Topic::Undeliverable)? {
            return Ok(());
        }
        let notice = OutboxItem::Notice {
            text: text.to_owned(),
            reply_to: None,
        };
        self.post(Address::Owners, &notice)
    }

    /// Returns false if the person has been told already, and not long enough ago.
    fn record_notice(&self, address: Address, user: PersonId, topic: Topic) -> Result<bool> {
        let cutoff = time::ago(topic.news_again_after());
        let sql = "DELETE FROM told WHERE address = ? AND topic = ? AND at < ?";
        self.execute(sql, (Json(address), Json(topic), Time(cutoff)))?;

        let sql = "INSERT OR IGNORE INTO told VALUES (?, ?, ?, ?)";
        let added = self.execute_counting(sql, (Json(address), user, Json(topic), now()))?;
        Ok(added > 0)
    }

    /// Tells everyone who waits for an answer here.
    pub fn tell_waiting(&self, address: Address, topic: Topic, text: &str) -> Result<()> {
        for turn in self.open_turns(address)? {
            if turn.request.mode != Mode::Background {
                self.tell_once(&turn.request, topic, text)?;
            }
        }
        Ok(())
    }

    /// Work moves again, so the next hold-up is news.
    pub fn reset_notices(&self, address: Address) -> Result<()> {
        let sql = "DELETE FROM told WHERE address = ? AND topic IN (?, ?, ?)";
        let [pause, outage, circle] = [Topic::Pause, Topic::Outage, Topic::Circle].map(Json);
        let params = (Json(address), pause, outage, circle);
        self.execute(sql, params)
    }

    /// The oldest item for the address, with the id that `delivered` takes.
    pub fn next_outbox_item(&self, address: Address) -> Result<Option<(i64, OutboxItem)>> {
        let sql = "SELECT id, mail FROM outbox WHERE address = ? ORDER BY id LIMIT 1";
        self.optional_row(sql, [Json(address)], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn addresses_with_outbox_items(&self) -> Result<Vec<Address>> {
        let sql = "SELECT DISTINCT address FROM outbox";
        self.rows(sql, [], |row| json(row, 0))
    }

    /// Removes the item, and forgets the pieces of the posts that will not change again.
    pub fn delivered(&self, item: i64, settled_posts: &[String]) -> Result<()> {
        self.note_progress();
        self.execute("DELETE FROM outbox WHERE id = ?", [item])?;
        for post in settled_posts {
            self.execute("DELETE FROM pieces WHERE post = ?", [post])?;
        }
        Ok(())
    }

    /// Drops all that waits to be delivered there.
    pub fn abandon_outbox(&self, address: Address) -> Result<()> {
        self.execute("DELETE FROM outbox WHERE address = ?", [Json(address)])
    }

    /// Leaves the messages that were sent so far as they are.
    pub fn forget_pieces(&self) -> Result<()> {
        self.execute("DELETE FROM pieces", [])
    }

    /// The messages that a post has in a channel so far, in order.
    pub fn pieces(&self, post: &str, channel: ChannelId) -> Result<Vec<SentPiece>> {
        let sql = "SELECT piece FROM pieces WHERE post = ? AND channel = ? ORDER BY position";
        self.rows(sql, (post, channel), |row| json(row, 0))
    }

    pub fn set_pieces(&self, post: &str, channel: ChannelId, pieces: &[SentPiece]) -> Result<()> {
        let sql = "DELETE FROM pieces WHERE post = ? AND channel = ?";
        self.execute(sql, (post, channel))?;
        for (position, piece) in (0_u32..).zip(pieces) {
            let sql = "INSERT INTO pieces VALUES (?, ?, ?, ?)";
            self.execute(sql, (post, channel, position, Json(piece)))?;
        }
        Ok(())
    }
}
