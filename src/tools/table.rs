//! `QueryTable`, and the shape that stands for a table which is too large to show.

use std::sync::Arc;

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Context, Intent, Tool, ToolError, ToolResult, guidance::CallForm, paths::ResolvedPath,
    reach, spec_of,
};
use crate::{
    config::{Agent, Config},
    documents::reader::{
        self, Document, Input, ReadError,
        table::{self, Answer, Chart, Column, Shape, Table, Tables, sql_name},
    },
    domain::{effect::Effect, message::ToolSpec, outbox::OutboxItem, tool_names::QUERY_TABLE},
    model::TokenBudget,
    util::text,
};

const MAX_SQL_BYTES: usize = 10_000;
const TOO_LARGE: &str =
    "[Too large to show. For any sum, count or row, call QueryTable. Do not guess.]";
const NO_ROWS: &str = "No rows.";
const CHART_NAME: &str = "chart.png";

/// Runs one query on a CSV file or a workbook. The rules for `Read` bind it too.
pub struct QueryTable;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    sql: String,
    #[serde(default)]
    #[schemars(with = "Chart")]
    chart: Option<Chart>,
}

#[async_trait]
impl Tool for QueryTable {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            QUERY_TABLE,
            "Sum, count or look up rows of a CSV file or spreadsheet with one SQLite SELECT. The \
             table is called data. Set chart only to post a picture.",
        )
    }

    fn forms(&self, _: CallForm) -> Vec<CallForm> {
        Vec::new()
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { path, chart, .. } = call.parse()?;
        let mut intent = ResolvedPath::seek(&call.context, &path)?.reading();
        if chart.is_some() && intent.effect == Effect::Read {
            intent.effect = Effect::Converse;
        }
        Ok(intent)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { path, sql, chart } = call.parse()?;
        let context = &call.context;
        if sql.len() > MAX_SQL_BYTES {
            return Err(format!("`sql` is over the limit of {MAX_SQL_BYTES} bytes.").into());
        }
        let address = context.turn.request.place.address;
        if chart.is_some() && address.is_one_exchange() {
            return Err("No picture can be posted here. Leave out `chart`.".into());
        }
        let (name, tables) = load(context, path, |_, _| true).await?;
        let (answer, picture) = match tables.query(&sql, chart).await {
            Ok(result) => result,
            Err(ReadError::Query(why)) => {
                let columns = columns(&tables.shape);
                return Err(format!("The query failed: {why}. {name} has {columns}.").into());
            }
            Err(why) => return Err(format!("The query failed: {why}.").into()),
        };
        let mut told = report(&name, &sql, &tables.shape, &answer);
        if chart.is_some() {
            let saved = context.conversation_files.save(CHART_NAME, picture).await;
            let path = saved.map_err(|error| format!("The chart could not be saved: {error}."))?;
            let name = CHART_NAME.to_owned();
            let item = OutboxItem::File { path, name };
            context
                .store
                .write(move |db| db.post(address, &item))
                .await?;
            told += "\n[The chart has been posted.]";
        }
        Ok(told.into())
    }
}

/// A file's tables and their columns, for a form. Nobody can be asked here, so it is refused
/// unless the rules let this run read the file unasked.
pub async fn shape(context: &Arc<Context>, path: &str) -> Result<Shape, ToolError> {
    let is_open = |context: &Context, file: &ResolvedPath| {
        reach::may_read_unasked(context, QUERY_TABLE, file)
    };
    let (_, tables) = load(context, path.to_owned(), is_open).await?;
    Ok(tables.shape.clone())
}

/// The shape of a table whose rows do not fit, given what came of reading it. None if the file is no
/// such table, or the agent could not query it.
pub async fn in_place_of_rows(
    file: Input,
    read: &Result<Document, ReadError>,
    agent: &Agent,
    config: &Config,
    budget: TokenBudget,
) -> Option<String> {
    if !table::is_table(&file.name) || !agent.tools.offers(QUERY_TABLE) {
        return None;
    }
    match read {
        Ok(document) if !budget.holds(&document.text()) => {}
        Err(ReadError::TooMuchText) => {}
        _ => return None,
    }
    let tables = Tables::load(&file.name, file.bytes, &config.secrets)
        .await
        .ok()?;
    let shape = budget
        .beside(TOO_LARGE)
        .ends_of(&tables.shape.to_string(), "[…]");
    Some(format!("{TOO_LARGE}\n{shape}"))
}

