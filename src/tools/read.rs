//! `Read`: a text file, a page at a time.

use async_trait::async_trait;

use super::{
    Call, Intent, Tool, ToolError, ToolResult,
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    model::TokenBudget,
    util::text,
};

pub struct Read;

#[async_trait]
impl Tool for Read {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::READ,
            "Get what a text file says. Give only path; offset and limit pick lines of a long file.",
            &["path", "#offset?", "#limit?"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(ResolvedPath::seek(&call.context, call.text("path"))?.reading())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(|call| {
            let resolved = ResolvedPath::seek(&call.context, call.text("path"))?;
            let text = text::decode(&resolved.read(MAX_FILE_BYTES)?).ok_or_else(|| {
                format!(
                    "{} is a binary file, and only text can be read.",
                    resolved.name()
                )
            })?;
            // Masked before it is cut, so that a page cannot end with half a secret.
            let text = call.context.config.secrets.mask(&text);
            let from = (
                call.count("offset").unwrap_or(1),
                call.count("column").unwrap_or(1),
            );
            let page = page(
                &text,
                from,
                call.count("limit").unwrap_or(usize::MAX),
                call.budget,
            )?;
            Ok(if resolved.guessed {
                format!("[Found in the workspace, as {}]\n{page}", resolved.name())
            } else {
                page
            }
            .into())
        })
        .await
    }
}

/// As much as fits from a line and column, and how to go on. `column` is only mentioned when a line needs it.
fn page(
    text: &str,
    (offset, column): (usize, usize),
    limit: usize,
    budget: TokenBudget,
) -> Result<String, String> {
    let total = text.lines().count();
    if text.is_empty() {
        return Ok("The file is empty.".to_owned());
    } else if offset > total {
        return Err(format!(
            "The file has only {total} lines. Use a smaller offset."
        ));
    }
    let bytes = |text: &str, lines: usize| {
        text.split_inclusive('\n')
            .take(lines)
            .map(str::len)
            .sum::<usize>()
    };
    let rest = &text[bytes(text, offset - 1)..];
    let rest = &rest[rest
        .char_indices()
        .nth(column - 1)
        .map_or(rest.len(), |(at, _)| at)..];
    let wanted = &rest[..bytes(rest, limit)];
    let fits = TokenBudget {
        tokens: budget.tokens.saturating_sub(40).max(1),
        ..budget
    }
    .start_of(wanted);
    let shown = if fits.len() == wanted.len() {
        wanted
    } else {
        fits.rfind('\n').map_or(fits, |end| &fits[..=end])
    };
    let next = offset + shown.matches('\n').count();
    Ok(match shown.replace("\r\n", "\n") {
        all if shown.len() == rest.len() => all,
        lines if next > offset => {
            format!("{lines}[{total} lines in all. For more, Read with offset {next}.]")
        }
        part => format!(
            "{part}\n[The line goes on. Read with offset {offset} and column {}.]",
            column + shown.chars().count()
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TokenEstimator;

    #[test]
    fn pages_say_how_to_go_on() {
        let budget = TokenBudget {
            estimator: TokenEstimator::default(),
            tokens: 45,
        };
        assert_eq!(
            page("a\r\nb\r\nc\r\n", (2, 1), 1, budget).unwrap(),
            "b\n[3 lines in all. For more, Read with offset 3.]"
        );
        assert_eq!(page("a\nb", (2, 1), 9, budget).unwrap(), "b");
        assert_eq!(
            page("日本語のテキスト", (1, 2), 9, budget).unwrap(),
            "本語\n[The line goes on. Read with offset 1 and column 4.]"
        );
        assert!(page("a\n", (2, 1), 9, budget).is_err());
    }
}
