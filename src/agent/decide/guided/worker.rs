//! Has the model choose calls under its tools' schemas.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::{last_exchange::LastExchange, question};
use crate::{
    agent::{
        calls::repeats,
        decide::{
            attempt::{Attempt, Said, Slip},
            call_form::{CallForm, ChosenCall, ChosenCalls},
            repair,
        },
        error::RunError,
        prompt::render::{self, CallStyle, History, PromptPrefix},
        team::toolset::{Section, Toolset},
    },
    domain::{
        message::{Message, Prompt, ToolCall, ToolSpec},
        step::{self, Reply, Step},
        tool_names,
    },
};

const MAX_CALLS: usize = 12;
/// Without an example, a small model spends seconds on indenting its JSON, joins two items in one
/// call, and repeats a call after its result.
const EXAMPLE: [(&str, &str); 2] = [
    (
        "Example, with a tool invite(name): Invite Ann and Bo.",
        concat!(
            r#"{"calls":[{"tool":"invite","args":{"name":"Ann"}},"#,
            r#"{"tool":"invite","args":{"name":"Bo"}}]}"#
        ),
    ),
    (
        "Result of invite: ok\nResult of invite: ok\n\nAny call still missing?",
        r#"{"calls":[]}"#,
    ),
];
const ANY_MORE: &str = "Any call still missing?";
const CALL_OR_NONE: &str =
    r#"If that needs a tool, call it. If you can answer from the above, say {"calls":[]}."#;
/// Forced to call, a model that was given the wrong message would change something at random.
const WAY_OUT: &str = "unrelated";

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

/// What the model chose to do next.
pub enum Choice {
    Calls(Reply),
    /// No call is needed, or none that would bring anything new.
    Answer,
    /// A call was needed, and the model found that none fits.
    Decline,
    /// Its choice cannot be used.
    Slip(Slip),
}

impl Need<'_> {
    fn requires_a_call(self) -> bool {
        matches!(self, Self::Call | Self::CallFor(_))
    }
}

/// Chooses among one set of forms.
pub struct Worker<'a> {
    attempt: &'a Attempt<'a>,
    forms: Vec<CallForm>,
    last_exchange: Option<&'a LastExchange>,
}

/// The agent's instructions, a line for each form, and an example of choosing.
pub fn prefix(toolset: &Toolset, forms: Vec<CallForm>) -> PromptPrefix {
    let mut lines = forms.iter().map(CallForm::line).join("\n");
    let can_load_skills = forms.iter().any(|form| form.tool == tool_names::SKILL);
    let has_remote_tools = forms.iter().any(|form| is_remote(toolset, form));
    if needs_a_way_out(toolset, &forms) {
        lines = format!("{lines}\n{}", way_out().line());
    }
    let applies = |section| match section {
        Section::SkillList => can_load_skills,
        Section::ServerInstructions => has_remote_tools,
        other => other.applies_without_tools(),
    };
    let mut messages = vec![toolset.system_message(applies, &format!("Your tools:\n{lines}"))];
    for (question, answer) in EXAMPLE {
        messages.push(Message::user(question));
        messages.push(Message::Assistant(answer.to_owned()));
    }
    PromptPrefix {
        start: Prompt::plain(messages),
        calls: CallStyle::Chosen(forms),
    }
}

fn is_remote(toolset: &Toolset, form: &CallForm) -> bool {
    toolset
        .tool(&form.tool)
        .is_some_and(|tool| tool.server.is_some())
}

/// Whether the tool's server marks others as read-only, but not this one.
fn is_known_to_change(toolset: &Toolset, form: &CallForm) -> bool {
    let Some(offered) = toolset.tool(&form.tool) else {
        return false;
    };
    let mut of_its_server = toolset
        .tools()
        .filter(|other| other.server == offered.server);
    !offered.tool.seems_to_read() && of_its_server.any(|other| other.tool.seems_to_read())
}

/// The prompt without its lines of time and speaker, which a small model copies.
pub fn without_clock(mut prompt: Prompt) -> Prompt {
    for message in &mut prompt.messages {
        if let Message::User { text, .. } = message {
            *text = repair::without_header(text).to_owned();
        }
    }
    prompt
}

fn needs_a_way_out(toolset: &Toolset, forms: &[CallForm]) -> bool {
    let can_do_harm = |form: &CallForm| {
        is_remote(toolset, form) || [tool_names::WRITE, tool_names::BASH].contains(&&*form.tool)
    };
    forms.iter().any(can_do_harm)
}

fn way_out() -> CallForm {
    let spec = ToolSpec {
        name: WAY_OUT.to_owned(),
        description: "For a message that has nothing to do with your other tools.".to_owned(),
        parameters: json!({"type": "object", "properties": {}}),
    };
    CallForm::of(&spec, WAY_OUT)
}

