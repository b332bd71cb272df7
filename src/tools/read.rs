//! `Read`: a text file, a page at a time.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Intent, Tool, ToolError, ToolResult, arguments,
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec_of,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    model::TokenBudget,
    util::text,
};

/// Kept free for the line that says how to go on.
const FOOTER_TOKENS: usize = 40;

/// Gives as much of a file as the call's budget holds.
pub struct Read;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    #[serde(default, deserialize_with = "arguments::count")]
    offset: Option<usize>,
    #[serde(default, deserialize_with = "arguments::count")]
    limit: Option<usize>,
    // Few files need it, so the model only hears of it from a page that ends within a line.
    #[serde(default, deserialize_with = "arguments::count")]
    #[schemars(skip)]
    column: Option<usize>,
}

/// A place in a text. Both numbers count from 1.
#[derive(Clone, Copy)]
struct Position {
    line: usize,
    column: usize,
}

#[async_trait]
impl Tool for Read {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::READ,
            "Get what a text file says. Give only path; offset and limit pick lines of a long \
             file.",
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { path, .. } = call.parse()?;
        Ok(ResolvedPath::seek(&call.context, &path)?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(read_file).await
    }
}

fn read_file(call: &Call) -> ToolResult {
    let arguments: Arguments = call.parse()?;
    let file = ResolvedPath::seek(&call.context, &arguments.path)?;
    let name = file.name();
    let Some(text) = text::decode(&file.read(MAX_FILE_BYTES)?) else {
        return Err(format!("{name} is a binary file, and only text can be read.").into());
    };
    // Masked before it is cut, so that a page cannot end with half a secret.
    let text = call.context.config.secrets.mask(&text);

    let start = Position {
        line: arguments.offset.unwrap_or(1),
        column: arguments.column.unwrap_or(1),
    };
    let max_lines = arguments.limit.unwrap_or(usize::MAX);
    let page = page(&text, start, max_lines, call.budget)?;
    if file.guessed {
        return Ok(format!("[Found in the workspace, as {name}]\n{page}").into());
    }
    Ok(page.into())
}

/// As much as fits from `start` on, and how to get the rest.
fn page(
    text: &str,
    start: Position,
    max_lines: usize,
    budget: TokenBudget,
) -> Result<String, String> {
    if text.is_empty() {
        return Ok("The file is empty.".to_owned());
    }
    let total = text.lines().count();
    if start.line > total {
        return Err(format!(
            "The file has only {total} lines. Use a smaller offset."
        ));
    }

    let rest = text_from(text, start);
    let shown = what_fits(first_lines(rest, max_lines), budget);
    let page = shown.replace("\r\n", "\n");
    if shown.len() == rest.len() {
        return Ok(page);
    }

    let whole_lines = shown.matches('\n').count();
    let offset = start.line + whole_lines;
    if whole_lines > 0 {
        return Ok(format!(
            "{page}[{total} lines in all. For more, Read with offset {offset}.]"
        ));
    }
    let column = start.column + shown.chars().count();
    Ok(format!(
        "{page}\n[The line goes on. Read with offset {offset} and column {column}.]"
    ))
}

fn text_from(text: &str, start: Position) -> &str {
    let skipped = first_lines(text, start.line - 1);
    let rest = &text[skipped.len()..];
    match rest.char_indices().nth(start.column - 1) {
        Some((at, _)) => &rest[at..],
        None => "",
    }
}

fn first_lines(text: &str, count: usize) -> &str {
    let length = text.split_inclusive('\n').take(count).map(str::len).sum();
    &text[..length]
}

/// Ends within a line only if not even the first one fits.
fn what_fits(text: &str, budget: TokenBudget) -> &str {
    let budget = TokenBudget {
        tokens: budget.tokens.saturating_sub(FOOTER_TOKENS).max(1),
        ..budget
    };
    let fitting = budget.start_of(text);
    if fitting.len() == text.len() {
        return text;
    }
    match fitting.rfind('\n') {
        Some(line_end) => &fitting[..=line_end],
        None => fitting,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_say_how_to_go_on() {
        let at = |line, column| Position { line, column };
        let budget = TokenBudget::guessed(45);
        assert_eq!(
            page("a\r\nb\r\nc\r\n", at(2, 1), 1, budget).unwrap(),
            "b\n[3 lines in all. For more, Read with offset 3.]"
        );
        assert_eq!(page("a\nb", at(2, 1), 9, budget).unwrap(), "b");
        assert_eq!(
            page("日本語のテキスト", at(1, 2), 9, budget).unwrap(),
            "本語\n[The line goes on. Read with offset 1 and column 4.]"
        );
        assert!(page("a\n", at(2, 1), 9, budget).is_err());
    }
}
