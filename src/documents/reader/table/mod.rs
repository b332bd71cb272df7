//! CSV files and workbooks, as text to read and as tables to query.
//!
//! This file runs in the parent, and the others in the child. One child makes a file into a SQLite
//! database, in which the parent overwrites any secret. Another runs each query on that.

pub(super) mod chart;
mod columns;
pub(super) mod database;
mod dates;
pub(super) mod delimited;
mod extras;
mod layout;
mod numbers;
pub(super) mod query;
mod records;
mod shape;
mod sheet;
pub(super) mod workbook;
pub(super) mod written;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::task::spawn_blocking;

pub use self::{
    chart::Chart,
    query::Answer,
    shape::{Column, Kind, Shape, Table, sql_name},
};
use super::{ReadError, child::Job, format, process};
use crate::util::secrets::Secrets;

const KEPT_FOR: Duration = Duration::from_mins(5);

/// The file that was loaded last. A question about a table takes several queries.
static LATEST: Mutex<Option<Arc<Tables>>> = Mutex::new(None);

/// The tables of one file, ready to be queried.
pub struct Tables {
    pub shape: Shape,
    database: Vec<u8>,
    file: Vec<u8>,
    /// Those that have been overwritten.
    secrets: Secrets,
}

/// Whether a file of this name is meant to hold tables.
pub fn is_table(name: &str) -> bool {
    let extensions = ["csv", "tsv", "xlsx", "xlsm", "xlsb", "xls", "ods"];
    extensions.contains(&format::extension(name).as_str())
}

impl Tables {
    pub async fn load(
        name: &str,
        file: Vec<u8>,
        secrets: &Secrets,
    ) -> Result<Arc<Self>, ReadError> {
        let latest = LATEST.lock().clone();
        if let Some(latest) = latest.filter(|it| it.file == file && it.secrets == *secrets) {
            return Ok(latest);
        }
        let extension = format::extension(name);
        let output = process::run(&Job::Database { extension }, &file).await?;
        let secrets = secrets.clone();
        let unpack = move || -> Result<_, ReadError> {
            let (shape, database) = process::unpack(secrets.overwrite(output))?;
            Ok(Arc::new(Self {
                shape,
                database,
                file,
                secrets,
            }))
        };
        let tables = spawn_blocking(unpack)
            .await
            .map_err(ReadError::unavailable)??;

        *LATEST.lock() = Some(tables.clone());
        let kept = Arc::downgrade(&tables);
        tokio::spawn(async move {
            tokio::time::sleep(KEPT_FOR).await;
            LATEST.lock().take_if(|it| Arc::as_ptr(it) == kept.as_ptr());
        });
        Ok(tables)
    }

    /// The result, and its chart as a PNG, which is empty if none is asked for.
    pub async fn query(
        &self,
        sql: &str,
        chart: Option<Chart>,
    ) -> Result<(Answer, Vec<u8>), ReadError> {
        let sql = sql.to_owned();
        match process::run(&Job::Query { sql, chart }, &self.database).await {
            Ok(output) => process::unpack(output),
            Err(ReadError::TooSlow) => Err(ReadError::Query(format!(
                "it takes over the limit of {} seconds; make it simpler",
                query::MAX_QUERY_SECONDS
            ))),
            Err(error) => Err(error),
        }
    }
}
