//! How much a source of alerts has asked, and how quickly it was answered.

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Json, Time, timestamp},
};
use crate::domain::{identity::PersonId, request::Request};

/// An earlier alert, as compared with a new one.
pub struct AnsweredAlert {
    pub sent: Timestamp,
    pub answered: Timestamp,
    pub has_same_text: bool,
}

impl Db<'_> {
    /// How many alerts of this source have been stored, at any address.
    pub fn count_alerts_since(&self, source: &str, since: Timestamp) -> Result<usize> {
        let sql = "
            SELECT count(*) FROM turns
            WHERE user = ? AND created > ? AND request ->> '$.person.name' = ?";
        self.count(sql, (PersonId::Alert, Time(since), source))
    }

    /// The latest alerts of this one's source and address whose answers were posted, newest first.
    pub fn answered_alerts(&self, alert: &Request, most: u32) -> Result<Vec<AnsweredAlert>> {
        let sql = "
            SELECT created, ended, request ->> 'text' = ?
            FROM turns JOIN runs ON turn = turns.id AND depth = 0
            WHERE user = ? AND address = ? AND request ->> '$.person.name' = ?
                AND news IS NOT NULL
            ORDER BY created DESC LIMIT ?";
        let address = Json(alert.place.address);
        let params = (
            &alert.text,
            PersonId::Alert,
            address,
            &alert.person.name,
            most,
        );
        self.rows(sql, params, |row| {
            Ok(AnsweredAlert {
                sent: timestamp(row, 0)?,
                answered: timestamp(row, 1)?,
                has_same_text: row.get(2)?,
            })
        })
    }
}
