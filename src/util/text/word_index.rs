//! Ranks many short texts for a few words. It is built once, and answers in microseconds.

use std::collections::HashMap;

use itertools::Itertools;

use super::terms;

/// The stems of some texts, each with the texts that have it.
#[derive(Debug, Default)]
pub struct WordIndex {
    /// For each stem, the positions that have it, and what it counts for there.
    postings: HashMap<String, Vec<(usize, f64)>>,
    count: u32,
}

impl WordIndex {
    /// Adds the next text, from its fields and what a word of each counts for.
    pub fn add<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, f64)>) {
        let position = self.count as usize;
        self.count += 1;
        for (text, weight) in fields {
            for stem in terms::of_text(text).into_iter().unique() {
                let having = self.postings.entry(stem).or_default();
                match having.last_mut() {
                    Some((last, sum)) if *last == position => *sum += weight,
                    _ => having.push((position, weight)),
                }
            }
        }
    }

    /// The positions that have any of the stems, with their scores, the best first. A stem counts
    /// for more the fewer texts have it.
    pub fn search(&self, stems: &[String]) -> Vec<(usize, f64)> {
        let mut scores = vec![0.0; self.count as usize];
        for having in stems.iter().filter_map(|stem| self.postings.get(stem)) {
            let share = f64::from(u32::try_from(having.len()).unwrap_or(self.count));
            let rarity = (1.0 + f64::from(self.count) / share).ln();
            for (position, weight) in having {
                scores[*position] += rarity * weight;
            }
        }
        let found = scores
            .into_iter()
            .enumerate()
            .filter(|(_, score)| *score > 0.0);
        found
            .sorted_by(|(_, one), (_, other)| other.total_cmp(one))
            .collect()
    }
}
