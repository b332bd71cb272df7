//! A question about a table. The model fills in a small form, and code writes the query and the
//! answer.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{
    calling,
    filters::{self, Filter},
};
use crate::{
    agent::{
        decide::{
            attempt::Attempt,
            decision::{self, Decision},
            guided::{Next, Progress},
        },
        error::RunError,
    },
    documents::reader::table::{Column, Kind, Table, is_table, sql_name},
    domain::{
        message::{Prompt, ToolCall},
        step::{self, CallResult},
        tool_names,
    },
    tools::table,
    util::text::{self, terms},
};

const MAX_FORM_TOKENS: usize = 96;
const MAX_SHOWN_ROWS: usize = 20;
const MAX_OFFERED_COLUMNS: usize = 40;
const NOTHING: &str = "nothing";
const MONTH: &str = "month";
const FILLING: &str = "Fill in the form for a question about a table. what: total, count, average, \
    largest, smallest, rows, or other if it needs no figure or row. only: the word that says which \
    rows count, or \"\".";
const COLUMNS: &str = "Columns: day, boat, species (cod, hake), kilos";
/// A question, and its form: what, only, and by.
const FORMS: [(&str, &str, &str, &str); 6] = [
    ("How much hake was landed in May?", "total", "hake", NOTHING),
    (
        "How often did the Osprey go out?",
        "count",
        "Osprey",
        NOTHING,
    ),
    ("What is this file for?", "other", "", NOTHING),
    ("Which was the best catch?", "largest", "", NOTHING),
    ("Wie viel Kabeljau pro Boot?", "total", "cod", "boat"),
    (
        "Show me what was typical for each species.",
        "average",
        "",
        "species",
    ),
];

/// None if no table is at hand, or the words want nothing computed from it.
pub(super) async fn next(
    attempt: &Attempt<'_>,
    progress: Progress<'_>,
    words: &str,
) -> Result<Option<Next>, RunError> {
    let Some((path, table)) = at_hand(attempt, words).await? else {
        return Ok(None);
    };
    let form = decision::decide(&attempt.connection, &prompt(&table, words)).await?;
    let today = attempt.surroundings.now().date();
    let filters = match filters::of(
        &table,
        words,
        form["only"].as_str().unwrap_or_default(),
        today,
    ) {
        Ok(filters) => filters,
        Err(why) if form["what"] != "other" => return Ok(Some(Next::Said(why))),
        Err(_) => return Ok(None),
    };
    let Some(sql) = query(&table, &form, &filters) else {
        return Ok(None);
    };
    if let Some((_, result)) = step::finished_calls(progress.steps).next() {
        return Ok(Some(Next::Said(in_words(result, &filters))));
    }
    let mut arguments = json!({"path": path, "sql": sql});
    if let Some(chart) = chart(words).filter(|_| form["by"] != NOTHING) {
        arguments["chart"] = chart.into();
    }
    Ok(Some(calling(
        attempt,
        ToolCall::new(tool_names::QUERY_TABLE, arguments),
    )))
}

/// A table that came with the task, or the last that was sent if the words name something in it.
async fn at_hand(attempt: &Attempt<'_>, words: &str) -> Result<Option<(String, Table)>, RunError> {
    let surroundings = attempt.surroundings;
    if attempt.toolset.tool(tool_names::QUERY_TABLE).is_none() {
        return Ok(None);
    }
    let steps = attempt.journal.own_steps();
    let attached = attempt
        .request
        .files
        .iter()
        .map(|path| path.display().to_string());
    let named = step::read_sources(&steps).map(|source| source.name.clone());
    let given = attached.chain(named).find(|name| is_table(name));
    let is_given = given.is_some();
    let path = match given {
        Some(path) => Some(path),
        None => surroundings.newest_table().await?,
    };
    let Some(path) = path else {
        return Ok(None);
    };
    let Some(shape) = surroundings.table_shape(&path).await else {
        return Ok(None);
    };
    let is_named =
        |table: &Table| filters::names(words, table.alias.as_ref().unwrap_or(&table.name));
    let position = shape.tables.iter().position(is_named).unwrap_or(0);
    let table = shape.tables[position].clone();
    let names_any = |column: &Column| {
        column
            .values
            .iter()
            .chain([&column.name])
            .any(|it| filters::names(words, it))
    };
    let is_meant = is_given || table.columns.iter().any(names_any);
    Ok(is_meant.then_some((path, table)))
}

fn prompt(table: &Table, words: &str) -> Prompt {
    let columns = || table.columns.iter().take(MAX_OFFERED_COLUMNS);
    let line = |column: &Column| match &column.values[..] {
        [] => text::label(&column.name),
        values => format!(
            "{} ({})",
            text::label(&column.name),
            values.iter().map(|it| text::label(it)).join(", ")
        ),
    };
    let names = |kind| {
        columns()
            .filter(move |it| it.kind == kind)
            .map(|it| it.name.as_str())
    };
    let has_dates = filters::date_column(table).is_some();
    let groups: Vec<_> = [NOTHING]
        .into_iter()
        .chain(names(Kind::Text))
        .chain(has_dates.then_some(MONTH))
        .collect();
    let numbers: Vec<_> = names(Kind::Number).chain([NOTHING]).collect();
    let what = [
        "total", "count", "average", "largest", "smallest", "rows", "other",
    ];
    let fields = json!({"what": {"enum": what}, "of": {"enum": numbers}, "only": {"type": "string"}, "by": {"enum": groups}});
    let example = |(question, what, only, by)| {
        let of = if ["count", "other"].contains(&what) {
            NOTHING
        } else {
            "kilos"
        };
        (
            format!("{COLUMNS}\n{question}"),
            json!({"what": what, "of": of, "only": only, "by": by}),
        )
    };
    let text = format!("Columns: {}\n{words}", columns().map(line).join(", "));
    let decision = Decision::new("Querying a table", FILLING, FORMS.map(example));
    decision.prompt(&text, decision::form(&fields), MAX_FORM_TOKENS)
}

