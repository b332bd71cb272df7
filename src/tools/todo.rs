//! `TodoWrite`: the plan that people see while an agent works.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Call, Intent, Tool, ToolError, ToolResult, spec};
use crate::{
    domain::{effect::Effect, event::EventKind, message::ToolSpec, tool_names},
    util::text,
};

pub struct TodoWrite;

#[async_trait]
impl Tool for TodoWrite {
    fn spec(&self) -> ToolSpec {
        let mut spec = spec(
            tool_names::TODO_WRITE,
            "Set or update your plan.",
            &["todos"],
        );
        let status = json!({"type": "string", "description": "pending, in_progress or completed"});
        let step = json!({"type": "object", "properties": {"content": {"type": "string"}, "status": status}, "required": ["content"]});
        spec.parameters["properties"]["todos"] = json!({"type": "array", "items": step});
        spec
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Plan, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let mark = |step: &Value| match text::folded(step["status"].as_str().unwrap_or_default())
            .as_str()
        {
            "completed" | "complete" | "done" => '✓',
            "inprogress" | "doing" => '▸',
            _ => '·',
        };
        let steps = call.arguments["todos"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        let content = |step: &Value| {
            text::clip(
                &text::one_line(step["content"].as_str().unwrap_or_default()),
                100,
            )
        };
        call.context.events.emit(EventKind::Plan(
            steps
                .iter()
                .map(|step| format!("{} {}", mark(step), content(step)))
                .collect(),
        ));
        Ok(match steps.iter().find(|step| mark(step) != '✓') {
            Some(next) => format!("The plan is saved. Next: {}", content(next)),
            None => "Every step is done. Give your answer.".to_owned(),
        }
        .into())
    }
}
