//! Lays a server's content out for a model: rows as a table, times in the home's zone, and of a
//! long result the lines that fit the task.

use std::{borrow::Cow, cmp::Reverse, collections::HashMap, sync::LazyLock};

use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};
use regex::{Captures, Regex};

use super::content::{self, Content, Part};
use crate::{
    domain::thing::Row,
    model::TokenBudget,
    util::{text::terms, time},
};

/// With fewer rows than this, a table saves nothing.
const MIN_TABLE_ROWS: usize = 3;
const MAX_TASK_WORDS: usize = 24;

/// Content as lines.
pub struct Layout {
    lines: Vec<Line>,
}

struct Line {
    text: String,
    is_row: bool,
}

impl Layout {
    pub fn of(content: &Content, zone: &TimeZone) -> Self {
        let mut layout = Self { lines: Vec::new() };
        for part in &content.parts {
            match part {
                Part::Text(text) => layout.add(text.clone(), false),
                Part::Rows(rows) => layout.add_table(rows),
            }
        }
        for line in &mut layout.lines {
            if let Cow::Owned(changed) = with_local_times(&line.text, zone) {
                line.text = changed;
            }
        }
        layout
    }

    fn add(&mut self, text: String, is_row: bool) {
        self.lines.push(Line { text, is_row });
    }

    /// A field that all rows share is said once, and one that few have is named where it stands.
    fn add_table(&mut self, rows: &[Row]) {
        if rows.len() < MIN_TABLE_ROWS {
            for row in rows {
                self.add(content::as_pairs(row), true);
            }
            return;
        }
        let mut values = HashMap::<&str, Vec<&str>>::new();
        for (name, value) in rows.iter().flatten() {
            values.entry(name).or_default().push(value);
        }
        let is_shared = |all: &[&str]| all.len() == rows.len() && all.iter().all_equal();
        let (shared, _): (Vec<_>, Vec<_>) = rows[0]
            .iter()
            .partition(|(name, _)| is_shared(&values[name.as_str()]));
        values.retain(|_, all| !is_shared(all));
        let is_column = |name: &&str| {
            values
                .get(name)
                .is_some_and(|all| 2 * all.len() >= rows.len())
        };
        let names = rows.iter().flatten().map(|(name, _)| name.as_str());
        let columns: Vec<&str> = names.filter(is_column).unique().collect();

        if !shared.is_empty() {
            let shared = content::as_pairs(shared);
            self.add(format!("All {} have {shared}", rows.len()), false);
        }
        if !columns.is_empty() {
            self.add(columns.join(" | "), false);
        }
        for row in rows {
            let cell = |column: &&str| match row.iter().find(|(name, _)| name == column) {
                Some((_, value)) => value.replace(" | ", r" \| "),
                None => String::new(),
            };
            let is_rare = |name: &str| values.contains_key(name) && !is_column(&name);
            let rare = content::as_pairs(row.iter().filter(|(name, _)| is_rare(name)));
            let mut cells = columns
                .iter()
                .map(cell)
                .chain((!rare.is_empty()).then_some(rare));
            self.add(cells.join(" | "), true);
        }
    }

    pub fn whole(&self) -> String {
        self.lines.iter().map(|line| &line.text).join("\n")
    }

    /// The whole, unless it is longer than the budget.
    pub fn if_it_fits(&self, budget: TokenBudget) -> Option<String> {
        // No line takes less than a token.
        let whole = (self.lines.len() <= budget.tokens).then(|| self.whole());
        whole.filter(|whole| budget.holds(whole))
    }

    /// The text with the rows that fit the task best, and a line that ends in `pointer` and says
    /// what is left out.
    pub fn within(&self, budget: TokenBudget, task: &str, pointer: &str) -> String {
        let rows = self
            .lines
            .iter()
            .positions(|line| line.is_row)
            .collect_vec();
        if rows.is_empty() {
            return budget.ends_of(&self.whole(), &format!("[… Shortened.{pointer} …]"));
        }
        let notice =
            |left_out: usize| format!("[{left_out} of {} rows are left out.{pointer}]", rows.len());
        // The words around the rows may take half.
        let texts = self.lines.iter().filter(|line| !line.is_row);
        let for_each_text =
            budget.part(2 * texts.filter(|it| it.text.contains('\n')).count().max(1));
        let mut shown: Vec<Option<String>> = vec![None; self.lines.len()];
        let mut left = budget.beside(&notice(rows.len()));
        let text_lines = self.lines.iter().positions(|line| !line.is_row);
        for position in text_lines.chain(self.best_first(&rows, task)) {
            let line = for_each_text.ends_of(&self.lines[position].text, "[…]") + "\n";
            if !left.holds(&line) {
                break;
            }
            left = left.beside(&line);
            shown[position] = Some(line);
        }
        let left_out = rows.iter().filter(|row| shown[**row].is_none()).count();
        shown.into_iter().flatten().join("") + &notice(left_out)
    }