fn query(table: &Table, form: &Value, filters: &[Filter]) -> Option<String> {
    let named = |field: &str| {
        table
            .columns
            .iter()
            .find(|column| form[field] == *column.name)
    };
    let numbers = table
        .columns
        .iter()
        .filter(|column| column.kind == Kind::Number);
    let of = named("of").or(numbers.exactly_one().ok());
    let conditions = filters.iter().map(|filter| &filter.sql).join(" AND ");
    let source = match conditions.as_str() {
        "" => format!("FROM {}", sql_name(&table.name)),
        conditions => format!("FROM {} WHERE {conditions}", sql_name(&table.name)),
    };
    let group = match named("by") {
        // A group of one says nothing.
        Some(column) => Some(sql_name(&column.name)).filter(|name| {
            filters
                .iter()
                .all(|it| !it.sql.starts_with(&format!("{name} = ")))
        }),
        None => filters::date_column(table)
            .filter(|_| form["by"] == MONTH)
            .map(|it| format!("substr({}, 1, 7) AS month", sql_name(&it.name))),
    };

    let what = form["what"].as_str()?;
    let function = match what {
        "total" => "sum",
        "average" => "avg",
        "count" => "count",
        "largest" | "smallest" if group.is_some() => "sum",
        "largest" | "smallest" => {
            return Some(format!(
                "SELECT * {source} {}",
                extreme(of?, &sql_name(&of?.name), what)
            ));
        }
        "rows" => return Some(format!("SELECT * {source}")),
        _ => return None,
    };
    let figure = if function == "count" {
        "count(*) AS \"Count\"".to_owned()
    } else {
        let column = &of?.name;
        let result = if function == "sum" {
            "Total"
        } else {
            "Average"
        };
        let title = sql_name(&format!("{result} of {column}"));
        format!("{function}({}) AS {title}", sql_name(column))
    };
    Some(match group {
        None => format!("SELECT {figure} {source}"),
        Some(group) if what.ends_with("est") => format!(
            "SELECT {group}, {figure} {source} GROUP BY 1 {}",
            extreme(of?, &format!("sum({})", sql_name(&of?.name)), what)
        ),
        Some(group) => format!("SELECT {group}, {figure} {source} GROUP BY 1 ORDER BY 1"),
    })
}

/// Where all amounts are negative, as in a list of payments, the largest is the furthest from zero.
fn extreme(column: &Column, figure: &str, what: &str) -> String {
    let are_negative = column
        .range
        .as_ref()
        .is_some_and(|(_, greatest)| greatest.starts_with('-'));
    let order = if (what == "largest") == are_negative {
        "ASC"
    } else {
        "DESC"
    };
    format!("ORDER BY {figure} {order} NULLS LAST LIMIT 1")
}

fn chart(words: &str) -> Option<&'static str> {
    let stems = terms::of_text(words);
    let has = |word: &str| stems.iter().any(|stem| stem == word);
    let is_wanted = ["chart", "plot", "graph", "diagram"].into_iter().any(has);
    is_wanted.then(|| {
        ["pie", "line"]
            .into_iter()
            .find(|it| has(it))
            .unwrap_or("bar")
    })
}

/// The figures, then which rows they are of, then whatever casts doubt on them.
fn in_words(result: &CallResult, filters: &[Filter]) -> String {
    let Some(report) = table::Report::read(&result.text).filter(|_| !result.outcome.is_failure())
    else {
        return format!(
            "I could not work that out. {}",
            result.text.trim_start_matches("Error: ")
        );
    };
    let mut lines: Vec<_> = report
        .rows
        .iter()
        .take(MAX_SHOWN_ROWS)
        .map(|row| {
            let cells = report
                .columns
                .iter()
                .zip(row)
                .filter(|(_, cell)| **cell != "NULL");
            cells
                .map(|(name, cell)| format!("{}: {}", text::label(name), text::label(cell)))
                .join(", ")
        })
        .filter(|line| !line.is_empty())
        .collect();
    if lines.is_empty() {
        lines.push("No rows fit.".to_owned());
    } else if report.rows.len() > MAX_SHOWN_ROWS {
        lines.push(format!("These are only the first {MAX_SHOWN_ROWS}."));
    }
    let conditions = filters.iter().map(|filter| &filter.words).join(" and ");
    let gap = if conditions.is_empty() {
        ""
    } else {
        ", where "
    };
    lines.push(format!("That is from {}{gap}{conditions}.", report.over));
    lines.extend(report.remarks.iter().map(|it| (*it).to_owned()));
    lines.join("\n")
}
