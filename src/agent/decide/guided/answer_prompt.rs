//! The request for a guided model's answer.

use super::{
    choose::{prefix, routes},
    parts, question, worker,
};
use crate::{
    agent::{
        answer::no_reply,
        decide::{attempt::Attempt, repair},
        prompt::render::{self, History, PromptPrefix},
        team::toolset::Section,
    },
    domain::{
        effect::Effect,
        message::Prompt,
        step::{self, CallOutcome, CallResult, Step},
    },
    util::text,
};

const ANSWER_MESSAGE: &str =
    "Now answer my message briefly, in plain words and with exact numbers.";
const ANSWER_ALL: &str = "Now answer all that I asked briefly, with exact numbers. Where I \
    corrected myself, go by the correction.";
const ANSWER_QUESTION: &str = "Now answer only this, briefly and from those results:";
const FROM_THE_TEXT: &str = "Answer briefly from the text above:";
const CONFIRM: &str = "Confirm it in one short, everyday sentence.";
const PLAIN_PERSONA: &str = "You are a helpful assistant.";
const TELL_DEEDS: &str = "In one short sentence, tell me what you did.";
/// Reading more than this a second time takes too long on a CPU.
const MAX_REREAD_TOKENS: usize = 500;
const MAX_QUESTION_BYTES: usize = 300;
/// A longer result may hold something that the person wants to hear.
const MAX_ACKNOWLEDGEMENT_BYTES: usize = 60;

/// A worker answers best away from its tools and its example, which it would copy. But a long
/// text is in the host's cache after those, and stays there.
pub fn of(attempt: &Attempt, steps: &[Step]) -> Prompt {
    let prefix = prefix(attempt.agent_run, attempt.toolset);
    let chat = attempt.prompt(&attempt.toolset.chat_prefix());
    let tokens = attempt.connection.window().estimator.prompt(&chat);
    if prefix.asks_for_calls() && tokens > MAX_REREAD_TOKENS {
        return attempt
            .prompt(&prefix)
            .followed_by(instruction(attempt, steps));
    }
    // Over a text that came with its task, a small subagent would go on to the length limit.
    let abilities = &attempt.connection.abilities;
    let could_ramble = abilities.is_small()
        && !routes(attempt.agent_run)
        && step::read_sources(steps).next().is_some();
    if !step::has_calls(steps) && !could_ramble {
        // Unless it is pointed to the text, a tiny model says that it has no access to it.
        if abilities.is_tiny() && step::read_sources(steps).next().is_some() {
            return chat.followed_by(from_the_text(attempt));
        }
        return chat;
    }
    let could_claim_more = abilities.is_tiny()
        || abilities.is_small() && parts::may_have_several(last_line(&attempt.task.words));
    if could_claim_more && has_only_acted(attempt, steps) {
        return calls_alone(attempt).followed_by(TELL_DEEDS);
    }
    let before_instruction = if routes(attempt.agent_run) {
        chat
    } else if has_only_acted(attempt, steps) {
        worker::without_clock(attempt.prompt(&confirming_prefix(attempt)))
    } else {
        worker::without_clock(chat)
    };
    before_instruction.followed_by(instruction(attempt, steps))
}

fn from_the_text(attempt: &Attempt) -> String {
    let words = text::clip(&text::one_line(&attempt.task.words), MAX_QUESTION_BYTES);
    repair::defuse(&format!("{FROM_THE_TEXT} {words}"))
}

/// The person's own words, after any about the last exchange.
fn last_line(task: &str) -> &str {
    task.lines().next_back().unwrap_or_default()
}

/// A question is said again, or the model would report all that its results hold.
fn instruction(attempt: &Attempt, steps: &[Step]) -> String {
    if attempt.agent_run.may_stay_quiet() {
        // A small model follows only its latest instruction.
        return format!("{ANSWER_MESSAGE} {}", no_reply::OFFER);
    }
    if step::has_joined(steps) {
        return ANSWER_ALL.to_owned();
    }
    if has_only_acted(attempt, steps) {
        return CONFIRM.to_owned();
    }
    match question::last(&attempt.task.words) {
        Some(question) if step::has_calls(steps) && question.len() <= MAX_QUESTION_BYTES => {
            repair::defuse(&format!("{ANSWER_QUESTION} {question}"))
        }
        _ => ANSWER_MESSAGE.to_owned(),
    }
}

/// Whether the task was an order, and its calls have brought nothing to tell but that they worked.
fn has_only_acted(attempt: &Attempt, steps: &[Step]) -> bool {
    let leaves_talk = |step: &Step| step.as_reply().is_some_and(|reply| reply.leaves_talk);
    step::has_calls(steps)
        && !step::has_joined(steps)
        && !attempt.agent_run.may_stay_quiet()
        && step::finished_calls(steps).all(|(_, result)| is_acknowledgement(result))
        && !steps.iter().any(leaves_talk)
        && question::last(&attempt.task.words).is_none()
}

fn is_acknowledgement(result: &CallResult) -> bool {
    let is_change = |effect: Effect| effect.changes_something() && effect != Effect::Shell;
    result.outcome == CallOutcome::Worked
        && result.effect.is_some_and(is_change)
        && result.text.len() <= MAX_ACKNOWLEDGEMENT_BYTES
}

/// The run's calls without its task, so that what was left undone cannot be reported as done.
fn calls_alone(attempt: &Attempt) -> Prompt {
    let mut entries = attempt.journal.entries().to_vec();
    entries.retain(|entry| {
        let is_about_calls = matches!(entry.step, Step::Reply(_) | Step::Finished(_));
        entry.run == attempt.agent_run.run.id && is_about_calls
    });
    render::build(&confirming_prefix(attempt), &History::of(&entries))
}

/// Without a persona that is only a description: that lists all that the agent can do, which it
/// would report as done too.
fn confirming_prefix(attempt: &Attempt) -> PromptPrefix {
    let mut prefix = attempt.toolset.chat_prefix();
    let agent = attempt.agent_run.agent();
    if agent.prompt == agent.description {
        let is_kept =
            |section: Section| section != Section::Persona && section.applies_without_tools();
        let system = attempt.toolset.system_message(is_kept, PLAIN_PERSONA);
        prefix.start = Prompt::plain(vec![system]);
    }
    prefix
}
