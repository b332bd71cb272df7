//! The steps of a run, as its journal holds them.

use std::{ops::Not, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    effect::Effect,
    ids::{RunId, StepId},
    message::{PastMessage, ToolCall},
    reading::Part,
    tool_names,
};

/// One thing that happened in a run. `call` is always the id of a call in an earlier reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Step {
    /// Notes that the model had not seen: the lines, and how they were shown.
    Notes { lines: Vec<String>, text: String },
    /// What was answered in other runs, which this one follows on from.
    Earlier { text: String },
    /// The history that came with the request.
    Replayed { messages: Vec<PastMessage> },
    /// The files and pages that the input names, and how they were shown.
    Prefetched { sources: Vec<Source>, text: String },
    /// Subagents, skills or tools that may fit the input, and that the fixed prompt does not show.
    Shortlist { text: String },
    /// What the agent's servers have for this task, and which of them are down. It depends on who
    /// asks, so it never joins a conversation's history.
    Briefing { text: String, down: Vec<String> },
    /// The request or task.
    Input {
        /// The time and the speaker. Formats 1 and 2 have them in the text.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        heading: String,
        text: String,
        images: Vec<PathBuf>,
    },
    /// The requester's next message, or an edit, which came while the run was under way.
    Joined {
        /// What the person wrote.
        words: String,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        heading: String,
        /// How it was shown.
        text: String,
        images: Vec<PathBuf>,
        is_edit: bool,
    },
    /// How a guided model read the message, and what of it is still to be handled.
    Reading { parts: Vec<Part> },
    /// The next part of the reading has been handled. Without words, it needs the model's own.
    PartDone { said: Option<String> },
    /// What the agent said or decided.
    Reply(Reply),
    /// The model's reply was unusable, and this is what it was told.
    Correction {
        text: String,
        /// It was a guided choice, of which a prompt for plain words says nothing.
        #[serde(default, skip_serializing_if = "Not::not")]
        is_of_a_choice: bool,
    },
    /// The model was told to get on with the answer.
    Nudge { text: String },
    /// An owner approved the call.
    Approved { call: String },
    /// The call is about to run, so after a crash it may have.
    Started { call: String },
    /// The call has its result.
    Finished(CallResult),
    /// Stands in for every step up to and including `through`.
    Summary { text: String, through: StepId },
}

/// An agent's answer, or the calls that it wants made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The model's length limit ended it.
    pub cut_off: bool,
    /// What the model thought before it made the calls. It is never shown to people.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    /// The calls pass the whole message on to subagents, whose answers are this run's.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub hands_over: bool,
    /// Format 2 stored this where a reading now says which parts need the model's own words.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub leaves_talk: bool,
}

/// A task's text under its heading, if it has one.
pub fn under(heading: &str, text: &str) -> String {
    if heading.is_empty() {
        text.to_owned()
    } else {
        format!("{heading}\n{text}")
    }
}

impl Reply {
    /// A whole answer.
    pub fn answer(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Calls, and no words.
    pub fn calling(calls: Vec<ToolCall>) -> Self {
        Self {
            calls,
            ..Self::default()
        }
    }
}

/// What came of one call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallResult {
    pub call: String,
    pub text: String,
    #[serde(rename = "end")]
    pub outcome: CallOutcome,
    /// What the call did or would have done. None if it was too malformed to tell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The tool's own sentence for the person, which can stand as the whole answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<String>,
    /// The passages of documents that the text shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Source>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<PathBuf>,
    /// What a server sent, if the text puts it otherwise, or the file that has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
    /// A server's call in words, such as `delete task “Paint the shed”`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wording: Option<String>,
}

