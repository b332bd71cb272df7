//! What calamine does not give of a sheet, or only by parsing all of it again.

use std::collections::HashMap;

use calamine::Dimensions;
use regex::Regex;

use super::super::package::{self, Node, Package, Tag};

const WORKBOOK: &str = "xl/workbook.xml";

/// What a sheet has besides its values.
#[derive(Default)]
pub struct Extras {
    pub merged: Vec<Dimensions>,
    /// Its comments, by row and column.
    pub notes: HashMap<(usize, usize), String>,
    pub has_links: bool,
    /// Some formula seems to have been saved without its result.
    pub may_lack_results: bool,
}

impl Extras {
    pub fn merged(merged: Vec<Dimensions>) -> Self {
        Self {
            merged,
            ..Self::default()
        }
    }

    fn add_comment(&mut self, row: u32, column: u32, words: &str) {
        let place = (row as usize, column as usize);
        self.notes.insert(place, format!("Comment: {words}"));
    }
}

pub fn of_xlsx(package: &mut Package, sheet: &str) -> Option<Extras> {
    let workbook = package.part(WORKBOOK);
    let is_listed = |tag: &Tag| tag.get("name").as_deref() == Some(sheet);
    let id = package::tags(&workbook, "sheet").find(is_listed)?.get("id");
    let part = package.linked(WORKBOOK, |link| link.get("Id") == id)?;
    let xml = package.part(&part);

    let (_, after_cells) = xml.rsplit_once("sheetData")?;
    let area = |tag: Tag| {
        let corners = tag.get("ref")?;
        let (start, end) = corners.split_once(':')?;
        Some(Dimensions::new(position(start)?, position(end)?))
    };
    let merges = after_cells
        .find("mergeCells")
        .map_or("", |at| &after_cells[at..]);
    let mut extras = Extras::merged(
        package::tags(merges, "mergeCell")
            .filter_map(area)
            .collect(),
    );
    extras.has_links = after_cells.contains("hyperlink");
    // A formula that gives an empty text has no value either, but its cell has a type.
    let bare =
        Regex::new(r#"<c(?: [rs]="\w+"| t="n")*>\s*<f[^<]*(?:</f>)?\s*(?:</c>|<v ?/>|<v></v>)"#);
    extras.may_lack_results = xml.contains("</f>") && bare.expect("valid").is_match(&xml);

    let is_comments = |link: &Tag| link.get("Type").is_some_and(|it| it.ends_with("/comments"));
    let comments = package.linked(&part, is_comments).unwrap_or_default();
    let comments = package.part(&comments);
    let mut nodes = package::nodes(&comments);
    while let Some(node) = nodes.next() {
        if let Node::Open(tag) = node
            && tag.name() == "comment"
            && let Some((row, column)) = tag.get("ref").and_then(|it| position(&it))
        {
            let words = package::words(&mut nodes);
            extras.add_comment(row, column, &words);
        }
    }
    Some(extras)
}

/// The row and column of an address such as B7.
fn position(address: &str) -> Option<(u32, u32)> {
    let (letters, digits) = address.split_at(address.find(|c: char| c.is_ascii_digit())?);
    let add = |sum: u32, letter: char| sum.checked_mul(26)?.checked_add(letter.to_digit(36)? - 9);
    let column = letters.chars().try_fold(0, add)?;
    Some((
        digits.parse::<u32>().ok()?.checked_sub(1)?,
        column.checked_sub(1)?,
    ))
}

pub fn of_ods(package: &mut Package, sheet: &str) -> Extras {
    let xml = package.part("content.xml");
    let is_start = |node: &Node| match node {
        Node::Open(tag) => tag.name() == "table" && tag.get("name").as_deref() == Some(sheet),
        _ => false,
    };
    let count = |tag: &Tag, name| {
        let given = tag.get(name).and_then(|count| count.parse::<u32>().ok());
        given.unwrap_or(1).max(1)
    };
    let mut extras = Extras::default();
    let (mut row, mut column) = (0, 0);
    let (mut next_row, mut next_column) = (0_u32, 0_u32);
    let mut nodes = package::nodes(&xml).skip_while(|node| !is_start(node));
    while let Some(node) = nodes.next() {
        let tag = match node {
            Node::Open(tag) => tag,
            Node::Close(name) if name == "table" => break,
            _ => continue,
        };
        match tag.name() {
            "table-row" => {
                row = next_row;
                next_row = row.saturating_add(count(&tag, "number-rows-repeated"));
                next_column = 0;
            }
            "table-cell" | "covered-table-cell" => {
                column = next_column;
                next_column = column.saturating_add(count(&tag, "number-columns-repeated"));
                let bottom = row.saturating_add(count(&tag, "number-rows-spanned") - 1);
                let right = column.saturating_add(count(&tag, "number-columns-spanned") - 1);
                if (bottom, right) != (row, column) {
                    extras
                        .merged
                        .push(Dimensions::new((row, column), (bottom, right)));
                }
            }
            "annotation" => {
                let words = package::words(&mut nodes);
                extras.add_comment(row, column, &words);
            }
            _ => {}
        }
    }
    extras
}
