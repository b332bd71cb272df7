//! `Remember` and `Recall`. Their scope comes from where the request was made, never from the model.

use async_trait::async_trait;

use super::{Call, Intent, Tool, ToolError, ToolResult, notes, spec};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    util::{text, time},
};

pub struct Remember;

#[async_trait]
impl Tool for Remember {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::REMEMBER,
            "Save a lasting note. replaces: a piece of an outdated note.",
            &["text", "replaces?"],
        )
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Converse, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        call.blocking(|call| {
            let (context, request) = (&call.context, &call.context.turn.request);
            let file = notes::of_agent(&context.config, &context.agent, request.place.scope());
            notes::keep(
                &file,
                call.text("text"),
                call.text("replaces"),
                &request.person,
            )?;
            Ok("Noted.".into())
        })
        .await
    }
}

pub struct Recall;

#[async_trait]
impl Tool for Recall {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::RECALL,
            "Search earlier conversations here.",
            &["query"],
        )
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let (context, query) = (&call.context, call.text("query").to_owned());
        let scope = context.turn.request.place.scope();
        let hits = context
            .store
            .read(move |db| db.recall(scope, &query, 6))
            .await?;
        if hits.iter().any(|hit| hit.shared) {
            context.mark_shared().await?;
        }
        let lines = hits.iter().map(|hit| {
            format!(
                "[{}, {}] {}",
                time::local(hit.at, &context.config.zone),
                hit.speaker,
                text::clip(&text::one_line(&hit.excerpt), 500)
            )
        });
        Ok(if hits.is_empty() {
            "Nothing found. Try other words.".to_owned()
        } else {
            lines.collect::<Vec<_>>().join("\n")
        }
        .into())
    }
}
