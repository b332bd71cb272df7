//! Has the model write calls under its tools' schemas, where there is nothing to pick from: a file's
//! text, a command, a search, a note.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::{Next, Progress, compose, reading, reminders, tool_fit};
use crate::{
    agent::{
        calls::repeats,
        decide::{
            attempt::{Attempt, Said, Slip},
            chosen_calls::{self, ChosenCall, ChosenCalls},
            decision, repair,
        },
        error::RunError,
        prompt::render::{self, CallStyle, History, PromptPrefix},
        team::{
            signature,
            toolset::{Section, Toolset},
        },
    },
    config::GENERAL_PURPOSE,
    domain::{
        effect::Effect,
        message::{Message, Prompt, ToolCall, ToolSpec},
        reading::Kind,
        step::{self, Reply, Step},
        tool_names,
    },
    tools::guidance::CallForm,
    when,
};

pub const NO_TOOL_FITS: &str = "I have no tool for that, so I did nothing.";
const WHAT_A_JOB_DOES: &str = "Look something up or write a text at a later time.";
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

/// The next calls for a part, among these forms.
pub(super) async fn next(
    attempt: &Attempt<'_>,
    progress: Progress<'_>,
    forms: Vec<CallForm>,
) -> Result<Next, RunError> {
    let is_first = !step::has_calls(progress.steps);
    let worker = Worker {
        attempt,
        progress,
        forms,
    };
    if worker.forms.is_empty() || !worker.could_find_more() {
        return Ok(compose::of_calls(progress));
    }
    let must_call = is_first && worker.must_call();
    let instruction = match (is_first, must_call) {
        (false, _) => Some(ANY_MORE.to_owned()),
        (true, false) => Some(CALL_OR_NONE.to_owned()),
        (true, true) => Some(format!("Do only this part: {}", progress.part.words))
            .filter(|_| progress.part.words != attempt.task.words.trim()),
    };
    let mut prompt = worker.prompt().await?;
    prompt
        .messages
        .extend(instruction.map(|text| Message::user(repair::defuse(&text))));
    let schema = worker.schema(must_call, &prompt);
    let chosen = match attempt
        .connection
        .ask_for_json::<ChosenCalls>(&prompt.held_to(schema))
        .await?
    {
        Said::Usable(chosen) => chosen.calls,
        Said::Slip(slip @ Slip::CutOffCall) => {
            return Ok(Next::Step(attempt.correction(&slip, "")));
        }
        Said::Slip(_) => Vec::new(),
    };
    if must_call && chosen.is_empty() {
        return Ok(Next::Step(attempt.correction(&Slip::NoChoice, "")));
    }
    if must_call && chosen.iter().all(|call| call.tool == WAY_OUT) {
        return Ok(Next::Unfit);
    }
    let mut calls = worker.new_calls(chosen);
    let words = reading::own_words(&progress.part.words);
    if let Some(position) = calls.iter().position(reminders::needs_an_id) {
        let with_ids = match reminders::with_ids(attempt, &calls[position], words).await? {
            Ok(with_ids) => with_ids,
            Err(words) => return Ok(Next::Said(words)),
        };
        calls.retain(|call| !reminders::needs_an_id(call));
        calls.splice(position..position, with_ids);
        calls.retain(|call| !repeats::was_made(progress.steps, call));
    }
    if let [call] = &mut calls[..] {
        *call = reminders::as_follow_up(attempt, call.clone(), words).await?;
    }
    if calls.is_empty() {
        return Ok(compose::of_calls(progress));
    }
    // Any wish with a time in it could be made a job, which would then fail out of sight.
    let is_job =
        |call: &ToolCall| call.name == tool_names::SCHEDULE && call.arguments["action"] == "job";
    if calls.iter().any(is_job)
        && tool_fit::fits(&attempt.connection, &progress.part.words, WHAT_A_JOB_DOES).await?
            == Some(false)
    {
        return Ok(Next::Unfit);
    }
    Ok(Next::Step(Step::Reply(Reply::calling(calls))))
}

/// The agent's instructions, a line for each form, and an example of choosing.
pub fn prefix(toolset: &Toolset, forms: Vec<CallForm>) -> PromptPrefix {
    let lines = forms
        .iter()
        .chain(&way_out(&forms))
        .map(|form| signature::line(&form.shown, &[]))
        .join("\n");
    let can_load_skills = forms.iter().any(|form| form.tool == tool_names::SKILL);
    let applies = |section| match section {
        Section::SkillList => can_load_skills,
        other => other.applies_without_tools(),
    };
    let mut messages = vec![toolset.system_message(applies, &format!("Your tools:\n{lines}"))];
    for (question, answer) in EXAMPLE {
        messages.push(Message::user(question));
        messages.push(Message::Assistant(answer.to_owned()));
    }
    PromptPrefix::new(Prompt::plain(messages), CallStyle::Chosen(forms))
}

/// None unless one of the forms could do harm.
fn way_out(forms: &[CallForm]) -> Option<CallForm> {
    let spec = ToolSpec {
        name: WAY_OUT.to_owned(),
        description: "For a message that has nothing to do with your other tools.".to_owned(),
        parameters: json!({"type": "object", "properties": {}}),
    };
    let harmful = [tool_names::WRITE, tool_names::BASH];
    forms
        .iter()
        .any(|form| harmful.contains(&&*form.tool))
        .then(|| CallForm::of(&spec, WAY_OUT))
}

struct Worker<'a> {
    attempt: &'a Attempt<'a>,
    progress: Progress<'a>,
    forms: Vec<CallForm>,
}

