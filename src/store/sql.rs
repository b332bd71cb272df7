//! How values go in and out of columns.

use jiff::Timestamp;
use rusqlite::{
    OptionalExtension, Params, Row, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};

use super::{Db, Result};
use crate::domain::{
    identity::PersonId,
    ids::{ApprovalId, ChannelId, ConversationId, MessageId, RunId, StepId, TurnId, UserId},
};

impl Db<'_> {
    /// Returns how many rows changed.
    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.0.prepare_cached(sql)?.execute(params)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect()
    }

    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.0
            .prepare_cached(sql)?
            .query_row(params, |row| row.get(0))
    }

    pub(super) fn maybe<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.value(sql, params).optional()
    }

    pub(super) fn count(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.value::<u32>(sql, params)? as usize)
    }
}

/// A column that holds JSON.
pub struct Json<T>(pub T);

pub fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(row.get::<_, Json<T>>(column)?.0)
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str().or_else(|error| {
            if value == ValueRef::Null {
                Ok("null")
            } else {
                Err(error)
            }
        })?)
        .map(Self)
        .map_err(|error| FromSqlError::Other(error.into()))
    }
}

/// A column that holds Unix milliseconds.
pub struct Time(pub Timestamp);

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

macro_rules! id_columns {
    ($($name:ident),*) => {$(
        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> Result<()> {
                i64::from_ne_bytes(self.0.to_ne_bytes()).to_sql(column)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                let id = value.as_i64()?;
                i128::from(id).try_into().map(Self).map_err(|_| FromSqlError::OutOfRange(id))
            }
        }
    )*};
}

id_columns!(
    ApprovalId,
    ChannelId,
    ConversationId,
    MessageId,
    RunId,
    StepId,
    TurnId,
    UserId
);
