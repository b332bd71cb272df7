//! `AskUserQuestion`, and the one way that a run waits for its person's answer.

use std::time::Duration;

use async_trait::async_trait;
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Context, Intent, Output, Tool, ToolError, ToolResult, guidance::CallForm, spec_of,
};
use crate::{
    domain::{
        asking::{OpenQuestion, Resolution, in_words},
        effect::Effect,
        event::{EventKind, Wait},
        ids::{QuestionId, TurnId},
        message::ToolSpec,
        request::Mode,
        step::CallOutcome,
        tool_names,
    },
    store::{self, Db, StoreError},
    util::{
        text::{self, terms},
        time,
    },
};

/// What the model is told before the person's words.
pub const ANSWERED: &str = "The person answered: ";
/// The way out of a question that would take any message for its answer.
const NEVER_MIND: &str = "Never mind";
const LEFT_ALONE: &str = "I have left that as it is.";
const ANSWER_TIME: Duration = Duration::from_mins(30);
pub const MAX_OPTIONS: usize = 10;
const MAX_QUESTION_CHARACTERS: usize = 1500;
/// What a button holds.
const MAX_OPTION_CHARACTERS: usize = 80;
/// These may stand around an option in a typed answer.
const POLITE_WORDS: [&str; 5] = ["the", "one", "s", "pleas", "thank"];

/// Asks the person, and waits.
pub struct AskUserQuestion;

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    question: String,
    #[serde(default)]
    options: Vec<String>,
    // Code sets it where any other answer would be of no use.
    #[serde(default)]
    #[schemars(skip)]
    only_options: bool,
}

/// A question, before it is put.
#[derive(Clone)]
pub struct Asking {
    pub text: String,
    pub options: Vec<String>,
    /// A message that is none of them is no answer, and gets a turn of its own.
    pub only_options: bool,
}

#[async_trait]
impl Tool for AskUserQuestion {
    fn spec(&self) -> ToolSpec {
        let description = "Ask the person, only if it is unclear which thing they mean.";
        spec_of::<Arguments>(tool_names::ASK_USER_QUESTION, description)
    }

    fn forms(&self, _: CallForm) -> Vec<CallForm> {
        Vec::new()
    }

    fn intent(&self, _: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Ask, ""))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments {
            question,
            options,
            only_options,
        } = call.parse()?;
        if question.trim().is_empty() {
            return Err("`question` is empty.".into());
        }
        let asking = Asking {
            text: question,
            options,
            only_options,
        }
        .within_limits();
        let unanswered = |text: &str| Output::new(CallOutcome::Unanswered, text);
        let mut shown = asking.clone();
        if shown.options.is_empty() {
            shown.options.push(NEVER_MIND.to_owned());
        }
        Ok(match ask(&call.context, &call.id, &shown).await? {
            None => unanswered(&in_words(&asking.text, &asking.options)),
            Some(Resolution::Answered(answer)) if answer == NEVER_MIND => unanswered(LEFT_ALONE),
            Some(Resolution::Answered(answer)) => format!("{ANSWERED}{answer}").into(),
            Some(Resolution::PassedOver) => unanswered(LEFT_ALONE),
            Some(Resolution::Lapsed) => {
                unanswered("I got no answer, so I have left that as it is.")
            }
        })
    }
}

impl Asking {
    pub fn within_limits(self) -> Self {
        let options = self
            .options
            .iter()
            .map(|it| text::clip(&text::one_line(it), MAX_OPTION_CHARACTERS));
        Self {
            text: text::clip(self.text.trim(), MAX_QUESTION_CHARACTERS),
            options: options
                .filter(|it| !it.is_empty())
                .unique()
                .take(MAX_OPTIONS)
                .collect(),
            ..self
        }
    }

