//! Has the model choose calls under its tools' schemas.

use itertools::Itertools;
use serde_json::{Value, json};

use super::hand_over::LastExchange;
use crate::{
    agent::{
        attempt::Attempt,
        call_form::{CallForm, ChosenCalls},
        error::RunError,
        prompt::{self, CallStyle, History, PromptPrefix},
        repair, repeats,
        toolset::{Section, Toolset},
    },
    domain::{
        message::{Message, Prompt, ToolCall},
        step::{self, Step},
        tool_names,
    },
};

const MAX_CALLS: usize = 12;
/// Without an example, a small model spends seconds on indenting its JSON, and joins two items in
/// one call.
const EXAMPLE: (&str, &str) = (
    "Show the format, for a tool invite(name) and the message: Invite Ann and Bo.",
    r#"{"calls":[{"tool":"invite","args":{"name":"Ann"}},{"tool":"invite","args":{"name":"Bo"}}]}"#,
);

/// How many calls the model may choose.
#[derive(Clone, Copy)]
pub enum Need<'a> {
    /// At least one.
    Call,
    /// At least one, for this part of the message.
    CallFor(&'a str),
    /// Any number, before any has been made.
    CallOrNone,
    /// Any number, after results.
    More,
}

/// Chooses among one set of forms.
pub struct Worker<'a> {
    attempt: &'a Attempt<'a>,
    forms: Vec<CallForm>,
    last_exchange: Option<&'a LastExchange>,
}

/// A worker's answer is asked for after the same start, so that the host reads each result once.
pub fn prefix(toolset: &Toolset, forms: Vec<CallForm>) -> PromptPrefix {
    let lines = forms.iter().map(CallForm::line).join("\n");
    let can_load_skills = forms.iter().any(|form| form.tool == tool_names::SKILL);
    let has_remote_tools = forms.iter().any(|form| {
        let tool = toolset.tool(&form.tool);
        tool.is_some_and(|tool| tool.server.is_some())
    });
    let applies = |section| match section {
        Section::SkillList => can_load_skills,
        Section::ServerInstructions => has_remote_tools,
        other => other.applies_without_tools(),
    };
    let (question, answer) = EXAMPLE;
    let messages = vec![
        toolset.system_message(applies, &format!("Your tools:\n{lines}")),
        Message::user(question),
        Message::Assistant(answer.to_owned()),
    ];
    PromptPrefix {
        start: Prompt::plain(messages),
        calls: CallStyle::Chosen(forms),
    }
}

/// Whether a model that was asked for words has chosen calls once more.
pub fn is_a_choice(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix('{');
    rest.is_some_and(|rest| rest.trim_start().starts_with("\"calls\""))
}

impl<'a> Worker<'a> {
    pub fn new(
        attempt: &'a Attempt<'a>,
        forms: Vec<CallForm>,
        last_exchange: Option<&'a LastExchange>,
    ) -> Self {
        Self {
            attempt,
            forms,
            last_exchange,
        }
    }

    /// The calls that would bring something new. A choice that cannot be read has none.
    pub async fn choose(&self, need: Need<'_>) -> Result<Vec<ToolCall>, RunError> {
        let prompt = match need {
            Need::Call => self.prompt(),
            Need::CallFor(part) => {
                let instruction = format!("Do only this part: {part}");
                self.prompt().followed_by(repair::defuse(&instruction))
            }
            Need::CallOrNone => self.prompt().followed_by(
                r#"If that needs a tool, call it. If you can answer from the above, say {"calls":[]}."#,
            ),
            Need::More => self.prompt().followed_by(
                r#"If my message needs another call, make it. If not, say {"calls":[]}."#,
            ),
        };
        let prompt = prompt.held_to(self.schema(need));
        let Some(chosen) = self.attempt.decide::<ChosenCalls>(&prompt).await? else {
            return Ok(Vec::new());
        };

        let steps = self.attempt.journal.own_steps();
        let mut calls: Vec<ToolCall> = Vec::new();
        for chosen in chosen.calls.into_iter().take(MAX_CALLS) {
            let call = self.attempt.fit_to_store(chosen.into_call(&self.forms));
            let is_new = !calls.iter().any(|other| other.same_as(&call))
                && !repeats::is_done_already(&steps, &call)
                && !was_prefetched(&steps, &call);
            if is_new {
                calls.push(call);
            }
        }
        Ok(calls)
    }

    /// The run's own steps. Of the conversation before them, only the last exchange is shown.
    fn prompt(&self) -> Prompt {
        let attempt = self.attempt;
        let entries = attempt.journal.entries();
        let mut history = History::of(&entries);
        history
            .entries
            .retain(|entry| entry.run == attempt.agent_run.run.id);
        let background = self.last_exchange.map(LastExchange::as_background);
        let mut steps = history.entries.iter().map(|entry| &entry.step);
        if steps.any(|step| matches!(step, Step::Input { .. })) {
            history.summary = background.as_deref();
        }
        prompt::build(&prefix(attempt.toolset, self.forms.clone()), &history)
    }

    fn schema(&self, need: Need) -> Value {
        let min_calls = match need {
            Need::Call | Need::CallFor(_) => 1,
            Need::CallOrNone | Need::More => 0,
        };
        let calls = json!({
            "type": "array",
            "items": {"anyOf": self.forms.iter().map(CallForm::schema).collect::<Value>()},
            "minItems": min_calls,
            "maxItems": MAX_CALLS,
        });
        json!({"type": "object", "properties": {"calls": calls}, "required": ["calls"]})
    }
}

/// Whether the call would only read again, from its start, what came with the task.
fn was_prefetched(steps: &[Step], call: &ToolCall) -> bool {
    let arguments = &call.arguments;
    let target = arguments["path"].as_str().or(arguments["url"].as_str());
    let is_first_round = step::calls(steps).next().is_none();
    let reads_on = arguments["offset"].as_u64().is_some_and(|line| line > 1);
    let mut read = step::sources(steps).filter(|source| source.failure.is_none());
    is_first_round
        && !reads_on
        && read.any(|source| source.tool == call.name && Some(source.name.as_str()) == target)
}
