//! Runs one query that only reads.

use regex::Regex;
use rusqlite::{Connection, MAIN_DB, config::DbConfig, limits::Limit, types::ValueRef};
use serde::{Deserialize, Serialize};

use super::{super::ReadError, sheet};

pub const MAX_QUERY_SECONDS: u64 = 5;
const MAX_MEMORY_BYTES: i64 = 256 << 20;
const MAX_VALUE_BYTES: i32 = 1 << 20;
const MAX_ROWS: usize = 1000;
const MAX_RESULT_BYTES: usize = 4 << 20;

/// What a query gave.
#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub columns: Vec<String>,
    /// The first rows. NULL is None.
    pub rows: Vec<Vec<Option<String>>>,
    /// How many rows there are in all.
    pub count: usize,
    /// How many of the table's rows meet the condition, if the query is simple enough to tell.
    pub matched: Option<u32>,
}

pub fn run(database: &[u8], sql: &str) -> Result<Answer, ReadError> {
    let connection = open(database).map_err(ReadError::unavailable)?;
    let mut statement = connection.prepare(sql).map_err(explain)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(ReadError::Query("only SELECT can be run".to_owned()));
    }
    let names = statement.column_names();
    let mut answer = Answer {
        columns: names.map(str::to_owned).collect(),
        rows: Vec::new(),
        count: 0,
        matched: count_matching(&connection, sql),
    };
    let mut bytes = 0;
    let mut rows = statement.query([]).map_err(explain)?;
    while let Some(row) = rows.next().map_err(explain)? {
        answer.count += 1;
        if answer.count <= MAX_ROWS && bytes < MAX_RESULT_BYTES {
            let cells = (0..answer.columns.len()).map(|at| as_text(row.get_ref_unwrap(at)));
            let cells: Vec<_> = cells.collect();
            bytes += cells.iter().flatten().map(String::len).sum::<usize>();
            answer.rows.push(cells);
        }
    }
    Ok(answer)
}

fn open(database: &[u8]) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    connection.deserialize_read_exact(MAIN_DB, database, database.len(), true)?;
    // Or a misspelt "column" would be taken for a text, and sum to 0.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    connection.pragma_update(None, "hard_heap_limit", MAX_MEMORY_BYTES)?;
    Ok(connection)
}

fn explain(error: rusqlite::Error) -> ReadError {
    ReadError::Query(match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg,
        rusqlite::Error::MultipleStatement => "only one query can be run at a time".to_owned(),
        other => other.to_string(),
    })
}

fn count_matching(connection: &Connection, sql: &str) -> Option<u32> {
    let lower = sql.to_lowercase();
    if lower.matches("select").count() > 1 || lower.contains(" join ") {
        return None;
    }
    let source = r"(?is)\s(from\s.+?\swhere\s.+?)(?:\s(?:group\s+by|order\s+by|limit)\s.*|;\s*)?$";
    let source = Regex::new(source).expect("valid").captures(sql)?;
    let count = format!("SELECT count(*) {}", &source[1]);
    connection.query_row(&count, [], |row| row.get(0)).ok()
}

fn as_text(value: ValueRef) -> Option<String> {
    match value {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string()),
        // Amounts that cancel out leave noise far below the last of their digits.
        ValueRef::Real(number) if number.abs() < 1e5 => {
            Some(sheet::rounded((number * 1e9).round() / 1e9).to_string())
        }
        ValueRef::Real(number) => Some(sheet::rounded(number).to_string()),
        ValueRef::Text(text) | ValueRef::Blob(text) => Some(String::from_utf8_lossy(text).into()),
    }
}
