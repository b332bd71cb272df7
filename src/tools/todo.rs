//! `TodoWrite`: the plan that people see while an agent works.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Intent, Tool, ToolError, ToolResult,
    guidance::{self, Purpose},
    spec_of,
};
use crate::{
    domain::{effect::Effect, event::EventKind, message::ToolSpec, tool_names},
    util::text,
};

const MAX_TODO_CHARACTERS: usize = 100;

/// Shows the agent's plan, and reminds the model of its next step.
pub struct TodoWrite;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    todos: Vec<Todo>,
}

#[derive(Deserialize, JsonSchema)]
struct Todo {
    content: String,
    #[schemars(description = "pending, in_progress or completed")]
    #[serde(default)]
    status: String,
}

#[derive(PartialEq, Eq)]
enum Progress {
    Pending,
    Underway,
    Done,
}

#[async_trait]
impl Tool for TodoWrite {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(tool_names::TODO_WRITE, "Set or update your plan.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Plan, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { todos } = call.parse()?;
        let plan = todos.iter().map(Todo::line).collect();
        call.context.events.emit(EventKind::Plan(plan));
        match todos.iter().find(|todo| todo.progress() != Progress::Done) {
            Some(next) => Ok(format!("The plan is saved. Next: {}", next.summary()).into()),
            None => Ok("Every step is done. Give your answer.".into()),
        }
    }
}

impl Todo {
    fn progress(&self) -> Progress {
        match text::folded(&self.status).as_str() {
            "completed" | "complete" | "done" => Progress::Done,
            "inprogress" | "doing" => Progress::Underway,
            _ => Progress::Pending,
        }
    }

    fn summary(&self) -> String {
        text::clip(&text::one_line(&self.content), MAX_TODO_CHARACTERS)
    }

    fn line(&self) -> String {
        let mark = match self.progress() {
            Progress::Pending => '·',
            Progress::Underway => '▸',
            Progress::Done => '✓',
        };
        format!("{mark} {}", self.summary())
    }
}
