//! Finds the formulas in prose. A dollar sign is more often a price or a variable, so whatever is
//! in doubt stays as it is.

use super::latex;

/// The marks that open and close a formula. The longer of two that begin alike comes first.
const DELIMITERS: [(&str, &str); 4] = [("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]")];
const MARK_STARTS: [char; 2] = ['$', '\\'];
const OPERATORS: [char; 6] = ['=', '+', '<', '>', '^', '_'];
/// More letters in a row are a word, and no product of variables.
const MAX_LETTERS_IN_A_ROW: usize = 2;

/// The prose with each simple formula as plain text.
pub fn as_plain_text(prose: &str) -> String {
    let mut plain = String::new();
    let mut rest = prose;
    while let Some(at) = rest.find(MARK_STARTS) {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        let converted = Candidate::at(rest).and_then(|found| found.convert(&plain));
        let (text, after) = match &converted {
            Some((formula, after)) => (formula.as_str(), *after),
            None => rest.split_at(mark_length(rest)),
        };
        plain.push_str(text);
        rest = after;
    }
    plain + rest
}

/// A backslash takes the next character with it, so that an escaped mark is none.
fn mark_length(text: &str) -> usize {
    if text.starts_with('\\') || text.starts_with("$$") {
        text.ceil_char_boundary(2)
    } else {
        1
    }
}

/// Text between a pair of marks.
struct Candidate<'a> {
    opener: &'static str,
    inner: &'a str,
    after: &'a str,
}

impl<'a> Candidate<'a> {
    /// The search ends at the next opener, so that many unclosed ones do not each read to the end.
    fn at(text: &'a str) -> Option<Self> {
        let mut delimiters = DELIMITERS.into_iter();
        let (opener, closer) = delimiters.find(|(opener, _)| text.starts_with(opener))?;
        let body = &text[opener.len()..];
        let mut rest = body;
        loop {
            rest = &rest[rest.find(MARK_STARTS)?..];
            if let Some(after) = rest.strip_prefix(closer) {
                let inner = &body[..body.len() - rest.len()];
                return Some(Self {
                    opener,
                    inner,
                    after,
                });
            }
            if rest.starts_with(opener) {
                return None;
            }
            rest = &rest[mark_length(rest)..];
        }
    }

    /// The formula as plain text, and what follows it. `before` is the text so far.
    fn convert(&self, before: &str) -> Option<(String, &'a str)> {
        let formula = self.inner.trim();
        let has_command = formula.contains('\\');
        let has_operator = formula.contains(OPERATORS);
        let is_formula = match self.opener {
            "$" => self.is_set_off(before) && (has_command || is_algebra(formula)),
            "\\(" => has_command || has_operator || is_algebra(formula),
            // `$$` is also a class of price, and Markdown escapes the brackets of `[1]` as `\[1\]`.
            _ => has_command || (has_operator && is_algebra(formula)),
        };
        let is_a_block = self.inner.starts_with('\n') && !formula.contains("\n\n");
        if !is_formula || (formula.contains('\n') && !is_a_block) {
            return None;
        }
        Some((latex::plain(formula)?, self.after))
    }

    /// Whether the two dollar signs belong to each other, and not to their neighbours.
    fn is_set_off(&self, before: &str) -> bool {
        let inner = self.inner;
        if inner.contains('\n') {
            return false;
        }
        if inner.trim_start().starts_with(['\\', '^', '_']) {
            return true;
        }
        let is_padded = inner.trim().len() < inner.len();
        let opens_a_name = |c: char| c.is_ascii_alphanumeric() || "_{(".contains(c);
        let follows_a_name = before.ends_with(|c: char| c.is_ascii_alphanumeric());
        !is_padded && !follows_a_name && !self.after.starts_with(opens_a_name)
    }
}

/// Whether text without a command is still a formula, such as `x` or `E = mc^2`.
fn is_algebra(text: &str) -> bool {
    let mut letter_runs = text.split(|c: char| !c.is_alphabetic());
    let has_word = letter_runs.any(|run| run.len() > MAX_LETTERS_IN_A_ROW);
    let is_one_expression = text.contains(OPERATORS) || !text.contains(char::is_whitespace);
    let ends_in_a_term = text.ends_with(|c: char| c.is_alphanumeric() || ")]}|!".contains(c));
    !has_word && is_one_expression && ends_in_a_term
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn simple_formulas_become_plain_text() {
        for (written, plain) in [
            (r"A $\to$ B costs $5 or $6.", "A → B costs $5 or $6."),
            (r"For $5, $ \approx $4 euros", "For $5, ≈4 euros"),
            (r"\(3 \times 4 \leq 12\)", "3 × 4 ≤ 12"),
            ("$E = mc^2$, H$_2$O and $x$.", "E = mc², H₂O and x."),
            (r"$20^\circ\text{C}$, $10^{-3}$", "20°C, 10⁻³"),
            (r"$\$1{,}200 \cdot 5\%$", "$1,200 · 5%"),
            ("So\n\\[\nA = \\pi r^2\n\\]\nholds", "So\nA = πr²\nholds"),
            (r"$$\frac{-b \pm \sqrt{b^2}}{2a}$$", "(-b ± √(b²))/(2a)"),
            (r"$2\frac{1}{2} + \frac12 x$", "2 1/2 + (1/2) x"),
            (r"$e^{i\pi} + v_{max}$", "e^(iπ) + v_(max)"),
        ] {
            assert_eq!(as_plain_text(written), plain);
        }
    }

    #[test]
    fn prices_variables_and_hard_formulas_stay() {
        let nested = format!(r"$\pi{}x{}$", "{".repeat(5000), "}".repeat(5000));
        for written in [
            "$5-$6, 5$ or 6$, 5$-10$, US$5/US$6 and $5 or 6$",
            "$HOME/$USER, $a+$b, ${x}_${y} and $$ or $$$",
            r"\$x\$, \[1\], \(\d+\) and C:\times\new",
            r"$\begin{matrix} 1 \end{matrix}$, $\sqrt[3]{8}$ and $\frac{1}{$",
            "| $$ | a<br>b |\n| $$ | $\\nope$ |",
            "ends in \\",
            &nested,
        ] {
            assert_eq!(as_plain_text(written), written);
        }
    }
}
