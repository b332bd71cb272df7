//! Tables and trees for a fixed-width font.

use std::{collections::HashSet, hash::Hash};

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

const COLUMN_GAP: usize = 2;
/// A wider cell juts out of its column, and does not widen every other row.
const MAX_COLUMN_WIDTH: usize = 60;
/// A table with very many cells gets narrower columns, so as to stay within this many spaces.
const MAX_PADDING: usize = 500_000;

/// Rows as lines, with their columns aligned.
pub fn columns<R: AsRef<[String]>>(rows: &[R]) -> String {
    let cells: usize = rows.iter().map(|row| row.as_ref().len()).sum();
    let max_width = MAX_COLUMN_WIDTH.min(MAX_PADDING / cells.max(1));
    let mut widths: Vec<usize> = Vec::new();
    for row in rows {
        for (column, cell) in row.as_ref().iter().enumerate() {
            if column == widths.len() {
                widths.push(0);
            }
            let width = cell.width();
            if width <= max_width {
                widths[column] = widths[column].max(width);
            }
        }
    }
    rows.iter()
        .map(|row| padded_line(row.as_ref(), &widths))
        .join("\n")
}

fn padded_line(cells: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().zip(widths) {
        let padding = width.saturating_sub(cell.width()) + COLUMN_GAP;
        line.push_str(cell);
        line.push_str(&" ".repeat(padding));
    }
    line.trim_end().to_owned()
}

/// An item of a tree that has yet to be listed.
struct Node<'a, T> {
    item: &'a T,
    /// What is drawn before the item.
    branch: String,
    /// What is drawn before the branches of its children.
    indent: String,
}

/// Items in depth-first order, each with the branch to draw before it. `link` gives an item's id
/// and its parent's.
pub fn tree<T, Id: Eq + Hash>(
    items: &[T],
    link: impl Fn(&T) -> (Id, Option<Id>),
) -> Vec<(String, &T)> {
    let ids: HashSet<Id> = items.iter().map(|item| link(item).0).collect();
    let parent_of = |item: &&T| link(item).1.filter(|parent| ids.contains(parent));
    let mut by_parent = items.iter().into_group_map_by(parent_of);

    // Siblings go on the stack last first, so that they come off in order.
    let mut stack = Vec::new();
    for item in by_parent
        .remove(&None)
        .unwrap_or_default()
        .into_iter()
        .rev()
    {
        stack.push(Node {
            item,
            branch: String::new(),
            indent: String::new(),
        });
    }

    let mut rows = Vec::new();
    while let Some(node) = stack.pop() {
        let children = by_parent.remove(&Some(link(node.item).0));
        for (from_end, child) in children.into_iter().flatten().rev().enumerate() {
            let is_last = from_end == 0;
            let fork = if is_last { "└ " } else { "├ " };
            let stem = if is_last { "  " } else { "│ " };
            stack.push(Node {
                item: child,
                branch: format!("{}{fork}", node.indent),
                indent: format!("{}{stem}", node.indent),
            });
        }
        rows.push((node.branch, node.item));
    }
    rows
}
