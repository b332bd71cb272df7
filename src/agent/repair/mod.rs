//! What small models get wrong on the way out, and what others' text could do to them on the way in.

mod forms;
mod parser;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use regex::Regex;

pub use self::parser::{Reading, ReplyParser};

/// Invisible, and enough to stop a tokenizer from seeing a control token.
const JOINER: char = '\u{2060}';

/// Breaks up chat-template control tokens, with which text could pose as another speaker or as a call.
pub fn defuse(text: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let barred = r"<[|｜][^\s<>]{1,40}>|<[a-z_]{1,30}\|>";
        let tags = r"</?(?:s|bos|eos|think|tool_call|tool_response|tools|start_of_turn|end_of_turn|start_of_image|arg_key|arg_value)>|<function=|<</?SYS>>";
        let bracketed = r"\[/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|ARGS|THINK|gMASK)\]";
        Regex::new(&format!("{barred}|{tags}|{bracketed}")).expect("valid")
    });
    TOKEN
        .replace_all(text, |token: &regex::Captures| {
            format!("{}{JOINER}{}", &token[0][..1], &token[0][1..])
        })
        .into_owned()
}

/// Undoes `defuse`, for text that the model copies into a file or an answer.
pub fn restore(text: &str) -> String {
    text.replace(&format!("<{JOINER}"), "<")
        .replace(&format!("[{JOINER}"), "[")
}
