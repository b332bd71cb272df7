//! Puts a server's form to the person, one field to a question.

use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::content;
use crate::{
    domain::{
        asking::{Resolution, in_words},
        event::EventKind,
    },
    mcp::{self, Requester},
    store::StoreError,
    tools::{
        Call,
        asking::{self, Asking},
    },
    util::{coerce, json, text},
};

const ACCEPT: &str = "Accept";
const DECLINE: &str = "Decline";
const MAX_TRIES: usize = 3;

/// The person whom a server's call is made for.
pub struct Person<'a> {
    call: &'a Call,
    tool: &'a str,
    server: &'a str,
    questions: AtomicUsize,
    /// A question that nobody was there to answer.
    unanswerable: Mutex<Option<String>>,
}

/// Why a form is not filled in.
enum Refusal {
    Declined,
    Cancelled,
}

#[async_trait]
impl Requester for Person<'_> {
    fn show_progress(&self, text: &str) {
        self.call.context.events.emit(EventKind::ToolProgress {
            tool: self.tool.to_owned(),
            text: text.to_owned(),
        });
    }

    async fn elicit(&self, question: &Value) -> Value {
        match self.fill_in(question).await {
            Ok(content) => json!({"action": "accept", "content": content}),
            Err(Refusal::Declined) => mcp::declined(),
            Err(Refusal::Cancelled) => json!({"action": "cancel"}),
        }
    }
}

impl<'a> Person<'a> {
    pub fn new(call: &'a Call, tool: &'a str, server: &'a str) -> Self {
        Self {
            call,
            tool,
            server,
            questions: AtomicUsize::new(0),
            unanswerable: Mutex::default(),
        }
    }

    /// Closes a question that the server has given up on. Returns one that nobody could answer.
    pub async fn finish(self) -> Result<Option<String>, StoreError> {
        if self.questions.into_inner() > 0 {
            let context = &self.call.context;
            let run = context.events.run;
            let call = self.call.id.clone();
            context
                .store
                .write(move |db| db.withdraw_questions(run, &call))
                .await?;
        }
        Ok(self.unanswerable.into_inner())
    }

    /// A field with a default keeps it, and the person sees that before anything is sent.
    async fn fill_in(&self, question: &Value) -> Result<Map<String, Value>, Refusal> {
        let schema = &question["requestedSchema"];
        let fields = schema["properties"].as_object().ok_or(Refusal::Declined)?;
        let message = question["message"].as_str().unwrap_or_default();
        let opening = format!(
            "`{}` asks:\n{}",
            text::label(self.server),
            text::quoted(message)
        );

        let mut content = Map::new();
        let mut defaults = Map::new();
        for (name, field) in fields {
            let is_required = json::items(&schema["required"]).iter().any(|it| it == name);
            if let Some(default) = field.get("default").filter(|_| fields.len() > 1) {
                defaults.insert(name.clone(), default.clone());
            } else if is_required || fields.len() == 1 {
                content.insert(name.clone(), self.value_of(&opening, name, field).await?);
            }
        }
        if content.is_empty() || !defaults.is_empty() {
            content.extend(defaults);
            let values = content::as_pairs(&content::row(&content.clone().into()));
            let text = format!("{opening}\n{values}");
            self.ask(text, vec![ACCEPT.to_owned()], true).await?;
        }
        Ok(content)
    }

    async fn value_of(&self, opening: &str, name: &str, field: &Value) -> Result<Value, Refusal> {
        let about = ["title", "description"]
            .iter()
            .filter_map(|key| field[key].as_str())
            .join(": ");
        let question = format!(
            "{opening}\n{}",
            if about.is_empty() { name } else { &about }
        );
        let mut text = question.clone();
        let choices = choices(field);
        let options: Vec<_> = choices.iter().map(|(title, _)| title.clone()).collect();
        for _ in 0..MAX_TRIES {
            let answer = self.ask(text.clone(), options.clone(), false).await?;
            let chosen = choices.iter().find(|(title, _)| *title == answer);
            let value = chosen.map_or_else(|| answer.into(), |(_, value)| value.clone());
            let is_offered = choices.is_empty() || chosen.is_some();
            match coerce::conform(value, field) {
                (Some(value), mismatches) if is_offered && mismatches.is_empty() => {
                    return Ok(value);
                }
                _ => text = format!("That does not fit. {question}"),
            }
        }
        Err(Refusal::Cancelled)
    }

    async fn ask(
        &self,
        text: String,
        mut options: Vec<String>,
        only_options: bool,
    ) -> Result<String, Refusal> {
        options.truncate(asking::MAX_OPTIONS - 1);
        options.push(DECLINE.to_owned());
        let asking = Asking {
            text,
            options,
            only_options,
        }
        .within_limits();
        let key = format!(
            "{} {}",
            self.call.id,
            self.questions.fetch_add(1, Ordering::Relaxed)
        );
        match asking::ask(&self.call.context, &key, &asking).await {
            Ok(Some(Resolution::Answered(answer))) if answer == DECLINE => Err(Refusal::Declined),
            Ok(Some(Resolution::Answered(answer))) => Ok(answer),
            Ok(None) => {
                *self.unanswerable.lock() = Some(in_words(&asking.text, &asking.options));
                Err(Refusal::Declined)
            }
            Ok(Some(Resolution::PassedOver | Resolution::Lapsed)) | Err(_) => {
                Err(Refusal::Cancelled)
            }
        }
    }
}

/// What a field offers, each with its title. A list is given one item.
fn choices(field: &Value) -> Vec<(String, Value)> {
    if field["type"] == "boolean" {
        return vec![
            ("Yes".to_owned(), true.into()),
            ("No".to_owned(), false.into()),
        ];
    }
    let field = field.get("items").unwrap_or(field);
    let plain = json::items(&field["enum"]).iter().enumerate();
    let plain = plain.map(|(position, value)| (&field["enumNames"][position], value));
    let titled = ["oneOf", "anyOf"]
        .iter()
        .flat_map(|key| json::items(&field[key]));
    let all = plain.chain(titled.map(|choice| (&choice["title"], &choice["const"])));
    let with_title = |(title, value): (&Value, &Value)| {
        let title = title
            .as_str()
            .or(value.as_str())
            .map_or_else(|| value.to_string(), str::to_owned);
        (title, value.clone())
    };
    all.map(with_title).collect()
}
