//! Part of a text that is too long to show, and the line by which it says which part.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::{
    documents::passages,
    model::TokenBudget,
    util::{
        files,
        text::{WordIndex, terms},
    },
};

const MAX_PASSAGES: usize = 8;
/// A passage that scores less than this share of the best is not worth reading.
const MIN_SHARE_OF_BEST: f64 = 0.4;
const FOOTER_TOKENS: usize = 60;

/// The text's first and last passage, and those between that fit the words. `rest` says how to get
/// more. None if the words single out no passage.
pub async fn for_words(text: &str, words: &str, rest: &str, budget: TokenBudget) -> Option<String> {
    let (text, stems) = (text.to_owned(), terms::of_subject(words));
    let budget = budget.beside(rest);
    let budget = budget.with_tokens(budget.tokens.saturating_sub(FOOTER_TOKENS));
    let (shown, all) = files::off_thread(move || choose(&text, &stems, budget)).await?;
    let footer = format!(
        "[Only {} of its {all} passages, which fit the question. {rest}]",
        shown.len()
    );
    Some(format!("{}\n{footer}", shown.join("\n[…]\n")))
}

/// Also how many passages there are.
fn choose(text: &str, stems: &[String], mut budget: TokenBudget) -> Option<(Vec<String>, usize)> {
    let all = passages::cut(text);
    let mut index = WordIndex::default();
    for passage in &all {
        index.add([(passage.as_str(), 1.0)]);
    }
    let found = index.search(stems);
    let (_, best) = *found.first()?;
    let good: Vec<_> = found
        .iter()
        .take_while(|(_, score)| *score >= best * MIN_SHARE_OF_BEST)
        .collect();
    if 2 * good.len() > all.len() {
        return None;
    }
    let wanted = good
        .iter()
        .take(MAX_PASSAGES)
        .map(|(position, _)| *position);
    let fitting = wanted
        .chain([0, all.len() - 1])
        .unique()
        .take_while(|position| {
            let fits = budget.holds(&all[*position]);
            budget = budget.beside(&all[*position]);
            fits
        });
    let shown: Vec<_> = fitting
        .sorted()
        .map(|position| all[position].clone())
        .collect();
    (!shown.is_empty()).then_some((shown, all.len()))
}

/// Which part a model was shown, in words for a person. None if it was shown all.
pub fn part_in(shown: &str) -> Option<String> {
    static FOOTER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m)^\[(?:Only ([0-9]+ of its [0-9]+ passages), which|([0-9]+) lines in all\. For more, Read with offset ([0-9]+)|… Shortened\. Read )";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let footer = FOOTER.captures(shown)?;
    Some(match (footer.get(1), footer.get(2)) {
        (Some(passages), _) => passages.as_str().to_owned(),
        (_, Some(lines)) => {
            let last = footer[3].parse::<usize>().ok()?.saturating_sub(1);
            format!("the first {last} of its {} lines", lines.as_str())
        }
        _ => "its start and its end".to_owned(),
    })
}
