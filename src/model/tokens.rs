//! Token counts without a tokenizer: a guess from the characters, corrected by what the server
//! counts.

use crate::domain::message::{Message, Prompt, ToolCall, ToolSpec};

/// For a message's role and separators.
const PER_MESSAGE: usize = 4;
/// Vision models differ widely; this errs high.
const PER_IMAGE: usize = 800;
/// In a prompt shorter than this, the template outweighs the text.
const MIN_TELLING_TOKENS: usize = 200;
const MIN_PERCENT: usize = 60;
const MAX_PERCENT: usize = 400;

/// Guesses how many tokens one model makes of a text.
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
        let guessed: usize = text.chars().map(hundredths).sum();
        guessed.saturating_mul(self.percent).div_ceil(100 * 100)
    }

    pub fn tool(self, tool: &ToolSpec) -> usize {
        self.text(&tool.name)
            + self.text(&tool.description)
            + self.text(&tool.parameters.to_string())
            + 4 * PER_MESSAGE
    }

    pub fn prompt(self, prompt: &Prompt) -> usize {
        let tools = prompt.tools.iter().map(|tool| self.tool(tool));
        let messages = prompt.messages.iter().map(|message| self.message(message));
        tools.chain(messages).sum()
    }

    fn message(self, message: &Message) -> usize {
        let content = match message {
            Message::System(text) | Message::Assistant(text) | Message::Tool { text, .. } => {
                self.text(text)
            }
            Message::User { text, images } => self.text(text) + images.len() * PER_IMAGE,
            Message::Calls { thinking, calls } => {
                self.text(thinking) + calls.iter().map(|call| self.call(call)).sum::<usize>()
            }
        };
        PER_MESSAGE + content
    }

    fn call(self, call: &ToolCall) -> usize {
        self.text(&call.name) + self.text(&call.arguments.to_string()) + 2 * PER_MESSAGE
    }

    /// How many bytes of these characters fit in `tokens`.
    fn fit(self, characters: impl Iterator<Item = char>, tokens: usize) -> usize {
        let limit = tokens * 100 * 100 / self.percent;
        let mut spent = 0;
        let mut bytes = 0;
        for character in characters {
            spent += hundredths(character);
            if spent > limit {
                break;
            }
            bytes += character.len_utf8();
        }
        bytes
    }

    /// The estimator after the server counted `real` tokens in `prompt`. It rises at once and
    /// falls slowly.
    pub fn corrected(self, prompt: &Prompt, real: usize) -> Self {
        let guessed = Self::default().prompt(prompt);
        if real == 0 || prompt.has_images() || guessed < MIN_TELLING_TOKENS {
            return self;
        }
        let seen = (real.saturating_mul(100) / guessed).clamp(MIN_PERCENT, MAX_PERCENT);
        Self {
            percent: seen.max(self.percent.midpoint(seen)),
        }
    }

    /// The estimator after the server said that a prompt did not fit.
    pub fn after_overflow(self) -> Self {
        Self {
            percent: (self.percent * 5 / 4).min(MAX_PERCENT),
        }
    }
}

/// A number of tokens, and the estimator to count them with.
#[derive(Clone, Copy, Debug)]
pub struct TokenBudget {
    pub estimator: TokenEstimator,
    pub tokens: usize,
}

impl TokenBudget {
    /// For a model whose host has not counted anything yet.
    pub fn guessed(tokens: usize) -> Self {
        Self {
            estimator: TokenEstimator::default(),
            tokens,
        }
    }

    /// Another number of the same model's tokens.
    pub fn with_tokens(self, tokens: usize) -> Self {
        Self { tokens, ..self }
    }

    /// One of `parts` equal shares.
    pub fn part(self, parts: usize) -> Self {
        self.with_tokens(self.tokens / parts.max(1))
    }

    /// What is left beside this text.
    pub fn beside(self, text: &str) -> Self {
        self.with_tokens(self.tokens.saturating_sub(self.estimator.text(text)))
    }

    pub fn holds(self, text: &str) -> bool {
        self.start_of(text).len() == text.len()
    }

    /// As much of the text as fits.
    pub fn start_of(self, text: &str) -> &str {
        &text[..self.estimator.fit(text.chars(), self.tokens)]
    }

    /// The text, or its start and its end around `gap`.
    pub fn ends_of(self, text: &str, gap: &str) -> String {
        if self.holds(text) {
            return text.to_owned();
        }
        let third = self.beside(gap).tokens.saturating_sub(2) / 3;
        let start_bytes = self.estimator.fit(text.chars(), 2 * third);
        let end_bytes = self.estimator.fit(text.chars().rev(), third);
        let start = &text[..start_bytes];
        let end = &text[text.len() - end_bytes..];
        format!("{start}\n{gap}\n{end}")
    }
}

/// A character's share of a token. From measured bytes per token: English 4.4, JSON 3.5,
/// Japanese 1.7, emoji 1.3, digits 1.
fn hundredths(character: char) -> usize {
    match character {
        '0'..='9' => 80,
        'a'..='z' | ' ' => 23,
        _ => match character.len_utf8() {
            1 => 40,
            2 => 45,
            3 => 175,
            _ => 300,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_count_corrects_the_guess() {
        let prompt = Prompt::plain(vec![Message::user("word ".repeat(1000))]);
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