/// Whether a model that was asked for words has gone on in the manner of its calls.
pub fn is_like_a_call(text: &str) -> bool {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\{\s*"(calls|tool|result)"\s*:"#).expect("the pattern is valid")
    });
    CALL.is_match(text)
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

    /// Asks the model which calls to make now.
    pub async fn choose(&self, need: Need<'_>) -> Result<Choice, RunError> {
        let prompt = match need {
            Need::Call => self.prompt(),
            Need::CallFor(part) => {
                let instruction = format!("Do only this part: {part}");
                self.prompt().followed_by(repair::defuse(&instruction))
            }
            Need::CallOrNone => self.prompt().followed_by(CALL_OR_NONE),
            Need::More => self.prompt().followed_by(ANY_MORE),
        };
        let schema = self.schema(need, &prompt);
        let prompt = prompt.held_to(schema);
        let chosen = match self.attempt.ask_for_json::<ChosenCalls>(&prompt).await? {
            Said::Usable(chosen) => chosen.calls,
            Said::Slip(Slip::CutOffCall) => return Ok(Choice::Slip(Slip::CutOffCall)),
            Said::Slip(_) => Vec::new(),
        };
        if chosen.is_empty() && need.requires_a_call() {
            return Ok(Choice::Slip(Slip::NoChoice));
        }
        if need.requires_a_call() && chosen.iter().all(|call| call.tool == WAY_OUT) {
            return Ok(Choice::Decline);
        }
        let calls = self.new_calls(chosen);
        if calls.is_empty() {
            return Ok(Choice::Answer);
        }
        Ok(Choice::Calls(Reply::calling(calls)))
    }

    /// Those of the calls that would bring something new.
    fn new_calls(&self, chosen: Vec<ChosenCall>) -> Vec<ToolCall> {
        let steps = self.attempt.journal.own_steps();
        let mut calls: Vec<ToolCall> = Vec::new();
        let real = chosen.into_iter().filter(|call| call.tool != WAY_OUT);
        for chosen in real.take(MAX_CALLS) {
            let call = self.attempt.fit_to_store(chosen.into_call(&self.forms));
            let is_new = !calls.iter().any(|other| other.same_as(&call))
                && !repeats::is_done_already(&steps, &call)
                && !was_prefetched(&steps, &call);
            if is_new {
                calls.push(call);
            }
        }
        calls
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
        let prompt = render::build(&prefix(attempt.toolset, self.forms.clone()), &history);
        // Code works out a reminder's time from the person's words.
        let only_schedules = |form: &CallForm| form.tool == tool_names::SCHEDULE;
        if self.forms.iter().all(only_schedules) {
            without_clock(prompt)
        } else {
            prompt
        }
    }

    fn schema(&self, need: Need, prompt: &Prompt) -> Value {
        let mut forms = self.forms.clone();
        // With no address in sight it could only make one up, when it should search.
        let can_search = forms.iter().any(|form| form.tool == tool_names::WEB_SEARCH);
        if can_search && !shows_an_address(prompt) {
            forms.retain(|form| form.tool != tool_names::WEB_FETCH);
        }
        if question::only_asks(&self.attempt.task.words) {
            forms.retain(|form| !is_known_to_change(self.attempt.toolset, form));
        }
        if need.requires_a_call() && needs_a_way_out(self.attempt.toolset, &forms) {
            forms.push(way_out());
        }
        let calls = json!({
            "type": "array",
            "items": {"anyOf": forms.iter().map(CallForm::schema).collect::<Value>()},
            "minItems": usize::from(need.requires_a_call()),
            "maxItems": MAX_CALLS,
        });
        json!({"type": "object", "properties": {"calls": calls}, "required": ["calls"]})
    }
}

fn shows_an_address(prompt: &Prompt) -> bool {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"://|[a-z0-9]\.[a-z]{2}").expect("the pattern is valid"));
    prompt.messages.iter().any(|message| match message {
        Message::System(text) => text.contains("://"),
        Message::User { text, .. } => ADDRESS.is_match(text),
        _ => false,
    })
}

/// Whether the call would only read again, from its start, what came with the task.
fn was_prefetched(steps: &[Step], call: &ToolCall) -> bool {
    let arguments = &call.arguments;
    let target = arguments["path"].as_str().or(arguments["url"].as_str());
    let is_first_round = !step::has_calls(steps);
    let reads_on = arguments["offset"].as_u64().is_some_and(|line| line > 1);
    let mut read = step::read_sources(steps);
    is_first_round
        && !reads_on
        && read.any(|source| source.tool == call.name && Some(source.name.as_str()) == target)
}
