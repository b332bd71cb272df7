//! Finds the numbers in an answer that stand in no evidence, and follow from none.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

/// A smaller whole number is mostly a count, an hour of the afternoon or a list's numbering.
const MAX_EVERYDAY_NUMBER: f64 = 12.0;
/// Among more numbers than this, some two add up to nearly anything.
const MAX_COMBINED: usize = 80;
const MAX_MARKED: usize = 4;
/// Between minutes and hours, per cent and fractions, and the sizes of units.
const SCALES: [f64; 8] = [1.0, 60.0, 100.0, 1e3, 1024.0, 1e6, 1_048_576.0, 1e9];

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9]+(?:[.,][0-9]+)*").expect("the pattern is valid"));
/// Code, addresses, Discord's own marks, and words with digits in them state no finding.
static NO_FINDING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)```.*?```|`[^`]*`|[a-z]+://[!-~]+|<[@#t][^>]*>|[A-Za-z_][A-Za-z_-]*[0-9][0-9A-Za-z.]*";
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether the answer could state a figure.
pub fn has_any(answer: &str) -> bool {
    answer.contains(|c: char| c.is_ascii_digit())
}

/// A remark that names the answer's figures from nowhere. None if it has none.
pub fn unchecked<'a>(answer: &str, evidence: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut seen = Vec::new();
    let mut sums = Vec::new();
    for text in evidence {
        seen.extend(NUMBER.find_iter(text).flat_map(|it| readings(it.as_str())));
        sums.extend(column_sums(text));
    }
    seen.sort_by(f64::total_cmp);
    seen.dedup();

    let prose = NO_FINDING.replace_all(answer, " ");
    let follows = |written: &str| {
        let decimals = written
            .rsplit_once(['.', ','])
            .map_or(0, |(_, end)| end.len());
        let rounding = 0.51 / 10_f64.powi(i32::try_from(decimals).unwrap_or(0));
        readings(written).into_iter().any(|figure| {
            let is_it = |other: f64| (other - figure).abs() <= rounding;
            figure <= MAX_EVERYDAY_NUMBER && decimals == 0
                || sums.iter().copied().any(is_it)
                || can_be_made_of(&seen, is_it)
        })
    };
    let figures = NUMBER.find_iter(&prose).map(|it| it.as_str()).unique();
    let from_nowhere = figures
        .filter(|it| !follows(it))
        .take(MAX_MARKED)
        .join(", ");
    (!from_nowhere.is_empty())
        .then(|| format!("Unchecked: I did not find {from_nowhere} in what I read."))
}

/// What the digits may mean. A comma is a decimal mark in some places, and groups thousands in
/// others. Several points make a version or a date, which is known by its parts.
fn readings(written: &str) -> Vec<f64> {
    let english = written.replace(',', "").parse();
    let continental = written.replace('.', "").replace(',', ".").parse();
    let is_list = written.matches('.').count() > 1;
    let parts = written
        .split(['.', ','])
        .filter(|_| is_list)
        .map(str::parse);
    let has_point_alone = written.contains('.') && !written.contains(',');
    let groups_thousands = written.split('.').skip(1).all(|part| part.len() == 3);
    let continental = continental
        .ok()
        .filter(|_| !has_point_alone || groups_thousands);
    english
        .into_iter()
        .chain(continental)
        .chain(parts.flatten())
        .collect()
}

/// The count of a text's lines, give or take a heading, and the sum of each line's nth number.
fn column_sums(text: &str) -> Vec<f64> {
    let mut sums = Vec::<f64>::new();
    let mut lines = 0.0;
    for line in text.lines() {
        lines += 1.0;
        let numbers = NUMBER
            .find_iter(line)
            .filter_map(|it| readings(it.as_str()).first().copied());
        for (column, number) in numbers.enumerate().take(MAX_COMBINED) {
            sums.resize(sums.len().max(column + 1), 0.0);
            sums[column] += number;
        }
    }
    sums.extend([0.0, 1.0, 2.0, 3.0].map(|headings| lines - headings));
    sums
}

/// By itself, in another unit, or with one other.
fn can_be_made_of(seen: &[f64], is_it: impl Fn(f64) -> bool) -> bool {
    let in_any_unit = |one: &f64| {
        let fahrenheit = [one * 1.8 + 32.0, (one - 32.0) / 1.8];
        SCALES
            .iter()
            .any(|scale| is_it(one * scale) || is_it(one / scale))
            || fahrenheit.into_iter().any(&is_it)
    };
    // Small numbers abound, in dates and times.
    let large = seen.iter().filter(|it| **it > 60.0 || it.fract() != 0.0);
    let mut pairs = large
        .clone()
        .cartesian_product(large.chain(&[2.0, 3.0, 4.0]));
    let combine = |(one, other): (&f64, &f64)| {
        is_it(one + other)
            || is_it(one - other)
            || is_it(one * other)
            || is_it(one / other)
            || is_it(100.0 * one / other)
    };
    seen.iter().any(in_any_unit) || seen.len() <= MAX_COMBINED && pairs.any(combine)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BILLS: &str = "gas | 81.40\nwater | 30\npower | 1,204.55\nDue 2030-05-14 at 18:15";

    fn marked(answer: &str) -> Option<String> {
        unchecked(answer, [BILLS].into_iter())
    }

    #[test]
    fn a_figure_that_is_there_or_follows_stands() {
        for answer in [
            "Gas is 81,40 and power about 1205.",
            "There are 3, due on 14 May at 6:15.",
            "Gas and power make 1285.95, and half of gas is 40.70.",
            "See `line 977` and model X977 at https://example.org/977.",
        ] {
            assert_eq!(marked(answer), None, "{answer}");
        }
    }

    #[test]
    fn a_figure_from_nowhere_is_marked() {
        let remark = marked("Water is 30, and the deposit 977, due on 23 May.").unwrap();
        assert_eq!(remark, "Unchecked: I did not find 977, 23 in what I read.");
    }
}
