//! Has the model write the arguments that code could not.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{Arguments, Form};
use crate::{
    agent::{
        decide::{
            decision::{self, Decision},
            guided::{
                joints,
                server::{Flow, times},
            },
        },
        team::signature,
    },
    domain::message::ToolSpec,
    util::{json, text::search_words},
    when,
};

const MAX_ITEMS: usize = 12;
const MAX_FORM_TOKENS: usize = 400;
const FILLING: &str =
    "Fill in the tool's arguments with the message's own words. Leave out what it does not say.";

impl Form<'_> {
    pub(super) async fn by_the_model(&self, may_be_several: bool) -> Flow<Vec<Arguments>> {
        let properties: Map<_, _> = self
            .open
            .iter()
            .map(|(name, field, _)| ((*name).clone(), (*field).clone()))
            .collect();
        let required: Vec<_> = self
            .open
            .iter()
            .filter(|(.., is_required)| *is_required)
            .map(|(name, ..)| name)
            .collect();
        let form = json!({"type": "object", "properties": properties, "required": required});
        let spec = ToolSpec {
            name: self.action.name.replace(' ', "_"),
            description: self.action.gist(),
            parameters: form.clone(),
        };
        let has_items = may_be_several && joints::items(self.words).len() > 1;
        let (schema, ending) = if has_items {
            let each =
                json!({"type": "array", "items": form, "minItems": 1, "maxItems": MAX_ITEMS});
            (
                decision::form(&json!({"each": each})),
                "\nOne form for each item.",
            )
        } else {
            (form, "")
        };
        // Shown one in another language, a small model would translate English words.
        let is_english = search_words::seems_english(self.words);
        let examples = examples().into_iter().take(if is_english { 2 } else { 3 });
        let lines = [
            format!("Tool: {}", signature::line(&spec, &[])),
            self.sources.clone(),
            format!("Message: {}{ending}", self.words_to_fill_from()),
        ];
        let text = lines.iter().filter(|line| !line.is_empty()).join("\n");
        let examples = examples.map(|(text, form)| (text.to_owned(), form));
        let decision = Decision::new("Filling in a form", FILLING, examples);
        let prompt = decision.prompt(&text, schema, MAX_FORM_TOKENS);
        let filled = decision::decide(self.errand.model(), &prompt).await?;
        let forms = if has_items {
            json::items(&filled["each"])
        } else {
            std::slice::from_ref(&filled)
        };
        let forms: Vec<_> = forms
            .iter()
            .filter_map(Value::as_object)
            .unique()
            .cloned()
            .collect();
        Ok(if forms.is_empty() {
            vec![Arguments::new()]
        } else {
            forms
        })
    }

    /// Without those for a time, where other arguments take that.
    fn words_to_fill_from(&self) -> String {
        let mut words = self.words.to_owned();
        if !times::fields(self.action).is_empty() {
            for mention in when::mentions(self.words, &self.errand.now) {
                words = words.replace(&mention.words, "…");
            }
        }
        words
    }
}

/// The last is not in English.
fn examples() -> [(&'static str, Value); 3] {
    [
        (
            "Tool: invite(guest, note?): Invite a guest.\nMessage: ask Aunt Edith to come, would you",
            json!({"guest": "Aunt Edith"}),
        ),
        (
            "Tool: sow(plant, rows?: integer): Sow a plant.\nMessage: Sow peas and kale in the garden.\nOne form for each item.",
            json!({"each": [{"plant": "peas"}, {"plant": "kale"}]}),
        ),
        (
            "Tool: order_part(part, count?: integer): Order a spare part.\nMessage: Bestell zwei Keilriemen beim Händler.",
            json!({"part": "Keilriemen", "count": 2}),
        ),
    ]
}
