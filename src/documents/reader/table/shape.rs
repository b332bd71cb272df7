//! What is known of a table without its rows: enough to write a query, or to fill in a form.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::util::text;

const MAX_SHOWN_CHARACTERS: usize = 40;

/// The tables of one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {
    /// Never empty. The first is called `data`.
    pub tables: Vec<Table>,
    /// Sentences on what the file holds that the tables do not.
    pub caveats: Vec<String>,
}

/// A CSV file, or one sheet of a workbook.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    /// As SQL knows it.
    pub name: String,
    /// The first sheet's own name, which SQL knows too.
    pub alias: Option<String>,
    pub rows: usize,
    pub columns: Vec<Column>,
    pub first_rows: Vec<Vec<String>>,
    /// Sentences on the rows that are left out, or that may not belong.
    pub remarks: Vec<String>,
}

/// One column of a table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// Such as a currency.
    pub unit: Option<String>,
    /// All values of a text column, the most common first, if it has few. Otherwise empty.
    pub values: Vec<String>,
    /// The least and the greatest of its numbers or dates.
    pub range: Option<(String, String)>,
    /// Sentences on what could be read in two ways, or could not be read.
    pub doubts: Vec<String>,
}

/// What a column holds. Dates are ISO text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Number,
    Date,
    DateAndTime,
    Text,
}

/// The name of a table or column, as it must stand in a query.
pub fn sql_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Table {
    /// Its name and size, such as `data (2000 rows)`.
    pub fn title(&self) -> String {
        let rows = text::plural(self.rows, "row");
        match &self.alias {
            Some(alias) => format!("data (sheet {}, {rows})", sql_name(alias)),
            None if self.name == "data" => format!("data ({rows})"),
            None => format!("{} ({rows})", sql_name(&self.name)),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let caveats = self.caveats.iter().map(|caveat| format!("[{caveat}]"));
        f.write_str(
            &caveats
                .chain(self.tables.iter().map(Table::to_string))
                .join("\n"),
        )
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Table {}:", self.title())?;
        for column in &self.columns {
            writeln!(f, "- {column}")?;
        }
        let doubts = self.columns.iter().flat_map(|column| &column.doubts);
        for remark in self.remarks.iter().chain(doubts) {
            writeln!(f, "[{remark}]")?;
        }
        write!(f, "First rows:")?;
        for row in &self.first_rows {
            write!(f, "\n{}", row.iter().map(|cell| shown(cell)).join(" | "))?;
        }
        Ok(())
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Number => "number",
            Kind::Date => "date",
            Kind::DateAndTime => "date and time",
            Kind::Text => "text",
        };
        write!(f, "{}: {kind}", sql_name(&self.name))?;
        match self.unit.as_deref() {
            Some("%") => write!(f, " (1 is 100%)")?,
            Some(unit) => write!(f, " in {unit}")?,
            None => {}
        }
        if let Some((least, greatest)) = &self.range {
            write!(f, ", {least} to {greatest}")?;
        }
        if !self.values.is_empty() {
            let values = self
                .values
                .iter()
                .map(|value| format!("'{}'", shown(value)));
            write!(f, ", one of {}", values.format(", "))?;
        }
        Ok(())
    }
}

fn shown(value: &str) -> String {
    text::clip(&text::one_line(value), MAX_SHOWN_CHARACTERS)
}
