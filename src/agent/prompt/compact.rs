//! Keeps a run within its window by summarising old exchanges, seldom and in large steps: every
//! summary costs a full reading of the prompt.

use itertools::Itertools;

use super::render::{self, History, PromptPrefix};
use crate::{
    agent::{
        agent_run::AgentRun,
        context::saved_notes,
        decide::{connection::ModelConnection, repair::ReplyParser},
        error::RunError,
        journal::Journal,
    },
    domain::{
        event::Wait,
        ids::StepId,
        message::{Message, Prompt, ToolCall},
        step::{self, Entry, Step},
    },
    model::{ModelError, TokenBudget},
};

const SUMMARISE: &str = "Summarise everything so far for your own later use: who asked for what, \
    facts, names, paths, results and what is still open. Be brief, and call no tool.";
const GAP: &str = "[…]";
const MAX_SUMMARY_TOKENS: usize = 2048;
const MAX_ROOM_FOR_REPLY: usize = 8192;
const MIN_REQUEST_TOKENS: usize = 100;

/// How badly room is needed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Urgency {
    /// Nobody is waiting, so it is done early.
    Idle,
    /// The next request must leave room for a reply.
    Due,
    /// The server has refused the request.
    Overflowed,
}

impl Urgency {
    /// The largest prompt that is left alone.
    fn limit(self, window: usize) -> usize {
        match self {
            Self::Idle => window * 7 / 10,
            Self::Due => window - (window / 5).min(MAX_ROOM_FOR_REPLY),
            Self::Overflowed => 0,
        }
    }

    /// How much of the newest history stays as it is.
    fn kept_tokens(self, window: usize) -> usize {
        match self {
            Self::Idle | Self::Due => window / 6,
            Self::Overflowed => 0,
        }
    }
}

/// Shortens one run's history for one model.
pub struct Compaction<'a> {
    pub agent_run: &'a AgentRun,
    pub journal: &'a Journal,
    pub connection: &'a ModelConnection<'a>,
    /// What the history follows in the run's requests.
    pub prefix: PromptPrefix,
}