    /// The option that a typed answer can only mean.
    fn option_meant_by(&self, typed: &str) -> Option<&String> {
        let exact = self
            .options
            .iter()
            .find(|it| it.eq_ignore_ascii_case(typed.trim()));
        let mut words = terms::of_text(typed);
        words.retain(|word| !POLITE_WORDS.contains(&word.as_str()));
        let has_them = |option: &&String| {
            let own = terms::of_text(option);
            !words.is_empty() && words.iter().all(|word| own.contains(word))
        };
        exact.or_else(|| self.options.iter().filter(has_them).exactly_one().ok())
    }
}

/// Asks once under this key, however often the run is resumed. None where nobody could answer.
pub async fn ask(
    context: &Context,
    key: &str,
    asking: &Asking,
) -> Result<Option<Resolution>, StoreError> {
    let request = &context.turn.request;
    if request.limits.unattended || request.limits.scheduled || request.mode == Mode::Background {
        return Ok(None);
    }
    let address = request.place.address;
    let question = OpenQuestion {
        person: request.person.clone(),
        address,
        reply_to: request.message,
        text: context.mask(&asking.text),
        options: asking
            .options
            .iter()
            .map(|option| context.mask(option))
            .collect(),
        expires: time::from_now(ANSWER_TIME),
    };
    let store = &context.store;
    let run = context.events.run;
    let turn = context.turn.id;
    let key = key.to_owned();
    let (id, expires) = store
        .write(move |db| db.pose(run, turn, &key, &question))
        .await?;

    context.events.emit_wait(Wait::Answer);
    let time_left = time::between(Timestamp::now(), expires);
    let resolution = match tokio::time::timeout(time_left, answer(context, id, asking)).await {
        Ok(resolution) => resolution?,
        Err(_elapsed) => {
            let lapse = store.write(move |db| {
                db.resolve(id, Resolution::Lapsed)?;
                db.resolution(id)
            });
            lapse.await?.unwrap_or(Resolution::Lapsed)
        }
    };
    store
        .until(move |db| Ok((!db.is_overtaken(turn, address)?).then_some(())))
        .await?;
    store.write(move |db| db.stop_waiting(id)).await?;
    context.events.emit(EventKind::Thinking);
    Ok(Some(resolution))
}

/// Waits for a press, or for the person's next message, which is offered to their turn.
async fn answer(
    context: &Context,
    id: QuestionId,
    asking: &Asking,
) -> Result<Resolution, StoreError> {
    let turn = context.turn.id;
    loop {
        let has_news =
            move |db: &Db| Ok(db.resolution(id)?.is_some() || !db.offers(turn)?.is_empty());
        context
            .store
            .until(move |db| has_news(db).map(|has: bool| has.then_some(())))
            .await?;
        let asking = asking.clone();
        let taken = context
            .store
            .write(move |db| take_message(db, id, turn, &asking));
        if let Some(resolution) = taken.await? {
            return Ok(resolution);
        }
    }
}

fn take_message(
    db: &Db,
    id: QuestionId,
    turn: TurnId,
    asking: &Asking,
) -> store::Result<Option<Resolution>> {
    if db.resolution(id)?.is_none()
        && let Some(offer) = db.offers(turn)?.first()
    {
        let typed = &offer.request.text;
        let own_words = Some(typed).filter(|_| !asking.only_options);
        match asking
            .option_meant_by(typed)
            .or(own_words)
            .filter(|_| !offer.request.is_edit)
        {
            Some(answer) => {
                db.take_in(turn, offer)?;
                db.resolve(id, Resolution::Answered(answer.clone()))?;
            }
            None => db.resolve(id, Resolution::PassedOver)?,
        }
    }
    db.resolution(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_answer_picks_an_option_only_if_it_can_mean_no_other() {
        let asking = Asking {
            text: String::new(),
            options: vec!["Ann's red bike".to_owned(), "Bo's red bike".to_owned()],
            only_options: true,
        };
        assert_eq!(
            asking.option_meant_by("Bo's, please"),
            Some(&asking.options[1])
        );
        for typed in ["the red one", "not Bo's", "?"] {
            assert_eq!(asking.option_meant_by(typed), None, "{typed}");
        }
    }
}
