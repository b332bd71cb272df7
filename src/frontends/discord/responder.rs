//! The answers that a slash command or a button can be given.

use serde_json::{Value, json};
use serenity::{all as api, http::Http};

use super::{markup, rest};
use crate::{domain::platform::PlatformError, frontends::markdown::Attached};

// The kinds of first response.
const REPLY: u8 = 4;
const REPLY_LATER: u8 = 5;
const NO_REPLY: u8 = 6;
const COMPLETIONS: u8 = 8;

const EPHEMERAL: u64 = 1 << 6;
const MAX_COMPLETIONS: usize = 25;
const MAX_COMPLETION_BYTES: usize = 100;

/// Who sees a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Everyone,
    Caller,
}

impl Audience {
    fn flags(self) -> u64 {
        match self {
            Self::Everyone => 0,
            Self::Caller => EPHEMERAL,
        }
    }
}

#[derive(Clone, Copy)]
enum Stage {
    Fresh,
    /// Discord shows a placeholder, and who can see that is settled.
    Deferred(Audience),
    Answered,
}

/// Answers one interaction, and knows which request Discord expects next.
pub struct Responder<'a> {
    http: &'a Http,
    id: api::InteractionId,
    token: &'a str,
    stage: Stage,
}

impl<'a> Responder<'a> {
    pub fn new(http: &'a Http, interaction: &'a api::Interaction) -> Self {
        Self {
            http,
            id: interaction.id(),
            token: interaction.token(),
            stage: Stage::Fresh,
        }
    }

    /// Has Discord show a placeholder until the reply is ready.
    pub async fn defer(&mut self, audience: Audience) -> Result<(), PlatformError> {
        self.stage = Stage::Deferred(audience);
        let data = json!({"flags": audience.flags()});
        self.respond(REPLY_LATER, data).await
    }

    pub async fn say(&mut self, text: &str, audience: Audience) -> Result<(), PlatformError> {
        self.say_with(text, None, audience).await
    }

    /// The file goes with the first message.
    pub async fn say_with(
        &mut self,
        text: &str,
        mut file: Option<Attached>,
        audience: Audience,
    ) -> Result<(), PlatformError> {
        let http = self.http;
        let token = self.token;
        for mut piece in markup::whole(text, "reply.md") {
            if let Some(file) = file.take() {
                piece = piece.with_file(&file.name, file.text.into_bytes());
            }
            let mut body = piece.body();
            match self.stage {
                Stage::Fresh => {
                    body["flags"] = audience.flags().into();
                    let reply = json!({"type": REPLY, "data": body});
                    let files = piece.files();
                    let send = http.create_interaction_response(self.id, token, &reply, files);
                    rest::once(send).await?;
                }
                Stage::Deferred(_) => {
                    let edit = http.edit_original_interaction_response(token, &body, piece.files());
                    rest::once(edit).await?;
                }
                Stage::Answered => {
                    body["flags"] = audience.flags().into();
                    rest::once(http.create_followup_message(token, &body, piece.files())).await?;
                }
            }
            self.stage = Stage::Answered;
        }
        Ok(())
    }

    /// Only the caller learns why, even where everyone can see the placeholder.
    pub async fn refuse(&mut self, why: &str) -> Result<(), PlatformError> {
        if matches!(self.stage, Stage::Deferred(Audience::Everyone)) {
            let not_done = markup::subtext("Not done.");
            self.say(&not_done, Audience::Everyone).await?;
        }
        self.say(why, Audience::Caller).await
    }

    /// Takes a button's press without a word.
    pub async fn acknowledge(&self) -> Result<(), PlatformError> {
        self.respond(NO_REPLY, Value::Null).await
    }

    /// Offers names for the argument that is being typed.
    pub async fn suggest(&self, names: &[String]) -> Result<(), PlatformError> {
        let choices: Value = names
            .iter()
            .filter(|name| name.len() <= MAX_COMPLETION_BYTES)
            .take(MAX_COMPLETIONS)
            .map(|name| json!({"name": name, "value": name}))
            .collect();
        self.respond(COMPLETIONS, json!({"choices": choices})).await
    }

    async fn respond(&self, kind: u8, data: Value) -> Result<(), PlatformError> {
        let http = self.http;
        let body = json!({"type": kind, "data": data});
        rest::once(http.create_interaction_response(self.id, self.token, &body, Vec::new())).await
    }
}
