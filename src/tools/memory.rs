//! `Remember` and `Recall`. Their scope is where the request was made, never the model's choice.

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Context, Intent, Output, Tool, ToolError, ToolResult,
    guidance::{self, CallForm, Purpose},
    notes::{self, NoteError},
    signature::Author,
    spec_of,
};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    util::{text, time},
};

const MAX_HITS: usize = 6;
const MAX_EXCERPT_CHARACTERS: usize = 500;

/// Adds a note to those that the agent is shown in later conversations.
pub struct Remember;

#[derive(Deserialize, JsonSchema)]
struct RememberArguments {
    text: String,
    #[serde(default)]
    replaces: String,
}

#[async_trait]
impl Tool for Remember {
    fn spec(&self) -> ToolSpec {
        spec_of::<RememberArguments>(
            tool_names::REMEMBER,
            "Save a lasting note. replaces: a piece of an outdated note.",
        )
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::REMEMBERING)
    }

    fn forms(&self, whole: CallForm) -> Vec<CallForm> {
        vec![
            whole
                .called("save_note", "Keep a fact, such as: Tom has a red bike.")
                .asking_for(&["text"]),
            whole
                .called("delete_note", "Forget the note that contains this word.")
                .asking_for(&["replaces"])
                .fixing("text", ""),
        ]
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Converse, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let context = &call.context;
        let turn = context.turn.clone();
        let is_shared = context.store.read(move |db| db.is_shared(&turn)).await?;
        let arguments: RememberArguments = call.parse()?;
        let confirmation = match text::one_line(&arguments.text).as_str() {
            "" => "I have deleted that note.".to_owned(),
            note => format!("I have saved this note: {note}"),
        };

        let for_task = context.clone();
        let keep = tokio::task::spawn_blocking(move || keep_note(&for_task, &arguments, is_shared));
        match keep.await.map_err(|_| "The tool failed on this input.")? {
            Ok(()) => Ok(Output::confirmed("Noted.", confirmation)),
            Err(refusal) => {
                if refusal.shows_others_words() {
                    context.mark_shared().await?;
                }
                Err(refusal.to_string().into())
            }
        }
    }
}

fn keep_note(
    context: &Context,
    note: &RememberArguments,
    is_shared: bool,
) -> Result<(), NoteError> {
    let request = &context.turn.request;
    let person = &request.person;
    let author = if !person.is_owner() {
        Author::Member(&person.name)
    } else if is_shared {
        Author::OwnerAmongOthers
    } else {
        Author::Owner
    };
    let now = context.config.now();
    let file = notes::of_agent(&context.config, &context.agent, request.scope());
    notes::keep(&file, &note.text, &note.replaces, author, now.date())
}

/// Searches what was said in earlier turns.
pub struct Recall;

#[derive(Deserialize, JsonSchema)]
struct RecallArguments {
    query: String,
}

#[async_trait]
impl Tool for Recall {
    fn spec(&self) -> ToolSpec {
        spec_of::<RecallArguments>(tool_names::RECALL, "Search earlier conversations here.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::OLD_CHATS)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let RecallArguments { query } = call.parse()?;
        let context = &call.context;
        let scope = context.turn.request.scope();
        let hits = context
            .store
            .read(move |db| db.recall(scope, &query, MAX_HITS))
            .await?;
        if hits.is_empty() {
            return Ok("Nothing found. Try other words.".into());
        }
        if hits.iter().any(|hit| hit.shared) {
            context.mark_shared().await?;
        }
        let mut lines = hits.iter().map(|hit| {
            let time = time::local(hit.at, &context.config.zone);
            let excerpt = text::clip(&text::one_line(&hit.excerpt), MAX_EXCERPT_CHARACTERS);
            format!("[{time}, {}] {excerpt}", hit.speaker)
        });
        Ok(lines.join("\n").into())
    }
}
