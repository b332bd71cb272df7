//! The answers that a slash command or a button can be given.

use serde_json::{Value, json};

use crate::{
    domain::platform::PlatformError,
    frontends::{
        discord::{
            connect::rest::{Content, Rest},
            payload::Interaction,
            send::markup,
        },
        markdown::Attached,
    },
};

// The kinds of first response.
const REPLY: u8 = 4;
const REPLY_LATER: u8 = 5;
const NO_REPLY: u8 = 6;
const UPDATE_MESSAGE: u8 = 7;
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
    rest: &'a Rest,
    interaction: &'a Interaction,
    stage: Stage,
}

impl<'a> Responder<'a> {
    pub fn new(rest: &'a Rest, interaction: &'a Interaction) -> Self {
        Self {
            rest,
            interaction,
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
        let Self {
            rest, interaction, ..
        } = *self;
        for mut piece in markup::whole(text, "reply.md") {
            if let Some(file) = file.take() {
                piece = piece.with_file(&file.name, file.text.into_bytes());
            }
            let mut body = piece.body();
            match self.stage {
                Stage::Fresh => {
                    body["flags"] = audience.flags().into();
                    let reply = json!({"type": REPLY, "data": body});
                    rest.respond(interaction, piece.content(&reply)).await?;
                }
                Stage::Deferred(_) => {
                    rest.edit_response(interaction, piece.content(&body))
                        .await?;
                }
                Stage::Answered => {
                    body["flags"] = audience.flags().into();
                    rest.follow_up(interaction, piece.content(&body)).await?;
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

    /// Takes a button's press, and all buttons off its message.
    pub async fn remove_buttons(&mut self) -> Result<(), PlatformError> {
        self.stage = Stage::Answered;
        let data = json!({"components": [], "allowed_mentions": {"parse": []}});
        self.respond(UPDATE_MESSAGE, data).await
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
        let json = &json!({"type": kind, "data": data});
        let content = Content { json, file: None };
        self.rest.respond(self.interaction, content).await
    }
}