    /// A word counts for more the fewer rows have it. Rows that fit alike keep their order.
    fn best_first(&self, rows: &[usize], task: &str) -> impl Iterator<Item = usize> {
        let lowered = rows
            .iter()
            .map(|row| self.lines[*row].text.to_lowercase())
            .collect_vec();
        let mut scores = vec![0; rows.len()];
        for stem in terms::of_subject(task).iter().take(MAX_TASK_WORDS) {
            // The stem of "library" is "librari".
            let start = stem.strip_suffix('i').unwrap_or(stem);
            let having = lowered
                .iter()
                .positions(|row| row.contains(start))
                .collect_vec();
            for row in &having {
                scores[*row] += (rows.len() / having.len()).ilog2();
            }
        }
        let order = (0..rows.len()).sorted_by_key(move |row| Reverse(scores[*row]));
        order.map(|row| rows[row])
    }
}

/// A moment with another offset than the home's is followed by its time there.
pub fn with_local_times<'a>(text: &'a str, zone: &TimeZone) -> Cow<'a, str> {
    static MOMENT: LazyLock<Regex> = LazyLock::new(|| {
        let clock = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}";
        let rest = r"(?::[0-9]{2}(?:\.[0-9]+)?)?(?:Z|[+-][0-9]{2}:?[0-9]{2})";
        Regex::new(&format!("({clock}){rest}")).expect("the pattern is valid")
    });
    MOMENT.replace_all(text, |found: &Captures| {
        let written = &found[0];
        let here = written
            .parse()
            .map(|moment: Timestamp| time::local(moment, zone));
        match here {
            Ok(here) if !here.ends_with(&found[1].replace('T', " ")) => {
                format!("{written} (here {here})")
            }
            _ => written.to_owned(),
        }
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn layout(value: Value) -> Layout {
        let mut content = Content::default();
        content.add_json(value);
        Layout::of(&content, &time::zone("Asia/Tokyo").unwrap())
    }

    #[test]
    fn rows_say_once_what_they_share_and_lose_nothing_that_differs() {
        let row =
            |id: u8, note: &str| json!({"id": id, "bed": {"row": 2}, "tags": [], "note": note});
        let seeds = json!({"total": 3, "seeds": [row(1, ""), row(2, "dry\nsoil"), row(3, "")]});
        let expected = "total: 3\nseeds:\nAll 3 have bed.row: 2\nid\n1\n2 | note: dry soil\n3";
        assert_eq!(layout(seeds).whole(), expected);
    }

    #[test]
    fn a_list_in_yaml_inside_json_becomes_rows() {
        let yaml = "Beds:\n- name: Peas\n  sown: '2030-04-01T23:30:00Z'\nWater them.";
        let expected = "Beds:\nname: Peas, sown: 2030-04-01T23:30:00Z (here Tue 2030-04-02 08:30)\n\
            Water them.";
        assert_eq!(layout(json!({"result": yaml})).whole(), expected);
    }

    #[test]
    fn a_long_table_keeps_the_rows_that_fit_the_task() {
        let mut rows: Vec<_> = (0..500)
            .map(|n| json!({"id": n, "sort": format!("pea {n}")}))
            .collect();
        rows[400]["sort"] = "red cherry".into();
        let budget = TokenBudget::guessed(60);
        let shown = layout(rows.into()).within(budget, "Any cherries or peas?", "");
        assert!(
            shown.contains("400 | red cherry") && budget.holds(&shown),
            "{shown}"
        );
        let left_out = 500 - (shown.lines().count() - 2);
        assert!(shown.ends_with(&format!("[{left_out} of 500 rows are left out.]")));
    }
}