/// The file's name as the model should write it, and its tables.
async fn load(
    context: &Arc<Context>,
    path: String,
    is_open: fn(&Context, &ResolvedPath) -> bool,
) -> Result<(String, Arc<Tables>), ToolError> {
    let of_thread = context.clone();
    let read = tokio::task::spawn_blocking(move || -> Result<_, ToolError> {
        let file = ResolvedPath::seek(&of_thread, &path)?;
        if !is_open(&of_thread, &file) {
            return Err(ToolError::Denied(
                "The owner's settings do not let this file be read unasked.",
            ));
        }
        Ok((file.name(), file.read(reader::MAX_BYTES)?))
    });
    let (name, bytes) = read.await.map_err(|_| "The tool failed on this input.")??;
    match Tables::load(&name, bytes, &context.config.secrets).await {
        Ok(tables) => Ok((name, tables)),
        Err(why) => Err(format!("{name} cannot be read as a table: {why}.").into()),
    }
}

fn columns(shape: &Shape) -> String {
    let mut tables = shape.tables.iter().map(|table| {
        let mut names = table.columns.iter().map(|column| sql_name(&column.name));
        format!("the table {} with {}", table.title(), names.join(", "))
    });
    tables.join("; ")
}

/// The text of a query's result, taken apart again.
pub struct Report<'a> {
    /// Such as "83 of the 2000 rows of data".
    pub over: &'a str,
    pub remarks: Vec<&'a str>,
    pub columns: Vec<&'a str>,
    pub rows: Vec<Vec<&'a str>>,
}

impl<'a> Report<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        let in_brackets = |line: &'a str| line.strip_prefix('[')?.strip_suffix(']');
        let mut remarks = text.lines().filter_map(in_brackets);
        let (_, over) = remarks.next()?.rsplit_once(", over ")?;
        let lines = text
            .lines()
            .filter(|line| in_brackets(line).is_none() && *line != NO_ROWS);
        let mut rows = lines.map(|line| line.split(" | ").collect());
        Some(Self {
            over,
            remarks: remarks.collect(),
            columns: rows.next()?,
            rows: rows.collect(),
        })
    }
}

/// What was computed and from how many rows, whatever casts doubt on it, and the result.
fn report(name: &str, sql: &str, shape: &Shape, answer: &Answer) -> String {
    let lower = sql.to_lowercase();
    let mentions = |name: &str| lower.contains(&name.to_lowercase());
    let tables = shape.tables.iter();
    let used = tables.filter(|it| mentions(&it.name) || it.alias.as_deref().is_some_and(mentions));
    let used = used.collect_vec();
    let rows_of = |table: &&Table| {
        let name = table.alias.as_ref().unwrap_or(&table.name);
        format!(
            "the {} of {}",
            text::plural(table.rows, "row"),
            text::label(name)
        )
    };
    let all_rows = used.iter().map(rows_of).join(" and ");
    let rows = match answer.matched {
        Some(count) => format!("{count} of {all_rows}"),
        None if used.is_empty() => "no table".to_owned(),
        None => all_rows,
    };
    let mut lines = vec![format!("[{name}: {}, over {rows}]", text::one_line(sql))];

    let takes_all = lower.replace("(*)", "").contains('*');
    let columns = used.iter().flat_map(|table| &table.columns);
    let columns = columns
        .filter(|it| takes_all || mentions(&it.name))
        .collect_vec();
    let remarks = used.iter().flat_map(|table| &table.remarks);
    let doubts = columns.iter().flat_map(|column| &column.doubts);
    let warnings = shape.caveats.iter().chain(remarks).chain(doubts);
    lines.extend(warnings.map(|warning| format!("[{warning}]")));
    // If nothing fits, the query may have misspelt a value.
    let is_empty = answer.count == 0 || answer.matched == Some(0);
    let is_telling = |column: &&&Column| is_empty || column.unit.is_some();
    lines.extend(
        columns
            .iter()
            .filter(is_telling)
            .map(|column| format!("[{column}]")),
    );

    lines.push(answer.columns.join(" | "));
    for row in &answer.rows {
        let mut cells = row
            .iter()
            .map(|it| it.as_deref().map_or("NULL".to_owned(), text::one_line));
        lines.push(cells.join(" | "));
    }
    if answer.count == 0 {
        lines.push(NO_ROWS.to_owned());
    } else if answer.count > answer.rows.len() {
        lines.push(format!(
            "[Only the first {} of {} rows.]",
            answer.rows.len(),
            answer.count
        ));
    }
    lines.join("\n")
}
