//! `Write` and `Edit`.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Intent, Tool, ToolError, ToolResult,
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec_of,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    util::text,
};

/// Creates a file, or replaces all that it holds.
pub struct Write;

#[derive(Deserialize, JsonSchema)]
struct WriteArguments {
    path: String,
    content: String,
}

#[async_trait]
impl Tool for Write {
    fn spec(&self) -> ToolSpec {
        spec_of::<WriteArguments>(tool_names::WRITE, "Create or overwrite a file.")
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let WriteArguments { path, .. } = call.parse()?;
        Ok(ResolvedPath::find(&call.context, path)?.writing())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(write_file).await
    }
}

fn write_file(call: &Call) -> ToolResult {
    let WriteArguments { path, content } = call.parse()?;
    let file = ResolvedPath::find(&call.context, path)?;
    file.write(content.as_bytes())?;
    let lines = text::plural(content.lines().count(), "line");
    Ok(format!("Wrote {lines} to {}.", file.name()).into())
}

/// Replaces a piece of text that occurs exactly once in a file.
pub struct Edit;

#[derive(Deserialize, JsonSchema)]
struct EditArguments {
    path: String,
    old: String,
    new: String,
    // Claude Code's agents know it, and others need not.
    #[serde(default)]
    #[schemars(skip)]
    replace_all: bool,
}

#[async_trait]
impl Tool for Edit {
    fn spec(&self) -> ToolSpec {
        spec_of::<EditArguments>(
            tool_names::EDIT,
            "Replace one exact piece of text in a file.",
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let EditArguments { path, .. } = call.parse()?;
        Ok(ResolvedPath::find(&call.context, path)?.writing())
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(edit_file).await
    }
}

fn edit_file(call: &Call) -> ToolResult {
    let EditArguments {
        path,
        old,
        new,
        replace_all,
    } = call.parse()?;
    let file = ResolvedPath::find(&call.context, path)?;
    let name = file.name();
    let text = match String::from_utf8(file.read(MAX_FILE_BYTES)?) {
        Ok(text) if !text.contains('\0') => text,
        _ => return Err(format!("{name} is binary or not UTF-8, so it cannot be edited.").into()),
    };
    let edited = replace(&text, &old, &new, replace_all)?;
    file.write(edited.as_bytes())?;
    Ok(format!("Edited {name}.").into())
}

fn replace(text: &str, old: &str, new: &str, replace_all: bool) -> Result<String, String> {
    if old.is_empty() {
        return Err("`old` is empty. Give the text to replace, or use Write.".to_owned());
    }
    let old = with_line_ends_of(text, old);
    let new = with_line_ends_of(text, new);
    match text.matches(&old).count() {
        0 => Err("`old` was not found. Read the file and copy the text exactly.".to_owned()),
        count if count > 1 && !replace_all => Err(format!(
            "`old` is there {count} times. Include more of the text around it."
        )),
        _ => Ok(text.replace(&old, &new)),
    }
}

/// `Read` shows every line end as `\n`, so that is what the model writes.
fn with_line_ends_of(file: &str, piece: &str) -> String {
    let mostly_windows = file.matches("\r\n").count() * 2 > file.matches('\n').count();
    if mostly_windows {
        piece.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        piece.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_windows_line_ends_and_needs_one_match() {
        assert_eq!(
            replace("a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", false).unwrap(),
            "x\r\ny\r\nz\r\nc\r\n"
        );
        for old in ["", "a", "q"] {
            assert!(replace("a a", old, "b", false).is_err(), "{old}");
        }
    }
}
