//! How values go in and out of columns.

use jiff::Timestamp;
use rusqlite::{
    OptionalExtension, Params, Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{Db, Result};
use crate::{
    domain::{
        identity::PersonId,
        ids::{
            ApprovalId, ChannelId, ConversationId, FiringId, MessageId, ModelRequestId, QuestionId,
            RunId, StepId, TurnId, UserId,
        },
    },
    util::nesting,
};

/// Only a call's arguments can nest deeper, and the gate refuses those long before. So a call that
/// loses its depths here had not run, and will not.
const MAX_LOADED_DEPTH: usize = 100;

impl Db<'_> {
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.execute_counting(sql, params)?;
        Ok(())
    }

    /// Returns how many rows changed.
    pub(super) fn execute_counting(&self, sql: &str, params: impl Params) -> Result<usize> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.execute(params)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.query_map(params, read)?.collect()
    }

    /// The first row, which must exist.
    pub(super) fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<T> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.query_row(params, read)
    }

    pub(super) fn optional_row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        self.row(sql, params, read).optional()
    }

    /// The first column of the first row, which must exist.
    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.row(sql, params, |row| row.get(0))
    }

    pub(super) fn optional_value<T: FromSql>(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<Option<T>> {
        self.value(sql, params).optional()
    }

    /// Has a table's new rows get ids above `last`.
    pub(super) fn reserve_ids(&self, table: &str, last: i64) -> Result<()> {
        let sql = "
            INSERT INTO sqlite_sequence SELECT ?1, 0
            WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = ?1)";
        self.execute(sql, [table])?;
        let sql = "UPDATE sqlite_sequence SET seq = ?2 WHERE name = ?1 AND seq < ?2";
        self.execute(sql, (table, last))
    }

    pub(super) fn count(&self, sql: &str, params: impl Params) -> Result<usize> {
        let count: u32 = self.value(sql, params)?;
        Ok(count as usize)
    }
}

/// A column that holds JSON.
pub struct Json<T>(pub T);

/// Reads a column that holds JSON.
pub fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let Json(value) = row.get(column)?;
    Ok(value)
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> Result<()> {
        let text = serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        text.to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = match value {
            ValueRef::Null => "null",
            _ => value.as_str()?,
        };
        serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&nesting::cut_below(text, MAX_LOADED_DEPTH)))
            .map(Self)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}

/// A column that holds Unix milliseconds.
pub struct Time(pub Timestamp);

/// Reads a column that holds Unix milliseconds.
pub fn timestamp(row: &Row, column: usize) -> Result<Timestamp> {
    let Time(time) = row.get(column)?;
    Ok(time)
}

pub fn now() -> Time {
    Time(Timestamp::now())
}

impl ToSql for Time {
    fn to_sql(&self, column: Assign) -> Result<()> {
        self.0.as_millisecond().to_sql(column)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Timestamp::from_millisecond(value.as_i64()?)
            .map(Self)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}

impl ToSql for PersonId {
    fn to_sql(&self, column: Assign) -> Result<()> {
        u64::from(*self).cast_signed().to_sql(column)
    }
}

impl FromSql for PersonId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(value.as_i64()?.cast_unsigned().into())
    }
}

/// Discord's ids are unsigned, and SQLite has only signed integers.
macro_rules! id_columns {
    ($($name:ident($inner:ty)),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> Result<()> {
                i64::from_ne_bytes(self.0.to_ne_bytes()).to_sql(column)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let id = value.as_i64()?;
                Ok(Self(<$inner>::from_ne_bytes(id.to_ne_bytes())))
            }
        }
    )*};
}

id_columns!(
    ApprovalId(i64),
    QuestionId(i64),
    ChannelId(u64),
    ConversationId(i64),
    FiringId(i64),
    MessageId(u64),
    ModelRequestId(i64),
    RunId(i64),
    StepId(i64),
    TurnId(i64),
    UserId(u64)
);
