//! How each HTML element is written.

use dom_query::NodeRef;
use url::Url;

use crate::documents::reader::markdown::{Gap, Markdown};

/// A longer link is tracking data or an embedded file, and only its words are kept.
const MAX_LINK_BYTES: usize = 500;
/// Cells may span this many of a table's first columns. Without a bound, a few bytes could stand
/// for any number of cells.
const MAX_SPANNED_COLUMNS: usize = 32;

/// Writes the elements of one page.
pub struct Writer {
    /// Where relative links start.
    pub base: Option<Url>,
}

impl Writer {
    pub fn write(&self, out: &mut Markdown, node: &NodeRef) {
        if node.is_text() {
            // A soft hyphen only shows at the end of a line.
            out.words(&node.text().replace('\u{ad}', ""));
            return;
        }
        let children = |out: &mut Markdown| self.write_children(out, node);
        let name = node.node_name().unwrap_or_default();
        match &*name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                out.heading(name[1..].parse().unwrap_or(1), children);
            }
            "p" | "dl" | "main" | "article" | "section" | "header" | "footer" | "aside"
            | "figure" | "hr" => out.block(Gap::Paragraph, "", children),
            "div" | "br" | "dt" | "dd" | "tr" | "td" | "th" | "caption" | "figcaption" | "nav"
            | "address" | "details" | "summary" | "form" | "fieldset" | "legend" | "center" => {
                out.block(Gap::Line, "", children);
            }
            "button" | "label" | "option" | "img" | "input" | "textarea" => {
                out.block(Gap::Space, "", children);
            }
            "blockquote" => out.block(Gap::Paragraph, "> ", children),
            "ul" => out.block(Gap::Line, "", children),
            "ol" => self.write_numbered_list(out, node),
            "li" => out.list_item("-", children),
            "table" if holds_data(node) => self.write_table(out, node),
            "pre" => out.code(&preformatted(node)),
            "code" => out.wrap("`", "`", children),
            "del" | "s" | "strike" => out.wrap("~~", "~~", children),
            "sup" => out.wrap("^", "", children),
            "a" => match self.target(node) {
                Some(target) => out.link(&target, children),
                None => children(out),
            },
            _ => children(out),
        }
    }

    fn write_children(&self, out: &mut Markdown, node: &NodeRef) {
        for child in node.children_it(false) {
            self.write(out, &child);
        }
    }

    fn write_numbered_list(&self, out: &mut Markdown, list: &NodeRef) {
        let mut next = number(list, "start").unwrap_or(1);
        for child in list.children_it(false) {
            if child.has_name("li") {
                let position = number(&child, "value").unwrap_or(next);
                let marker = format!("{position}.");
                out.list_item(&marker, |out| self.write_children(out, &child));
                next = position.saturating_add(1);
            } else {
                self.write(out, &child);
            }
        }
    }

    fn write_table(&self, out: &mut Markdown, table: &NodeRef) {
        out.gap(Gap::Paragraph);
        // The parser puts every row in a head, body or foot, and no cell spans beyond those.
        for part in table.element_children() {
            if part.has_name("caption") {
                self.write(out, &part);
                continue;
            }
            let mut covered = [0; MAX_SPANNED_COLUMNS];
            for row in part.element_children() {
                out.row(&self.cells(&row, &mut covered));
            }
        }
        out.gap(Gap::Paragraph);
    }

    /// Each cell in its own column. `covered` counts, for each column, the rows from this one on
    /// that a cell above reaches into.
    fn cells(&self, row: &NodeRef, covered: &mut [usize]) -> Vec<String> {
        let mut cells = Vec::new();
        for cell in row.element_children() {
            while covered.get(cells.len()).is_some_and(|rows| *rows > 0) {
                cells.push(String::new());
            }
            let columns = number(&cell, "colspan").unwrap_or(1).max(1);
            for rows in covered.iter_mut().skip(cells.len()).take(columns) {
                *rows = number(&cell, "rowspan").unwrap_or(1).max(1);
            }
            cells.push(Markdown::one_line(|out| self.write_children(out, &cell)));
        }
        for rows in covered {
            *rows = rows.saturating_sub(1);
        }
        cells
    }

    /// Where a link leads, if that is another page.
    fn target(&self, link: &NodeRef) -> Option<String> {
        let written = link.attr("href")?;
        let written = written.trim();
        if written.is_empty() || written.starts_with('#') || written.starts_with("javascript:") {
            return None;
        }
        // Joining would escape the query, which may hold a secret.
        let (path, query) = written.split_at(written.find(['?', '#']).unwrap_or(written.len()));
        let target = match &self.base {
            Some(base) if !path.contains(':') => {
                let mut page = base.join(path).ok()?;
                page.set_query(None);
                format!("{page}{query}")
            }
            _ => written.to_owned(),
        };
        (target.len() <= MAX_LINK_BYTES).then_some(target)
    }
}

/// Old pages and mails are laid out with tables.
fn holds_data(table: &NodeRef) -> bool {
    let is_layout = |node: NodeRef| {
        ["table", "h1", "h2", "pre"]
            .iter()
            .any(|name| node.has_name(name))
    };
    !table.descendants_it().any(is_layout)
}

fn preformatted(element: &NodeRef) -> String {
    let mut text = String::new();
    for node in element.descendants_it() {
        if node.is_text() {
            text.push_str(&node.text());
        } else if node.has_name("br") {
            text.push('\n');
        }
    }
    text
}

fn number(element: &NodeRef, attribute: &str) -> Option<usize> {
    element.attr(attribute)?.trim().parse().ok()
}
