//! How much a source of alerts has asked, and how quickly it was answered.

use std::ops::Range;

use jiff::Timestamp;

use super::{
    Db, Result,
    sql::{Json, Time, timestamp},
};
use crate::domain::{identity::PersonId, request::Request};

impl Db<'_> {
    /// How many alerts of this source have been stored, at any address.
    pub fn count_alerts_since(&self, source: &str, since: Timestamp) -> Result<usize> {
        let sql = "
            SELECT count(*) FROM turns
            WHERE user = ? AND created > ? AND request ->> '$.person.name' = ?";
        self.count(sql, (PersonId::Alert, Time(since), source))
    }

    /// The latest posted answers to this alert's source at its address, newest first. Each is the
    /// time from the alert to the answer.
    pub fn answered_alerts(&self, alert: &Request, most: u32) -> Result<Vec<Range<Timestamp>>> {
        let sql = "
            SELECT created, ended FROM turns JOIN runs ON turn = turns.id AND depth = 0
            WHERE user = ? AND address = ? AND request ->> '$.person.name' = ?
                AND news IS NOT NULL
            ORDER BY created DESC LIMIT ?";
        let address = alert.place.address;
        let params = (PersonId::Alert, Json(address), &alert.person.name, most);
        self.rows(
            sql,
            params,
            |row| Ok(timestamp(row, 0)?..timestamp(row, 1)?),
        )
    }
}