impl CallResult {
    /// A result with nothing but its text.
    #[cfg(test)]
    pub fn plain(call: &str, text: &str, outcome: CallOutcome, effect: Option<Effect>) -> Self {
        Self {
            call: call.to_owned(),
            text: text.to_owned(),
            outcome,
            effect,
            confirmation: None,
            sources: Vec::new(),
            images: Vec::new(),
            sent: None,
            wording: None,
        }
    }
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallOutcome {
    /// The tool did its work.
    Worked,
    /// The call was malformed, or the tool could not do it.
    Failed,
    /// The rules or an owner did not let it run.
    Denied,
    /// A subagent answered.
    Answered,
    /// A subagent answered, and that is the caller's answer too.
    Direct,
    /// A subagent stopped early, with what it had found.
    Partial,
    /// It was not run, because it would bring nothing new.
    Repeated,
    /// A question went unanswered, so its text is what the turn ends with.
    Unanswered,
}

impl CallOutcome {
    /// Whether the call failed or was denied.
    #[must_use]
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Denied)
    }
}

/// A file, a page or a passage that a model was shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The tool that read it.
    pub tool: String,
    /// Its path or address.
    pub name: String,
    /// Why it could not be read.
    pub failure: Option<String>,
    /// A passage's words, by which an answer that draws on it is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<String>,
    /// Its copy, if it is an image. The input shows it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<PathBuf>,
}

/// A step with its place in the journal.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: StepId,
    pub run: RunId,
    pub step: Step,
}

impl Step {
    /// The reply, if this is one.
    pub fn as_reply(&self) -> Option<&Reply> {
        match self {
            Self::Reply(reply) => Some(reply),
            _ => None,
        }
    }

    /// The result, if this is one.
    pub fn as_result(&self) -> Option<&CallResult> {
        match self {
            Self::Finished(result) => Some(result),
            _ => None,
        }
    }
}

/// Every call that these steps requested, in order.
pub fn calls(steps: &[Step]) -> impl DoubleEndedIterator<Item = &ToolCall> {
    let replies = steps.iter().filter_map(Step::as_reply);
    replies.flat_map(|reply| &reply.calls)
}

/// Whether these steps requested any call.
pub fn has_calls(steps: &[Step]) -> bool {
    calls(steps).next().is_some()
}

/// The parts of the latest reading among these steps.
pub fn parts(steps: &[Step]) -> &[Part] {
    let latest = steps.iter().rev().find_map(|step| match step {
        Step::Reading { parts } => Some(parts.as_slice()),
        _ => None,
    });
    latest.unwrap_or_default()
}

/// What was said of each part that has been handled. None where the model's words are needed.
pub fn said_of_parts(steps: &[Step]) -> impl Iterator<Item = Option<&str>> {
    steps.iter().filter_map(|step| match step {
        Step::PartDone { said } => Some(said.as_deref()),
        _ => None,
    })
}

/// Whether a message or an edit has joined these steps.
pub fn has_joined(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step, Step::Joined { .. }))
}

/// The result of a call, if it has one yet.
pub fn result_of<'a>(steps: &'a [Step], call: &ToolCall) -> Option<&'a CallResult> {
    let mut results = steps.iter().filter_map(Step::as_result);
    results.rfind(|result| result.call == call.id)
}

/// Every call that has a result, with it, in the order of the calls.
pub fn finished_calls(steps: &[Step]) -> impl DoubleEndedIterator<Item = (&ToolCall, &CallResult)> {
    calls(steps).filter_map(|call| Some((call, result_of(steps, call)?)))
}

/// Every file and page that was prefetched.
pub fn sources(steps: &[Step]) -> impl Iterator<Item = &Source> {
    steps.iter().flat_map(|step| match step {
        Step::Prefetched { sources, .. } => sources.as_slice(),
        _ => &[],
    })
}

/// Every passage of a document that was prefetched or searched for.
pub fn passages(steps: &[Step]) -> impl Iterator<Item = &Source> {
    let results = steps.iter().filter_map(Step::as_result);
    let all = sources(steps).chain(results.flat_map(|result| &result.sources));
    all.filter(|source| source.tool == tool_names::SEARCH_DOCUMENTS)
}

/// Those of the prefetched files and pages that could be read.
pub fn read_sources(steps: &[Step]) -> impl Iterator<Item = &Source> {
    sources(steps).filter(|source| source.failure.is_none())
}
