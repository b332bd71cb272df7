//! Which conversation a place is having.

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::{
    identity::{Address, Place},
    ids::{ConversationId, MessageId},
};

impl Db<'_> {
    /// The place's current conversation, begun now if it has none.
    pub fn conversation(&self, place: &Place) -> Result<ConversationId> {
        match self.current_conversation(place.address)? {
            Some(current) => Ok(current),
            None => self.begin_conversation(place),
        }
    }

    /// The chosen model carries over.
    pub fn begin_conversation(&self, place: &Place) -> Result<ConversationId> {
        let model = match self.current_conversation(place.address)? {
            Some(current) => self.chosen_model(current)?,
            None => None,
        };
        let scope = place.scope().key();
        let sql = "
            INSERT INTO conversations (address, place, scope, model)
            VALUES (?, ?, ?, ?)
            RETURNING id";
        self.value(sql, (Json(place.address), Json(place), scope, model))
    }

    /// Makes sure that no conversation which begins from now on gets this id, or a lower one.
    pub fn reserve_conversations_up_to(&self, last: ConversationId) -> Result<()> {
        self.reserve_ids("conversations", last.0)
    }

    /// The model that was chosen for this conversation in place of the configured one.
    pub fn chosen_model(&self, conversation: ConversationId) -> Result<Option<String>> {
        let sql = "SELECT model FROM conversations WHERE id = ?";
        self.value(sql, [conversation])
    }

    pub fn choose_model(&self, place: &Place, model: Option<&str>) -> Result<()> {
        let conversation = self.conversation(place)?;
        let sql = "UPDATE conversations SET model = ? WHERE id = ?";
        self.execute(sql, (model, conversation))
    }

    pub fn all_chosen_models(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT model FROM conversations WHERE model IS NOT NULL";
        self.rows(sql, [], |row| row.get(0))
    }

    /// Every place in Discord that has had a conversation, newest first.
    pub fn known_places(&self) -> Result<Vec<Place>> {
        let sql = "
            SELECT place, max(id) FROM conversations
            WHERE address ->> 'channel' IS NOT NULL
            GROUP BY address
            ORDER BY 2 DESC";
        self.rows(sql, [], |row| json(row, 0))
    }

    /// Where an address lies, if it has had a conversation.
    pub fn known_place(&self, address: Address) -> Result<Option<Place>> {
        let sql = "SELECT place FROM conversations WHERE address = ? ORDER BY id DESC LIMIT 1";
        self.optional_row(sql, [Json(address)], |row| json(row, 0))
    }

    /// Whether one of the model's latest replies at this address has this text in it.
    pub fn said_recently(&self, address: Address, text: &str) -> Result<bool> {
        let conversation = self.current_conversation(address)?;
        let sql = "
            SELECT EXISTS (
                SELECT 1
                FROM (SELECT body FROM steps WHERE conversation = ? ORDER BY id DESC LIMIT 20)
                WHERE body ->> 'kind' = 'reply' AND instr(body ->> 'text', ?)
            )";
        self.value(sql, (conversation, text))
    }

    /// Whether a message before this one has started a turn at this address, also before `/new`.
    pub fn has_request_before(&self, address: Address, message: MessageId) -> Result<bool> {
        let sql = "
            SELECT EXISTS (
                SELECT 1 FROM conversations JOIN turns ON turns.conversation = conversations.id
                WHERE conversations.address = ? AND request ->> 'message' < ?
            )";
        self.value(sql, (Json(address), message))
    }

    fn current_conversation(&self, address: Address) -> Result<Option<ConversationId>> {
        let sql = "SELECT max(id) FROM conversations WHERE address = ?";
        self.value(sql, [Json(address)])
    }
}
