//! Which conversation a place is having.

use super::{
    Db, Result,
    sql::{Json, json},
};
use crate::domain::{
    identity::{Address, Place},
    ids::ConversationId,
};

impl Db<'_> {
    /// The place's current conversation, begun now if it has none.
    pub fn conversation(&self, place: &Place) -> Result<ConversationId> {
        self.current(place.address)?
            .map_or_else(|| self.begin_conversation(place), Ok)
    }

    /// The chosen model carries over.
    pub fn begin_conversation(&self, place: &Place) -> Result<ConversationId> {
        let model = self
            .current(place.address)?
            .map(|current| self.chosen_model(current))
            .transpose()?
            .flatten();
        let sql = "INSERT INTO conversations (address, place, scope, model) VALUES (?, ?, ?, ?) RETURNING id";
        self.value(
            sql,
            (Json(place.address), Json(place), place.scope().key(), model),
        )
    }

    pub fn chosen_model(&self, conversation: ConversationId) -> Result<Option<String>> {
        self.value(
            "SELECT model FROM conversations WHERE id = ?",
            [conversation],
        )
    }

    pub fn choose_model(&self, place: &Place, model: Option<&str>) -> Result<()> {
        self.run(
            "UPDATE conversations SET model = ? WHERE id = ?",
            (model, self.conversation(place)?),
        )
        .map(drop)
    }

    pub fn all_chosen_models(&self) -> Result<Vec<String>> {
        self.rows(
            "SELECT DISTINCT model FROM conversations WHERE model IS NOT NULL",
            [],
            |row| row.get(0),
        )
    }

    /// Every place in Discord that has had a conversation, newest first.
    pub fn known_places(&self) -> Result<Vec<Place>> {
        self.rows(
            "SELECT place, max(id) FROM conversations WHERE scope != 'terminal' GROUP BY address ORDER BY 2 DESC",
            [],
            |row| json(row, 0),
        )
    }

    /// Whether one of the model's latest replies at this address has this text in it.
    pub fn said_recently(&self, address: Address, text: &str) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM (SELECT body FROM steps WHERE conversation = ? ORDER BY id DESC LIMIT 20)
                                  WHERE body ->> 'kind' = 'reply' AND instr(body ->> 'text', ?))";
        self.value(sql, (self.current(address)?, text))
    }

    fn current(&self, address: Address) -> Result<Option<ConversationId>> {
        self.value(
            "SELECT max(id) FROM conversations WHERE address = ?",
            [Json(address)],
        )
    }
}
