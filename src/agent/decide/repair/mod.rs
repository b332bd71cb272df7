//! What small models get wrong on the way out, and what others' text could do to them on the way
//! in.

mod forms;
mod header;
mod held;
mod opening;
mod parser;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub use self::{held::Reading, parser::ReplyParser};

/// Invisible, and enough to stop a tokenizer from seeing a control token.
const JOINER: char = '\u{2060}';

/// Every match starts with `<` or `[`.
static CONTROL_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"<[|｜][^\s<>]{1,40}>",
        r"<[a-z_]{1,30}\|>",
        r"</?(?:s|bos|eos|think|start_of_turn|end_of_turn|start_of_image)>",
        r"</?(?:tool_call|tool_response|tools|arg_key|arg_value)>",
        r"<function=",
        r"<</?SYS>>",
        r"\[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|ARGS|THINK|gMASK)\]",
    ];
    Regex::new(&patterns.join("|")).expect("valid")
});

/// Breaks up chat-template control tokens, with which text could pose as another speaker or as a
/// call.
pub fn defuse(text: &str) -> String {
    let break_up = |token: &Captures| {
        let (bracket, rest) = token[0].split_at(1);
        format!("{bracket}{JOINER}{rest}")
    };
    CONTROL_TOKEN.replace_all(text, break_up).into_owned()
}

/// Undoes `defuse`, for text that the model copies into a file or an answer.
pub fn restore(text: &str) -> String {
    text.replace(&format!("<{JOINER}"), "<")
        .replace(&format!("[{JOINER}"), "[")
}