impl Compaction<'_> {
    pub async fn compact_if_needed(&self, urgency: Urgency) -> Result<(), RunError> {
        let window = self.connection.window();
        let entries = self.journal.entries();
        let history = History::of(&entries);
        let size = window
            .estimator
            .prompt(&render::build(&self.prefix, &history));
        if size <= urgency.limit(window.tokens) {
            return Ok(());
        }

        let is_pressing = urgency == Urgency::Overflowed || size > window.tokens;
        let kept_tokens = urgency.kept_tokens(window.tokens);
        let Some(cut) = self.cut(&history.entries, kept_tokens, is_pressing) else {
            return match entries.last() {
                Some(last) if urgency == Urgency::Overflowed => {
                    self.halve_request(&history, last.id).await
                }
                _ => Ok(()),
            };
        };
        let old = History {
            summary: history.summary,
            entries: history.entries[..cut].to_vec(),
        };
        let budget = window.with_tokens((window.tokens / 8).min(MAX_SUMMARY_TOKENS));
        // With a huge fixed prompt there may be little to gain, at every step.
        if !is_pressing && self.tokens(&old.entries) < 2 * budget.tokens {
            return Ok(());
        }

        self.agent_run.emit_wait(Wait::Summary);
        let gist = self.summarise(&old, budget).await?;
        let through = old.entries[cut - 1].id;
        let task = self.covered_task(&entries, through);
        let text = format!("[Summary of what came before]\n{gist}{task}");
        self.journal.append(Step::Summary { text, through }).await?;
        if urgency != Urgency::Idle {
            saved_notes::tell_new(self.agent_run, self.journal).await?;
        }
        Ok(())
    }

    /// There is only the request itself, so that is what must shrink.
    async fn halve_request(&self, history: &History<'_>, through: StepId) -> Result<(), RunError> {
        let window = self.connection.window();
        let request = transcript(history);
        let half = (window.estimator.text(&request) / 2).max(MIN_REQUEST_TOKENS);
        let files = &self.agent_run.context.conversation_files;
        let text = files
            .fit("message.txt", request, window.with_tokens(half))
            .await;
        Ok(self.journal.append(Step::Summary { text, through }).await?)
    }

    /// The run's task word for word, if the summary would otherwise swallow it.
    fn covered_task(&self, entries: &[Entry], through: StepId) -> String {
        let covered = entries
            .iter()
            .filter(|entry| self.is_own(entry) && entry.id <= through);
        let mut task = String::new();
        for entry in covered {
            match &entry.step {
                Step::Input { heading, text, .. } => {
                    task = format!("\n\n[The latest request]\n{}", step::under(heading, text));
                }
                Step::Joined { heading, text, .. } => {
                    task = format!("{task}\n{}", step::under(heading, text));
                }
                _ => {}
            }
        }
        task
    }

    /// How many steps to summarise. A cut falls before a turn, or before a reply of this run, and
    /// so never inside a call.
    fn cut(&self, entries: &[&Entry], kept_tokens: usize, is_pressing: bool) -> Option<usize> {
        let is_own_reply = |entry: &&Entry| self.is_own(entry) && entry.step.as_reply().is_some();
        let first_own_reply = entries.iter().position(is_own_reply);
        // Before its first reply the run has only its request, which it still needs.
        let first_old = entries
            .iter()
            .position(|entry| !self.is_own(entry) || is_own_reply(entry))?;
        let is_boundary = |position: &usize| {
            let starts_a_turn = entries[*position].run != entries[position - 1].run;
            let is_later_reply =
                is_own_reply(&entries[*position]) && first_own_reply != Some(*position);
            starts_a_turn || is_later_reply
        };

        let mut best = None;
        let mut kept = 0;
        for boundary in (first_old + 1..entries.len()).rev().filter(is_boundary) {
            kept += self.tokens(&entries[boundary..best.unwrap_or(entries.len())]);
            if kept > kept_tokens && best.is_some() {
                break;
            }
            best = Some(boundary);
        }
        if best.is_none() && is_pressing && first_own_reply.is_some() {
            return Some(entries.len());
        }
        best
    }

    fn is_own(&self, entry: &Entry) -> bool {
        entry.run == self.agent_run.run.id
    }

    fn tokens(&self, entries: &[&Entry]) -> usize {
        let bare = PromptPrefix::new(Prompt::default(), self.prefix.calls.clone());
        let history = History {
            summary: None,
            entries: entries.to_vec(),
        };
        let estimator = self.connection.window().estimator;
        estimator.prompt(&render::build(&bare, &history))
    }

    /// Asks at the end of the prompt that the host has cached. Failing that, asks about a
    /// shortened transcript without tools. Failing that too, the ends of the transcript must do.
    async fn summarise(&self, old: &History<'_>, budget: TokenBudget) -> Result<String, RunError> {
        let window = self.connection.window();
        let transcript = transcript(old);
        let cached = render::build(&self.prefix, old).followed_by(SUMMARISE);
        let system = cached.messages[0].clone();
        let shortened = window.part(2).ends_of(&transcript, GAP);
        let plain = Prompt::plain(vec![system]).followed_by(format!("{shortened}\n\n{SUMMARISE}"));
        for prompt in [cached, plain] {
            let fits = window.estimator.prompt(&prompt) + budget.tokens <= window.tokens;
            if fits && let Some(text) = self.plain_text(&prompt.limited_to(budget.tokens)).await? {
                return Ok(budget.ends_of(&self.agent_run.mask(&text), GAP));
            }
        }
        Ok(budget.ends_of(&transcript, GAP))
    }

    /// None if the model gave anything else.
    async fn plain_text(&self, prompt: &Prompt) -> Result<Option<String>, RunError> {
        match self.connection.send(prompt, &mut |_| ()).await {
            Ok(completion) if completion.calls.is_empty() => {
                let mut parser = ReplyParser::default();
                parser.push(&completion.text);
                Ok(parser.into_text())
            }
            Ok(_) | Err(RunError::Model(ModelError::Overflow | ModelError::Garbled(_))) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

fn transcript(history: &History) -> String {
    let called = |call: &ToolCall| format!("(called {} {})", call.name, call.arguments);
    let line = |message: Message| match message {
        Message::System(text) | Message::User { text, .. } => text,
        Message::Assistant(text) => format!("You: {text}"),
        Message::Calls { calls, .. } => format!("You: {}", calls.iter().map(called).join(" ")),
        Message::Tool { text, .. } => format!("Result: {text}"),
    };
    let messages = render::build(&PromptPrefix::default(), history).messages;
    messages.into_iter().map(line).join("\n")
}
