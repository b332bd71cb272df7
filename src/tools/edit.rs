//! `Write` and `Edit`.

use async_trait::async_trait;

use super::{
    Call, Intent, Tool, ToolError, ToolResult,
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    util::text,
};

pub struct Write;

#[async_trait]
impl Tool for Write {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::WRITE,
            "Create or overwrite a file.",
            &["path", "content"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(ResolvedPath::find(&call.context, call.text("path"))?.writing())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(|call| {
            let (resolved, content) = (
                ResolvedPath::find(&call.context, call.text("path"))?,
                call.text("content"),
            );
            resolved.write(content.as_bytes())?;
            Ok(format!(
                "Wrote {} to {}.",
                text::plural(content.lines().count(), "line"),
                resolved.name()
            )
            .into())
        })
        .await
    }
}

pub struct Edit;

#[async_trait]
impl Tool for Edit {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::EDIT,
            "Replace one exact piece of text in a file.",
            &["path", "old", "new"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Write.intent(call)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(|call| {
            let resolved = ResolvedPath::find(&call.context, call.text("path"))?;
            let text = String::from_utf8(resolved.read(MAX_FILE_BYTES)?)
                .ok()
                .filter(|text| !text.contains('\0'));
            let text = text.ok_or_else(|| {
                format!(
                    "{} is binary or not UTF-8, so it cannot be edited.",
                    resolved.name()
                )
            })?;
            resolved.write(replace(&text, call.text("old"), call.text("new"))?.as_bytes())?;
            Ok(format!("Edited {}.", resolved.name()).into())
        })
        .await
    }
}

fn replace(text: &str, old: &str, new: &str) -> Result<String, String> {
    // `Read` shows every line end as \n.
    let windows = text.matches("\r\n").count() * 2 > text.matches('\n').count();
    let as_in_file = |piece: &str| {
        if windows {
            piece.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            piece.to_owned()
        }
    };
    match text.matches(&as_in_file(old)).count() {
        _ if old.is_empty() => {
            Err("`old` is empty. Give the text to replace, or use Write.".to_owned())
        }
        0 => Err("`old` was not found. Read the file and copy the text exactly.".to_owned()),
        1 => Ok(text.replacen(&as_in_file(old), &as_in_file(new), 1)),
        count => Err(format!(
            "`old` is there {count} times. Include more of the text around it."
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_windows_line_ends_and_needs_one_match() {
        assert_eq!(
            replace("a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz").unwrap(),
            "x\r\ny\r\nz\r\nc\r\n"
        );
        assert!(
            ["", "a", "q"]
                .iter()
                .all(|old| replace("a a", old, "b").is_err())
        );
    }
}
