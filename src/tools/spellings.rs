//! The names that Claude Code gives the same arguments. Its agent files and skills teach them.

use serde_json::Value;

use crate::domain::{
    message::ToolCall,
    tool_names::{EDIT, READ, SKILL, WRITE},
};

/// The tool, their name and ours.
const ARGUMENTS: [(&str, &str, &str); 6] = [
    (READ, "file_path", "path"),
    (WRITE, "file_path", "path"),
    (EDIT, "file_path", "path"),
    (EDIT, "old_string", "old"),
    (EDIT, "new_string", "new"),
    (SKILL, "skill", "name"),
];

/// The call with our names, so that rules, approvals and the record see only those.
pub fn respelled(mut call: ToolCall) -> ToolCall {
    let Value::Object(arguments) = &mut call.arguments else {
        return call;
    };
    for (tool, theirs, ours) in ARGUMENTS {
        if tool == call.name
            && !arguments.contains_key(ours)
            && let Some(value) = arguments.shift_remove(theirs)
        {
            arguments.insert(ours.to_owned(), value);
        }
    }
    call
}
