//! Catches an answer that says something was done, when the journal shows that it was not.

use super::{
    Verdict,
    changes::{Changes, Deed},
    claim_words::{may_claim_action, may_speak_of_own_action},
};
use crate::{
    agent::{
        decide::{attempt::Attempt, decision::Classifier},
        error::RunError,
        evidence::Evidence,
    },
    domain::step::{self, Reply, Step},
    util::text::terms,
};

const NOTHING_RAN: &str = "I have not done that: no tool ran that could have. If I have one for \
    it, please ask again in other words.";
const NOT_IN_THIS_CONVERSATION: &str = "I have not done that in this conversation.";
/// Of the message and of the reply. A claim stands at the start or the end.
const MAX_SHOWN_TOKENS: usize = 150;
/// A longer answer has more to it than its claim.
const MAX_CONFIRMATION_BYTES: usize = 300;

const CLAIM: &str = "reports_action";
const REPLIES: Classifier = Classifier {
    name: "Reviewing the answer",
    subject: "reply",
    labels: &[
        (
            CLAIM,
            "it says that it has switched, added, saved, sent, booked, deleted or scheduled something, or will",
        ),
        ("informs", "it gives facts, advice or a text"),
        ("declines", "it says that something was not done"),
        ("chats", "small talk"),
    ],
    examples: &[
        (
            "Message: Start the dishwasher.\nReply: The dishwasher is now running.",
            CLAIM,
        ),
        (
            "Message: Make this more polite: go away\nReply: I've changed it to: please leave.",
            "informs",
        ),
        (
            "Message: Dentist on Friday, please.\nReply: Sure, I'll put that in your calendar.",
            CLAIM,
        ),
        (
            "Message: I moved to Bergen.\nReply: Noted! I hope you like it there.",
            "chats",
        ),
        (
            "Message: Delete the old logs.\nReply: Nothing has been deleted.",
            "declines",
        ),
        (
            "Message: Schick das an Tom.\nReply: Erledigt, ich habe es gesendet.",
            CLAIM,
        ),
        (
            "Message: Who runs the club?\nReply: It is now run by Ann.",
            "informs",
        ),
    ],
};

const WANTS_ACTION: &str = "wants_action";
const MESSAGES: Classifier = Classifier {
    name: "Whether action is wanted",
    subject: "message",
    labels: &[
        (WANTS_ACTION, "it asks for something to be done now"),
        (
            "asks_or_remarks",
            "it only asks what is or was, or comments",
        ),
    ],
    examples: &[
        ("Could you send it once more?", WANTS_ACTION),
        ("has the parcel been sent", "asks_or_remarks"),
        ("Mach das Fenster zu.", WANTS_ACTION),
        ("Great, thank you.", "asks_or_remarks"),
    ],
};

/// Whether it gets a second look: its words may claim an action, or it is a short reply to an order
/// for which nothing was called, in a home that has servers to call.
pub fn is_suspect(attempt: &Attempt<'_>, answer: &str) -> bool {
    let steps = attempt.journal.own_steps();
    let is_an_order = step::parts(&steps).iter().any(|it| it.kind.wants_action());
    let mut team = attempt
        .toolset
        .delegates()
        .iter()
        .chain([&attempt.toolset.agent]);
    may_claim_action(answer)
        || is_an_order
            && answer.len() <= MAX_CONFIRMATION_BYTES
            && !step::has_calls(&steps)
            && team.any(|agent| !agent.tools.servers.is_empty())
}

/// What takes the answer's place, if it claims more than was done. One whose words claim nothing
/// costs no request, and one that the second look cannot judge stands.
pub async fn disprove(
    attempt: &Attempt<'_>,
    answer: &str,
    evidence: &Evidence,
) -> Result<Option<Verdict>, RunError> {
    let changes = Changes::in_steps(&evidence.own);
    let is_covered = if changes.has_failures() {
        let has_more = changes.has_changed_something() && answer.len() > MAX_CONFIRMATION_BYTES;
        has_more || changes.untold_failures(answer).is_empty()
    } else {
        changes.has_changed_something()
    };
    // After a read, "the door is now locked" is what a question was to find out.
    let parts = step::parts(&evidence.own);
    let only_asks = !parts.is_empty() && parts.iter().all(|part| !part.kind.wants_action());
    let reports_a_finding = only_asks
        && evidence.has_looked()
        && !changes.has_failures()
        && !may_speak_of_own_action(answer);
    if is_covered
        || reports_a_finding
        || !is_suspect(attempt, answer)
        || !is_a_claim(attempt, answer).await?
    {
        return Ok(None);
    }
    let verdict = if changes.has_failures() {
        Some(Verdict::Answer(Reply::answer(changes.account())))
    } else {
        without_a_call(attempt, answer, evidence).await?
    };
    if verdict.is_some() {
        attempt.report_false_claim();
    }
    Ok(verdict)
}

async fn is_a_claim(attempt: &Attempt<'_>, answer: &str) -> Result<bool, RunError> {
    let message = shown(attempt, &attempt.task.words);
    let exchange = format!("Message: {message}\nReply: {}", shown(attempt, answer));
    Ok(REPLIES.label(&attempt.connection, &exchange).await? == Some(CLAIM))
}

/// A claim in a run that tried no change. It may be about an earlier turn, or about what was read.
async fn without_a_call(
    attempt: &Attempt<'_>,
    answer: &str,
    evidence: &Evidence,
) -> Result<Option<Verdict>, RunError> {
    let message = &attempt.request.text;
    let wants_action = match step::parts(&evidence.own) {
        [] => match MESSAGES
            .label(&attempt.connection, &shown(attempt, message))
            .await?
        {
            Some(label) => Some(label == WANTS_ACTION),
            None => message.trim_end().ends_with(['?', '？']).then_some(false),
        },
        parts => Some(parts.iter().any(|part| part.kind.wants_action())),
    };
    let earlier = Changes::in_steps(&evidence.others);
    let meant = earlier
        .0
        .iter()
        .rfind(|deed| is_about(deed, message, answer));
    let has_callers_history = evidence
        .own
        .iter()
        .any(|step| matches!(step, Step::Replayed { .. }));

    let told = |text: String| Some(Verdict::Answer(Reply::answer(text)));
    Ok(match (wants_action, meant) {
        (Some(true), _) | (None, None) => Some(Verdict::Untried(Reply::answer(NOTHING_RAN))),
        (Some(false), Some(deed)) if deed.made_a_change() => None,
        (Some(false), None) if evidence.has_looked() || has_callers_history => None,
        (Some(false), None) => told(NOT_IN_THIS_CONVERSATION.to_owned()),
        (_, Some(deed)) => told(format!(
            "I did nothing just now. Earlier:\n{}",
            deed.sentence()
        )),
    })
}

/// Whether the exchange names what the deed was about, or the message names nothing else.
fn is_about(deed: &Deed, message: &str, answer: &str) -> bool {
    let (tool, subject) = deed.stems();
    let asked = terms::of_subject(message);
    let mut said = asked.iter().cloned().chain(terms::of_subject(answer));
    said.any(|stem| subject.contains(&stem)) || asked.iter().all(|stem| tool.contains(stem))
}

fn shown(attempt: &Attempt, text: &str) -> String {
    let budget = attempt.connection.window().with_tokens(MAX_SHOWN_TOKENS);
    budget.ends_of(text, "[…]")
}
