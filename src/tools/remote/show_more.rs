//! `ShowMore`: the rest of a server's long result, for an agent that may not read files.

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    domain::{message::ToolSpec, tool_names},
    tools::{Call, ConversationFiles, Tool, ToolResult, arguments, guidance::CallForm, spec_of},
};

/// What a whole result is saved as. No other file of the conversation can be shown.
pub const SAVED_NAME: &str = "server-result.txt";
const FOOTER_TOKENS: usize = 30;

/// Shows a saved result, a part at a time.
pub struct ShowMore;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    result: String,
    /// Only lines with this text.
    #[serde(default)]
    find: String,
    #[serde(default, deserialize_with = "arguments::count")]
    from: Option<usize>,
}

#[async_trait]
impl Tool for ShowMore {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::SHOW_MORE,
            "Only for a result that was shortened.",
        )
    }

    fn forms(&self, _: CallForm) -> Vec<CallForm> {
        Vec::new()
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { result, find, from } = call.parse()?;
        let key = result.replace(|c: char| !c.is_ascii_hexdigit(), "");
        let path = call
            .context
            .conversation_files
            .0
            .join(format!("{key}-{SAVED_NAME}"));
        let Ok(whole) = tokio::fs::read_to_string(path).await else {
            return Err("There is no such result. Copy `result` from the shortened one.".into());
        };
        let wanted = find.to_lowercase();
        let text = whole
            .lines()
            .filter(|line| line.to_lowercase().contains(&wanted))
            .join("\n");
        let start = text.floor_char_boundary(from.unwrap_or(0));
        let rest = &text[start..];
        if rest.is_empty() {
            return Ok("There is nothing more.".into());
        }
        let budget = call
            .budget
            .with_tokens(call.budget.tokens.saturating_sub(FOOTER_TOKENS));
        let fitting = budget.start_of(rest);
        if fitting.len() == rest.len() {
            return Ok(rest.into());
        }
        let shown = fitting.rfind('\n').map_or(fitting, |end| &fitting[..=end]);
        let next = start + shown.len();
        Ok(format!("{}\n[It goes on: give from {next}.]", shown.trim_end()).into())
    }
}

/// The sentence that leads an agent to the result which is saved at this path.
pub fn pointer(call: &Call, saved: &std::path::Path, lines: usize) -> String {
    if call.context.agent.tools.offers(tool_names::READ) {
        return format!(" Read {} for all {lines} lines.", saved.display());
    }
    let file_name = saved.file_name().unwrap_or_default().to_string_lossy();
    let key = file_name.trim_end_matches(&ConversationFiles::given_name(saved));
    let key = key.trim_end_matches('-');
    format!(
        " For the rest, call {}(result, find?) with result {key}.",
        tool_names::SHOW_MORE
    )
}
