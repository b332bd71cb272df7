//! What code does before a model answers in its own words: it queries a [`table`], works out a sum,
//! has a long text read whole, or finds a document among the [`titles`].

mod filters;
mod table;
pub mod titles;

use serde_json::json;

use super::{Next, Progress, reading};
use crate::{
    agent::{
        answer::parts_read,
        context::on_demand::Sum,
        decide::{
            attempt::Attempt,
            decision::{self, Classifier, Decision},
        },
        error::RunError,
    },
    domain::{
        message::ToolCall,
        reading::Kind,
        step::{self, Reply, Step},
        tool_names,
    },
    tools::ConversationFiles,
};

const MAX_EXPRESSION_TOKENS: usize = 80;
const CALCULATING: &str = "Write the arithmetic that answers the message, and do not work it out. If it needs none, write \"\".";
const SUMS: [(&str, &str); 4] = [
    (
        "Paint is 24.90 a tin, with 10% off. What do 3 tins cost?",
        "3 * (24.90 - 10%)",
    ),
    ("Did Apollo 11 land in 1969?", ""),
    (
        "Rent of 940 goes up by 3.5%, and two of us share it.",
        "(940 + 3.5%) / 2",
    ),
    ("Wie viel sind 17 mal 23?", "17 * 23"),
];

const WHOLE: &str = "whole_text";
const NEEDS: Classifier = Classifier {
    name: "How much to read",
    subject: "message",
    labels: &[
        (WHOLE, "it is about all of an attached text"),
        ("one_point", "it asks about one matter in it"),
    ],
    examples: &[
        ("Give me the gist of this.", WHOLE),
        ("When is the deadline for entries?", "one_point"),
        ("Worum geht es hier?", WHOLE),
        ("Does it mention parking, and is that free?", "one_point"),
    ],
};

/// None if there is nothing to do but what the part's handler would.
pub(super) async fn next(
    attempt: &Attempt<'_>,
    progress: Progress<'_>,
) -> Result<Option<Next>, RunError> {
    let words = reading::own_words(&progress.part.words);
    let first_call = step::calls(progress.steps)
        .next()
        .map(|call| call.name.as_str());
    match first_call {
        None | Some(tool_names::QUERY_TABLE) => {}
        Some(tool_names::CALCULATE | tool_names::SUMMARIZE) => return Ok(Some(Next::Talk)),
        Some(_) => return Ok(None),
    }
    if matches!(progress.part.kind, Kind::Remark | Kind::Prohibition)
        || !attempt.has_turns_for_a_call() && first_call.is_none()
    {
        return Ok(None);
    }
    if let Some(next) = table::next(attempt, progress, words).await? {
        return Ok(Some(next));
    }
    let mut call = whole_text(attempt, words).await?;
    if call.is_none() {
        call = calculation(attempt, words).await?;
    }
    Ok(call.map(|call| calling(attempt, call)))
}

fn calling(attempt: &Attempt, call: ToolCall) -> Next {
    Next::Step(Step::Reply(Reply::calling(vec![
        attempt.fit_to_store(call),
    ])))
}

async fn whole_text(attempt: &Attempt<'_>, words: &str) -> Result<Option<ToolCall>, RunError> {
    let steps = attempt.journal.own_steps();
    let partly_read = parts_read::all(&steps);
    let Some((name, _)) = partly_read
        .first()
        .filter(|(name, _)| !name.contains("://"))
    else {
        return Ok(None);
    };
    if attempt.toolset.tool(tool_names::SUMMARIZE).is_none()
        || NEEDS.label(&attempt.connection, words).await? != Some(WHOLE)
    {
        return Ok(None);
    }
    let mut attached = attempt.request.files.iter();
    let attached = attached.find(|path| ConversationFiles::was_sent_as(path, name));
    let path = attached.map_or_else(|| (*name).to_owned(), |path| path.display().to_string());
    Ok(Some(ToolCall::new(
        tool_names::SUMMARIZE,
        json!({"path": path, "focus": words}),
    )))
}

async fn calculation(attempt: &Attempt<'_>, words: &str) -> Result<Option<ToolCall>, RunError> {
    let sum = Sum::of(words, &attempt.surroundings.now())
        .filter(|_| attempt.toolset.tool(tool_names::CALCULATE).is_some());
    let expression = match sum {
        None => return Ok(None),
        Some(Sum::Days(first, last)) => format!("{last} - {first}"),
        Some(Sum::OfNumbers) => {
            let examples =
                SUMS.map(|(message, sum)| (message.to_owned(), json!({"expression": sum})));
            let form = decision::form(&json!({"expression": {"type": "string"}}));
            let decision = Decision::new("Writing a sum", CALCULATING, examples);
            let prompt = decision.prompt(words, form, MAX_EXPRESSION_TOKENS);
            decision::decide(&attempt.connection, &prompt).await?["expression"]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        }
    };
    let is_arithmetic = expression.contains(['+', '-', '*', '/', '%', '^', '(']);
    Ok(is_arithmetic
        .then(|| ToolCall::new(tool_names::CALCULATE, json!({"expression": expression}))))
}
