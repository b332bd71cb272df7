//! Token counts without a tokenizer: a guess from the characters, corrected by what the server counts.

use crate::domain::message::{Message, Prompt, ToolCall, ToolSpec};

/// For a message's role and separators.
const PER_MESSAGE: usize = 4;
/// Vision models differ widely; this errs high.
const PER_IMAGE: usize = 800;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenEstimator {
    /// Real tokens per hundred guessed.
    percent: usize,
}

impl Default for TokenEstimator {
    fn default() -> Self {
        Self { percent: 100 }
    }
}

impl TokenEstimator {
    pub fn text(self, text: &str) -> usize {
        (text
            .chars()
            .map(hundredths)
            .sum::<usize>()
            .saturating_mul(self.percent))
        .div_ceil(100 * 100)
    }

    pub fn tool(self, tool: &ToolSpec) -> usize {
        self.text(&tool.name)
            + self.text(&tool.description)
            + self.text(&tool.parameters.to_string())
            + 4 * PER_MESSAGE
    }

    pub fn message(self, message: &Message) -> usize {
        PER_MESSAGE
            + match message {
                Message::System(text) | Message::Tool { text, .. } => self.text(text),
                Message::User { text, images } => self.text(text) + images.len() * PER_IMAGE,
                Message::Assistant { text, calls } => {
                    let call = |call: &ToolCall| {
                        self.text(&call.name)
                            + self.text(&call.arguments.to_string())
                            + 2 * PER_MESSAGE
                    };
                    self.text(text) + calls.iter().map(call).sum::<usize>()
                }
            }
    }

    pub fn prompt(self, prompt: &Prompt) -> usize {
        prompt
            .tools
            .iter()
            .map(|tool| self.tool(tool))
            .chain(prompt.messages.iter().map(|message| self.message(message)))
            .sum()
    }

    /// How many bytes of these characters fit in `tokens`.
    fn fit(self, characters: impl Iterator<Item = char>, tokens: usize) -> usize {
        let mut left = tokens * 100 * 100 / self.percent;
        let take = |c: char| {
            left = left.checked_sub(hundredths(c))?;
            Some(c.len_utf8())
        };
        characters.map_while(take).sum()
    }

    /// The meter after the server counted `real` tokens in `prompt`. It rises at once and falls slowly.
    pub fn corrected(self, prompt: &Prompt, real: usize) -> Self {
        let has_images = prompt
            .messages
            .iter()
            .any(|message| matches!(message, Message::User { images, .. } if !images.is_empty()));
        let guessed = Self::default().prompt(prompt);
        // In a very short prompt the template outweighs the text.
        if real == 0 || has_images || guessed < 200 {
            return self;
        }
        let seen = (real.saturating_mul(100) / guessed).clamp(60, 400);
        Self {
            percent: seen.max(self.percent.midpoint(seen)),
        }
    }

    /// The meter after the server said that a prompt did not fit.
    pub fn after_overflow(self) -> Self {
        Self {
            percent: (self.percent * 5 / 4).min(400),
        }
    }
}

/// A number of tokens, and the meter to count them with.
#[derive(Clone, Copy, Debug)]
pub struct TokenBudget {
    pub estimator: TokenEstimator,
    pub tokens: usize,
}

impl TokenBudget {
    pub fn part(self, divisor: usize) -> Self {
        Self {
            tokens: self.tokens / divisor.max(1),
            ..self
        }
    }

    pub fn holds(self, text: &str) -> bool {
        self.start_of(text).len() == text.len()
    }

    pub fn start_of(self, text: &str) -> &str {
        &text[..self.estimator.fit(text.chars(), self.tokens)]
    }

    /// The text, or its start and its end around `gap`.
    pub fn ends_of(self, text: &str, gap: &str) -> String {
        if self.holds(text) {
            return text.to_owned();
        }
        let third = self.tokens.saturating_sub(self.estimator.text(gap) + 2) / 3;
        let (start, end) = (
            self.estimator.fit(text.chars(), 2 * third),
            self.estimator.fit(text.chars().rev(), third),
        );
        format!("{}\n{gap}\n{}", &text[..start], &text[text.len() - end..])
    }
}

/// From measured bytes per token: English 4.4, JSON 3.5, Japanese 1.7, emoji 1.3, digits 1.
fn hundredths(c: char) -> usize {
    match c {
        '0'..='9' => 80,
        'a'..='z' | ' ' => 23,
        _ if c.is_ascii() => 40,
        _ => [45, 175, 300][c.len_utf8() - 2],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_count_corrects_the_guess() {
        let prompt = Prompt {
            messages: vec![Message::user("word ".repeat(1000))],
            tools: vec![],
        };
        let corrected = TokenEstimator::default()
            .corrected(&prompt, 2000)
            .prompt(&prompt);
        assert!((1960..=2000).contains(&corrected), "{corrected}");
    }

    #[test]
    fn what_fits_is_within_the_budget_and_whole() {
        let text = "日本語 and 🦙 ".repeat(50);
        let fits = &text[..TokenEstimator::default().fit(text.chars(), 100)];
        assert!((97..=100).contains(&TokenEstimator::default().text(fits)));
    }
}
