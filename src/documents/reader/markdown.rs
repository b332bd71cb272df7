//! Writes Markdown for a model to read. Nothing is escaped or padded: that would cost tokens, hide
//! secrets from masking, and make a table as large as its longest cell times its rows.

use crate::util::text;

/// Deeper lists are indented no further.
const MAX_INDENT: usize = 6;

/// What stands between two words. Where several meet, the widest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

/// Text that is being written. Gaps and marks wait for a word, so empty elements leave no trace.
#[derive(Default)]
pub struct Markdown {
    text: String,
    gap: Gap,
    /// Marks that go before the next word.
    opening: String,
    list_depth: usize,
}

impl Markdown {
    pub fn finish(self) -> String {
        self.text
    }

    /// What `write` writes, on one line.
    pub fn one_line(write: impl FnOnce(&mut Self)) -> String {
        let mut inner = Self::default();
        write(&mut inner);
        text::one_line(&inner.text)
    }

    pub fn gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    /// Text in which any run of white space is one space.
    pub fn words(&mut self, text: &str) {
        for (position, word) in text.split(char::is_whitespace).enumerate() {
            if position > 0 {
                self.gap(Gap::Space);
            }
            self.verbatim(word);
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        self.text.push_str(match self.gap {
            _ if self.text.is_empty() => "",
            Gap::None => "",
            Gap::Space => " ",
            Gap::Line => "\n",
            Gap::Paragraph => "\n\n",
        });
        self.gap = Gap::None;
        self.text.push_str(&self.opening);
        self.opening.clear();
        self.text.push_str(text);
    }

    /// Puts marks around what `write` writes, if it writes anything.
    pub fn wrap(&mut self, open: &str, close: &str, write: impl FnOnce(&mut Self)) {
        let length_before = self.text.len();
        let opening_before = self.opening.len();
        self.opening.push_str(open);
        write(self);
        if self.text.len() == length_before {
            self.opening.truncate(opening_before);
        } else {
            self.text.push_str(close);
        }
    }

    /// Sets what `write` writes apart from its neighbours, with a mark before it.
    pub fn block(&mut self, gap: Gap, mark: &str, write: impl FnOnce(&mut Self)) {
        self.gap(gap);
        self.wrap(mark, "", write);
        self.gap(gap);
    }

    pub fn heading(&mut self, level: usize, write: impl FnOnce(&mut Self)) {
        let mark = format!("{} ", "#".repeat(level.clamp(1, 6)));
        self.block(Gap::Paragraph, &mark, write);
    }

    pub fn link(&mut self, target: &str, write: impl FnOnce(&mut Self)) {
        self.wrap("[", &format!("]({target})"), write);
    }

    pub fn list_item(&mut self, marker: &str, write: impl FnOnce(&mut Self)) {
        let indent = "  ".repeat(self.list_depth.min(MAX_INDENT));
        self.list_depth += 1;
        self.block(Gap::Line, &format!("{indent}{marker} "), write);
        self.list_depth -= 1;
    }

    pub fn code(&mut self, code: &str) {
        let code = code.trim_start_matches('\n').trim_end();
        self.gap(Gap::Paragraph);
        self.wrap("```\n", "\n```", |out| out.verbatim(code));
        self.gap(Gap::Paragraph);
    }

    /// A table's row, without the empty cells at its end.
    pub fn row(&mut self, cells: &[String]) {
        let Some(last) = cells.iter().rposition(|cell| !cell.is_empty()) else {
            return;
        };
        let row = format!("| {} |", cells[..=last].join(" | "));
        self.block(Gap::Line, "", |out| out.verbatim(&row));
    }
}
