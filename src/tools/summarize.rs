//! `Summarize`: all of a file, for the gate to have summarised piece by piece.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    Call, Intent, Output, Tool, ToolError, ToolResult, guidance::CallForm, read::Read, spec_of,
};
use crate::domain::{message::ToolSpec, tool_names};

/// Reads all of a long text. The rules for `Read` bind it too.
pub struct Summarize;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    path: String,
    #[serde(default)]
    focus: String,
}

#[async_trait]
impl Tool for Summarize {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::SUMMARIZE,
            "Read all of a long file, and get its gist.",
        )
    }

    fn forms(&self, _: CallForm) -> Vec<CallForm> {
        Vec::new()
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Read.intent(call)
    }

    fn outlasts_a_restart(&self) -> bool {
        true
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { path, focus } = call.parse()?;
        let whole = Call {
            arguments: json!({"path": path, "offset": 1, "markup": false}),
            budget: call.budget.with_tokens(u32::MAX as usize),
            ..call.clone()
        };
        Ok(Output {
            summary_focus: Some(focus),
            ..Read.run(&whole).await?
        })
    }
}
