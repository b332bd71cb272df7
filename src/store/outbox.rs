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
    pub fn post(&self, address: Address, item: &OutboxItem) -> Result<()> {
        self.announce(Change::Outbox(address));
        self.run(
            "INSERT INTO outbox (address, mail) VALUES (?, ?)",
            (Json(address), Json(item)),
        )
        .map(drop)
    }

    /// Posts a notice, unless this person has had one on this topic here.
    pub fn tell_once(&self, request: &Request, topic: Topic, text: &str) -> Result<()> {
        let (address, notice) = (
            request.place.address,
            OutboxItem::Notice {
                text: text.to_owned(),
                reply_to: request.message,
            },
        );
        if self.is_news(address, request.person.id, topic)? {
            self.post(address, &notice)
        } else {
            Ok(())
        }
    }

    /// Tells the owners that nothing can be posted at an address.
    pub fn tell_owners_once(&self, about: Address, text: &str) -> Result<()> {
        let notice = OutboxItem::Notice {
            text: text.to_owned(),
            reply_to: None,
        };
        if self.is_news(about, PersonId::Local, Topic::Undeliverable)? {
            self.post(Address::Owners, &notice)
        } else {
            Ok(())
        }
    }

    fn is_news(&self, address: Address, user: PersonId, topic: Topic) -> Result<bool> {
        self.run(
            "DELETE FROM told WHERE address = ? AND topic = ? AND at < ?",
            (
                Json(address),
                Json(topic),
                Time(time::ago(topic.news_again_after())),
            ),
        )?;
        Ok(self.run(
            "INSERT OR IGNORE INTO told VALUES (?, ?, ?, ?)",
            (Json(address), user, Json(topic), now()),
        )? > 0)
    }

    /// Tells everyone who waits for an answer here.
    pub fn tell_waiting(&self, address: Address, topic: Topic, text: &str) -> Result<()> {
        let waiting = self
            .open_turns(address)?
            .into_iter()
            .filter(|turn| turn.request.mode != Mode::Background);
        waiting
            .into_iter()
            .try_for_each(|turn| self.tell_once(&turn.request, topic, text))
    }

    /// Work moves again, so the next hold-up is news.
    pub fn reset_notices(&self, address: Address) -> Result<()> {
        self.run(
            "DELETE FROM told WHERE address = ? AND topic IN (?, ?)",
            (Json(address), Json(Topic::Pause), Json(Topic::Outage)),
        )
        .map(drop)
    }

    pub fn next_outbox_item(&self, address: Address) -> Result<Option<(i64, OutboxItem)>> {
        let sql = "SELECT id, mail FROM outbox WHERE address = ? ORDER BY id LIMIT 1";
        Ok(self
            .rows(sql, [Json(address)], |row| Ok((row.get(0)?, json(row, 1)?)))?
            .pop())
    }

    pub fn addresses_with_outbox_items(&self) -> Result<Vec<Address>> {
        self.rows("SELECT DISTINCT address FROM outbox", [], |row| {
            json(row, 0)
        })
    }

    /// Also forgets the pieces of the posts that will not change again.
    pub fn delivered(&self, item: i64, settled_posts: &[String]) -> Result<()> {
        self.run("DELETE FROM outbox WHERE id = ?", [item])?;
        settled_posts.iter().try_for_each(|post| {
            self.run("DELETE FROM pieces WHERE post = ?", [post])
                .map(drop)
        })
    }

    pub fn pieces(&self, post: &str, channel: ChannelId) -> Result<Vec<SentPiece>> {
        self.rows(
            "SELECT piece FROM pieces WHERE post = ? AND channel = ? ORDER BY position",
            (post, channel),
            |row| json(row, 0),
        )
    }

    pub fn set_pieces(&self, post: &str, channel: ChannelId, pieces: &[SentPiece]) -> Result<()> {
        self.run(
            "DELETE FROM pieces WHERE post = ? AND channel = ?",
            (post, channel),
        )?;
        let insert = |(position, piece): (u32, _)| {
            self.run(
                "INSERT INTO pieces VALUES (?, ?, ?, ?)",
                (post, channel, position, Json(piece)),
            )
            .map(drop)
        };
        (0..).zip(pieces).try_for_each(insert)
    }
}
