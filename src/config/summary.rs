//! Sums up the warnings that many files share, so that a collection does not bury the others.

use std::collections::HashMap;

use itertools::Itertools;

use super::problem::Problem;
use crate::util::text;

/// Fewer are easier to mend with a line each.
const MIN_FILES: usize = 4;
const MAX_SUBJECTS_CHARACTERS: usize = 300;

/// The problems in order, with the first of each common kind standing for the rest.
pub fn summed_up(problems: &[Problem]) -> Vec<Problem> {
    let mut by_kind: HashMap<_, Vec<&Problem>> = problems.iter().into_group_map_by(|it| kind(it));
    by_kind.retain(|_, alike| files_of(alike).len() >= MIN_FILES);

    let mut summed = Vec::new();
    for problem in problems {
        match by_kind.get(&kind(problem)) {
            Some(alike) if !problem.is_error => {
                if alike[0] == problem {
                    summed.push(standing_for(alike));
                }
            }
            _ => summed.push(problem.clone()),
        }
    }
    summed
}

/// The key, and the first sentence without what it quotes.
fn kind(problem: &Problem) -> (bool, bool, &str, String) {
    let unquoted: String = problem.message.split('`').step_by(2).collect();
    let sentence = unquoted.split(". ").next().unwrap_or_default().to_owned();
    (problem.is_error, problem.skips, &problem.key, sentence)
}

fn files_of(problems: &[&Problem]) -> Vec<String> {
    let files = problems.iter().map(|it| it.file.display().to_string());
    files.unique().collect()
}

/// Files that are left out are all named. Otherwise it is enough to know what the others wrote.
fn standing_for(alike: &[&Problem]) -> Problem {
    let first = alike[0];
    let other_files = &files_of(alike)[1..];
    let count = text::plural(other_files.len(), "more file");
    let subjects = alike.iter().filter_map(|it| subject(it)).unique();
    let other_subjects = subjects.skip(1).map(|it| format!("`{it}`")).join(", ");
    let details = if first.skips {
        format!(": {}", other_files.join(", "))
    } else if other_subjects.is_empty() {
        String::new()
    } else {
        let other_subjects = text::clip(&other_subjects, MAX_SUBJECTS_CHARACTERS);
        format!(", also with {other_subjects}")
    };
    Problem {
        message: format!("{} The same goes for {count}{details}.", first.message),
        ..first.clone()
    }
}

/// What the message opens by quoting.
fn subject(problem: &Problem) -> Option<&str> {
    problem.message.strip_prefix('`')?.split('`').next()
}