impl Worker<'_> {
    /// Whether the last round brought anything new, and left anything open. Before the first, what
    /// came with the task counts as one.
    fn could_find_more(&self) -> bool {
        let steps = self.progress.steps;
        if !step::has_calls(steps) {
            let all_steps = self.attempt.journal.own_steps();
            let read: Vec<_> = step::read_sources(&all_steps)
                .map(|source| &source.tool)
                .collect();
            let is_used_up =
                |form: &CallForm| read.contains(&&form.tool) || form.only_finds_files();
            return read.is_empty() || !self.forms.iter().all(is_used_up);
        }
        self.attempt.has_turns_for_a_call() && repeats::last_round_left_work(steps)
    }

    /// A worker with nothing at hand could only make something up. One that merely has the default
    /// tools may be there to write or to think.
    fn must_call(&self) -> bool {
        let attempt = self.attempt;
        let agent = attempt.agent;
        let task = attempt.task;
        let has_text_at_hand = step::read_sources(&attempt.journal.own_steps())
            .next()
            .is_some()
            || !task.images.is_empty()
            || !task.attached.is_empty()
            || !attempt.request.files.is_empty();
        let is_meant_to_use_tools = agent.has_chosen_tools || agent.name == GENERAL_PURPOSE;
        attempt.routes() || is_meant_to_use_tools && !has_text_at_hand
    }

    /// The run's own steps. Of the conversation before them, only the last exchange is shown.
    async fn prompt(&self) -> Result<Prompt, RunError> {
        let attempt = self.attempt;
        let entries = attempt.journal.entries();
        let mut history = History::of(&entries);
        history
            .entries
            .retain(|entry| entry.run == attempt.journal.run());
        history
            .entries
            .retain(|entry| !matches!(entry.step, Step::Nudge { .. }));
        let background = attempt
            .surroundings
            .last_exchange()
            .await?
            .map(|last| last.as_background());
        let mut steps = history.entries.iter().map(|entry| &entry.step);
        if steps.any(|step| matches!(step, Step::Input { .. })) {
            history.summary = background.as_deref();
        }
        let mut prefix = prefix(attempt.toolset, self.forms.clone());
        // Code works out times from the person's words, and a model would copy the clock.
        prefix.hides_headings = self
            .forms
            .iter()
            .all(|form| tool_names::CONVERSATION.contains(&&*form.tool));
        Ok(render::build(&prefix, &history))
    }

    fn schema(&self, must_call: bool, prompt: &Prompt) -> Value {
        let mut forms = self.forms.clone();
        // With no address in sight it could only make one up, when it should search.
        let can_search = forms.iter().any(|form| form.tool == tool_names::WEB_SEARCH);
        if can_search && !shows_an_address(prompt) {
            forms.retain(|form| form.tool != tool_names::WEB_FETCH);
        }
        let is_harmless = |form: &CallForm| !self.would_change(form);
        if self.progress.part.kind == Kind::Question && forms.iter().any(is_harmless) {
            forms.retain(is_harmless);
        }
        forms.extend(way_out(&forms).filter(|_| must_call));
        let calls = json!({
            "type": "array",
            "items": {"anyOf": forms.iter().map(chosen_calls::schema).collect::<Value>()},
            "minItems": usize::from(must_call),
            "maxItems": MAX_CALLS,
        });
        let mut form = decision::form(&json!({"calls": calls}));
        form["title"] = "Choosing calls".into();
        form
    }

    /// A command may only look, and is asked about in any case.
    fn would_change(&self, form: &CallForm) -> bool {
        let Some(offered) = self.attempt.toolset.tool(&form.tool) else {
            return false;
        };
        let surroundings = self.attempt.surroundings;
        match surroundings.effect_of(&*offered.tool, form.fixed.clone().into()) {
            Some(effect) => {
                effect.changes_something()
                    && effect != Effect::Shell
                    && !offered.tool.seems_to_read()
            }
            None => [tool_names::WRITE, tool_names::EDIT].contains(&&*form.tool),
        }
    }

    /// Asked for more, a small model copies its last calls.
    fn new_calls(&self, chosen: Vec<ChosenCall>) -> Vec<ToolCall> {
        let all_steps = self.attempt.journal.own_steps();
        let is_done_already = |call: &ToolCall| {
            repeats::was_made(self.progress.steps, call)
                || repeats::was_made_ahead(&all_steps, call)
                || repeats::was_prefetched(&all_steps, call)
        };
        let real = chosen
            .into_iter()
            .filter(|call| call.tool != WAY_OUT)
            .take(MAX_CALLS);
        let calls = real.map(|chosen| self.attempt.fit_to_store(chosen.into_call(&self.forms)));
        let calls = calls
            .dedup_by(ToolCall::same_as)
            .filter(|call| !is_done_already(call));
        calls
            .map(|call| self.with_its_time(call, &all_steps))
            .collect()
    }

    /// "An hour before" counts from the time that an earlier part has found.
    fn with_its_time(&self, mut call: ToolCall, steps: &[Step]) -> ToolCall {
        let now = self.attempt.surroundings.now();
        let found = step::said_of_parts(steps)
            .flatten()
            .find_map(|said| when::moment_in(said, &now));
        let shifted = found.and_then(|found| when::shifted_from(&found, &self.progress.part.words));
        if let Some(moment) = shifted.filter(|_| call.arguments["when"].is_string()) {
            call.arguments["when"] = moment.to_string().into();
        }
        call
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
