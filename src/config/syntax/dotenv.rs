//! The `.env` file of a home.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::LazyLock,
};

use regex::Regex;

use crate::{config::problem::Problem, util::files};

pub const FILE: &str = ".env";

/// The variables that the file sets. A home need not have one.
pub fn read(file: &Path, problems: &mut Vec<Problem>) -> HashMap<String, String> {
    let text = match files::read_optional(file) {
        Ok(text) => text,
        Err(error) => {
            problems.push(Problem::error(file, format!("cannot be read: {error}.")));
            return HashMap::new();
        }
    };
    let parsed = parse(&text);
    for line in parsed.unread_lines {
        problems.push(Problem {
            line: Some(line),
            ..Problem::skip(file, "this line is skipped. Write it as NAME=value.")
        });
    }
    for (line, message) in parsed.doubts {
        problems.push(Problem {
            line: Some(line),
            ..Problem::warning(file, message)
        });
    }
    parsed.values
}

/// The text with a line for each further variable, provided that each is read back as it is.
pub fn extended(text: &str, variables: &BTreeMap<String, String>) -> Result<String, String> {
    let mut text = text.to_owned();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    for (name, value) in variables {
        text.extend([name, "=", &quoted(value), "\n"]);
    }
    let read = parse(&text).values;
    match variables
        .iter()
        .find(|(name, value)| read.get(*name) != Some(value))
    {
        Some((name, _)) => Err(format!(
            "would not keep {name} as it is. Close any quote that is open there."
        )),
        None => Ok(text),
    }
}

/// In a form that dotenvy and Compose read alike.
fn quoted(value: &str) -> String {
    if !value.contains(['\'', '\\', '\n']) {
        return format!("'{value}'");
    }
    let escaped = value
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('$', r"\$")
        .replace('\n', r"\n");
    format!("\"{escaped}\"")
}

#[derive(Default)]
struct Parsed {
    values: HashMap<String, String>,
    /// The numbers of the lines that make no sense.
    unread_lines: Vec<usize>,
    /// The numbers of the lines with a `$` that stands for nothing, and what became of it.
    doubts: Vec<(usize, String)>,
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
    check_dollars(text, &mut parsed);
    parsed
}

/// dotenvy drops a variable that is not set, and so the end of a password with a `$` in it.
fn check_dollars(text: &str, parsed: &mut Parsed) {
    let mut set_above = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let Some((name, value)) = as_it_stands(line.trim()) else {
            continue;
        };
        let is_literal = value.starts_with('\'');
        let is_set = |name: &str| set_above.contains(&name) || std::env::var_os(name).is_some();
        let unset = first_unset(value, is_set).filter(|_| !is_literal);
        set_above.push(name);
        let doubt = match unset {
            Some(Unset::Bare) => {
                parsed.values.insert(name.to_owned(), value.to_owned());
                format!(
                    "{name} has a `$`, and is taken as it stands. Put the value in single quotes, \
                    or Compose will cut it there. For a variable, write ${{NAME}}."
                )
            }
            Some(Unset::Braced(variable)) => format!(
                "{name} uses ${{{variable}}}, which names no variable, and is left out. Write \
                ${{NAME}} of one that is set above, or put the value in single quotes."
            ),
            None => continue,
        };
        parsed.doubts.push((index + 1, doubt));
    }
}

/// A `$` that leads to no variable.
enum Unset<'a> {
    /// It may be part of a secret, so its letters are not told.
    Bare,
    Braced(&'a str),
}

fn first_unset(value: &str, is_set: impl Fn(&str) -> bool) -> Option<Unset<'_>> {
    // As in dotenvy, a bare name ends at an underscore.
    static DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\\.|\$\{(?<braced>[^}]*)\}|\$(?<bare>[\p{L}\p{N}]*)";
        Regex::new(pattern).expect("valid")
    });
    DOLLAR.captures_iter(value).find_map(|found| {
        let unset = |form| Some(found.name(form)?.as_str()).filter(|name| !is_set(name));
        let bare = unset("bare").map(|_| Unset::Bare);
        unset("braced").map(Unset::Braced).or(bare)
    })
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
    if name.contains([' ', '#']) {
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

    #[test]
    fn a_dollar_cuts_no_value_in_silence() {
        let text =
            "A=k$9z\nB=\"k$$\"\nC='k$9z #'\nD=k\\$9z\nE=${A}\nF=k${NOT_SET_AT_ALL}\n#G=$9z\n";
        let parsed = parse(text);
        assert_eq!(
            ["A", "B", "C", "D", "F"].map(|name| parsed.values[name].as_str()),
            ["k$9z", "k$$", "k$9z #", "k$9z", "k"]
        );
        let lines: Vec<_> = parsed.doubts.iter().map(|(line, _)| *line).collect();
        assert_eq!(lines, [1, 2, 6]);
        assert!(!parsed.doubts[0].1.contains("9z"));
    }
}
