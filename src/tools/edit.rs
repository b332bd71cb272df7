//! `Write` and `Edit`.

use async_trait::async_trait;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Intent, Output, Tool, ToolError, ToolResult,
    guidance::{self, Purpose},
    paths::{MAX_FILE_BYTES, ResolvedPath},
    spec_of,
};
use crate::{
    domain::{message::ToolSpec, tool_names},
    util::text,
};

/// Of two runs that change a file at once, one would otherwise lose its change.
static CHANGING: Mutex<()> = Mutex::new(());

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

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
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
    let _alone = CHANGING.lock();
    let has_replaced = file.write(content.as_bytes())?;
    let name = file.name();
    let lines = text::plural(content.lines().count(), "line");
    let told = format!("Wrote {lines} to {name}.");
    if !has_replaced {
        return Ok(told.into());
    }
    let confirmation = format!(
        "I replaced the old text of `{}`. To get it back, run `{}`.",
        text::label(&name),
        restore_command(&name)
    );
    Ok(Output::confirmed(told, confirmation))
}

fn restore_command(name: &str) -> String {
    // A name that starts with a dash would pass for a flag.
    let folder = if name.starts_with('-') { "./" } else { "" };
    let path = text::shell_word(&format!("{folder}{name}"));
    format!("llamero versions {path} --restore")
}

/// Replaces a piece of text that occurs exactly once in a file, or adds lines at its end.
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
            "Replace exact text. An empty old appends.",
        )
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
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
    let _alone = CHANGING.lock();
    let text = match String::from_utf8(file.read(MAX_FILE_BYTES)?) {
        Ok(text) if !text.contains('\0') => text,
        _ => return Err(format!("{name} is binary or not UTF-8, so it cannot be edited.").into()),
    };
    if old.is_empty() {
        file.write(append(&text, &new)?.as_bytes())?;
        return Ok(format!("Added to the end of {name}.").into());
    }
    let edited = replace(&text, &old, &new, replace_all)?;
    file.write(edited.as_bytes())?;
    Ok(format!("Edited {name}.").into())
}

/// What is added stands on lines of its own.
fn append(text: &str, new: &str) -> Result<String, &'static str> {
    if new.is_empty() {
        return Err("`old` and `new` are both empty. Give the text to add as `new`.");
    }
    let is_on_new_line = text.is_empty() || text.ends_with('\n') || new.starts_with('\n');
    let before = if is_on_new_line { "" } else { "\n" };
    let after = if new.ends_with('\n') { "" } else { "\n" };
    Ok(text.to_owned() + &with_line_ends_of(text, &format!("{before}{new}{after}")))
}

fn replace(text: &str, old: &str, new: &str, replace_all: bool) -> Result<String, String> {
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
        for old in ["a", "q"] {
            assert!(replace("a a", old, "b", false).is_err(), "{old}");
        }
    }

    #[test]
    fn what_is_appended_gets_lines_of_its_own() {
        assert_eq!(append("a\r\nb", "c").unwrap(), "a\r\nb\r\nc\r\n");
        assert_eq!(append("", "c\n").unwrap(), "c\n");
    }

    #[test]
    fn a_name_stays_one_argument_in_the_command() {
        let command = r"llamero versions './-Ann'\''s $list' --restore";
        assert_eq!(restore_command("-Ann's $list"), command);
    }
}
