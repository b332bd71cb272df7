//! The `.env` file of a home.

use std::{collections::HashMap, path::Path};

use super::problem::Problem;
use crate::util::files;

pub const FILE: &str = ".env";

/// The variables that the file sets. A home need not have one.
pub fn read(home: &Path, problems: &mut Vec<Problem>) -> HashMap<String, String> {
    let file = home.join(FILE);
    let text = match files::read_optional(&file) {
        Ok(text) => text,
        Err(error) => {
            problems.push(Problem::error(&file, format!("cannot be read: {error}.")));
            return HashMap::new();
        }
    };
    let parsed = parse(&text);
    for line in parsed.unread_lines {
        problems.push(Problem {
            line: Some(line),
            ..Problem::skip(&file, "this line is skipped. Write it as NAME=value.")
        });
    }
    parsed.values
}

#[derive(Default)]
struct Parsed {
    values: HashMap<String, String>,
    /// The numbers of the lines that make no sense.
    unread_lines: Vec<usize>,
}

fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut has_refused_lines = false;
    for item in dotenvy::from_read_iter(text.as_bytes()) {
        match item {
            Ok((name, value)) => {
                parsed.values.insert(name, value);
            }
            Err(_) => has_refused_lines = true,
        }
    }
    if has_refused_lines {
        add_line_by_line(text, &mut parsed);
    }
    parsed
}

/// dotenvy refuses bare spaces, apostrophes and backslashes, which Compose and people take as they
/// stand.
fn add_line_by_line(text: &str, parsed: &mut Parsed) {
    for (index, line) in text.lines().enumerate() {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        if let Some(Ok((name, value))) = dotenvy::from_read_iter(line.as_bytes()).next() {
            parsed.values.entry(name).or_insert(value);
        } else if let Some((name, value)) = as_it_stands(line) {
            parsed.values.insert(name.to_owned(), value.to_owned());
        } else {
            parsed.unread_lines.push(index + 1);
        }
    }
}

/// The name and the value of a line, without a comment or double quotes.
fn as_it_stands(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.trim_start_matches("export ").split_once('=')?;
    let name = name.trim();
    if name.contains(' ') {
        return None;
    }
    let value = rest.split_once(" #").map_or(rest, |(value, _)| value);
    Some((name, value.trim().trim_matches('"')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_messy_dotenv_costs_only_its_nonsense() {
        let text = "A=two words\nB=it's\n# note\nC = \"quoted\" # why\nnonsense\nD=C:\\Users\\me\n";
        let parsed = parse(text);
        assert_eq!(
            ["A", "B", "C", "D"].map(|name| parsed.values[name].as_str()),
            ["two words", "it's", "quoted", "C:\\Users\\me"]
        );
        assert_eq!(parsed.unread_lines, [5]);
    }
}
