//! Slash commands, their completions, and buttons. Discord wants each acknowledged within three seconds.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};
use serenity::all::{
    self as api, ButtonStyle, CommandInteraction, ComponentInteraction, Interaction,
};
use tracing::warn;

use super::{Bot, markup, menu, rest, sender::Button};
use crate::{
    domain::{
        approval::Verdict,
        identity::{Person, Place},
        ids::{ApprovalId, ChannelId, TurnId},
        platform::PlatformError,
    },
    engine::commands::Invocation,
};

const EPHEMERAL: u64 = 1 << 6;
const REPLY: u8 = 4;
const REPLY_LATER: u8 = 5;
const NO_REPLY: u8 = 6;
const COMPLETIONS: u8 = 8;
const STRANGER: &str =
    "You do not have access to this bot. Its owner can let you in with /access add.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ButtonPress {
    Stop(TurnId),
    Decide(ApprovalId, Verdict),
}

impl ButtonPress {
    pub fn button(self) -> Button {
        let (label, style, id) = match self {
            Self::Stop(turn) => ("Stop", ButtonStyle::Secondary, turn.0),
            Self::Decide(id, Verdict::Approve) => ("Approve", ButtonStyle::Success, id.0),
            Self::Decide(id, Verdict::Always) => ("Always", ButtonStyle::Secondary, id.0),
            Self::Decide(id, Verdict::Deny | Verdict::Lapsed) => {
                ("Deny", ButtonStyle::Danger, id.0)
            }
        };
        Button {
            id: format!("{label}:{id}"),
            label,
            style,
        }
    }

    fn parse(custom_id: &str) -> Option<Self> {
        let id = custom_id.split_once(':')?.1.parse().ok()?;
        let decisions = [Verdict::Approve, Verdict::Always, Verdict::Deny]
            .map(|verdict| Self::Decide(ApprovalId(id), verdict));
        decisions
            .into_iter()
            .chain([Self::Stop(TurnId(id))])
            .find(|press| press.button().id == custom_id)
    }
}

pub async fn register(bot: Arc<Bot>) {
    let menu = menu::entries();
    if let Err(failure) = rest::retrying(|| bot.http.create_global_commands(&menu)).await {
        warn!(
            "The slash commands could not be registered: {failure}. The next start will try again."
        );
    }
}

pub async fn handle(bot: Arc<Bot>, interaction: Interaction) {
    let answer = Answer {
        bot: &bot,
        id: interaction.id(),
        token: interaction.token(),
    };
    let handled = match &interaction {
        Interaction::Command(command) => run(&answer, command).await,
        Interaction::Autocomplete(command) => complete(&answer, command).await,
        Interaction::Component(component) => press(&answer, component).await,
        _ => Ok(()),
    };
    if let Err(failure) = handled {
        warn!("A command or button went unanswered: {failure}.");
    }
}

struct Answer<'a> {
    bot: &'a Bot,
    id: api::InteractionId,
    token: &'a str,
}

impl Answer<'_> {
    async fn caller(
        &self,
        user: &api::User,
        member: Option<&api::Member>,
        channel: api::ChannelId,
    ) -> Result<Option<(Person, Place)>, PlatformError> {
        let place = self
            .bot
            .directory
            .channel(ChannelId(channel.get()), member.is_some())
            .await?
            .place;
        Ok(self
            .bot
            .person(
                user,
                Some(member.map_or(&[], |member| &member.roles)),
                &place,
            )
            .await?
            .map(|person| (person, place)))
    }

    async fn acknowledge(&self, kind: u8, data: Value) -> Result<(), PlatformError> {
        let body = json!({"type": kind, "data": data});
        self.bot
            .http
            .create_interaction_response(self.id, self.token, &body, Vec::new())
            .await
            .map_err(|error| rest::sort(&error))
    }

    async fn say(&self, text: &str, private: bool, mut stage: Stage) -> Result<(), PlatformError> {
        let (http, failed) = (&self.bot.http, |error| rest::sort(&error));
        for piece in markup::whole(text, "reply.md") {
            let mut body = piece.body();
            if stage != Stage::Deferred {
                body["flags"] = if private { EPHEMERAL } else { 0 }.into();
            }
            match std::mem::replace(&mut stage, Stage::Answered) {
                Stage::Fresh => self.acknowledge(REPLY, body).await?,
                Stage::Deferred => {
                    http.edit_original_interaction_response(self.token, &body, piece.files())
                        .await
                        .map_err(failed)?;
                }
                Stage::Answered => {
                    http.create_followup_message(self.token, &body, piece.files())
                        .await
                        .map_err(failed)?;
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Fresh,
    /// Discord shows a placeholder, and who can see that is settled.
    Deferred,
    Answered,
}

async fn run(answer: &Answer<'_>, used: &CommandInteraction) -> Result<(), PlatformError> {
    let caller = answer
        .caller(&used.user, used.member.as_deref(), used.channel_id)
        .await;
    let call = match (caller, menu::read(&used.data)) {
        (Ok(Some((person, place))), Some((command, arguments))) => Ok(Invocation {
            command,
            arguments,
            person,
            place,
        }),
        (Ok(Some(_)), None) => Err("That command no longer exists. See /help.".to_owned()),
        (Ok(None), _) => Err(STRANGER.to_owned()),
        (Err(failure), _) => Err(format!(
            "I cannot see this channel: {failure}. Give me View Channel here."
        )),
    };
    let call = match call {
        Ok(call) => call,
        Err(refusal) => return answer.say(&refusal, true, Stage::Fresh).await,
    };
    let (mut work, public) = (
        std::pin::pin!(answer.bot.engine.command(&call)),
        call.command.public,
    );
    let (reply, stage) =
        if let Ok(reply) = tokio::time::timeout(Duration::from_secs(1), &mut work).await {
            (reply, Stage::Fresh)
        } else {
            let defer = answer.acknowledge(
                REPLY_LATER,
                json!({"flags": if public { 0 } else { EPHEMERAL }}),
            );
            // The command is carried out even if Discord has given up on us.
            (tokio::join!(work, defer).0, Stage::Deferred)
        };
    match reply {
        Ok(text) => answer.say(&text, !public, stage).await,
        Err(refusal) if public && stage == Stage::Deferred => {
            answer.say("-# Not done.", false, stage).await?;
            answer
                .say(&refusal.to_string(), true, Stage::Answered)
                .await
        }
        Err(refusal) => answer.say(&refusal.to_string(), true, stage).await,
    }
}

async fn complete(answer: &Answer<'_>, used: &CommandInteraction) -> Result<(), PlatformError> {
    let caller = answer
        .caller(&used.user, used.member.as_deref(), used.channel_id)
        .await?;
    let mut names = Vec::new();
    if let (Some((person, _)), Some((command, _)), Some(focused)) =
        (caller, menu::read(&used.data), used.data.autocomplete())
        && let Some(parameter) = command
            .parameters
            .iter()
            .find(|parameter| parameter.name == focused.name)
        && (person.is_owner() || !command.owners_only)
    {
        names = answer
            .bot
            .engine
            .completions(parameter.kind, focused.value)
            .await;
    }
    let choices = names
        .iter()
        .filter(|name| name.len() <= 100)
        .take(25)
        .map(|name| json!({"name": name, "value": name}));
    answer
        .acknowledge(COMPLETIONS, json!({"choices": choices.collect::<Value>()}))
        .await
}

async fn press(answer: &Answer<'_>, used: &ComponentInteraction) -> Result<(), PlatformError> {
    let engine = &answer.bot.engine;
    let refusal = match (
        answer
            .caller(&used.user, used.member.as_ref(), used.channel_id)
            .await?,
        ButtonPress::parse(&used.data.custom_id),
    ) {
        (None, _) => Some(STRANGER),
        (Some((person, _)), Some(ButtonPress::Decide(id, verdict))) => {
            engine.decide(&person, id, verdict).await?
        }
        (Some((person, place)), Some(ButtonPress::Stop(turn)))
            if engine.cancel(&person, place.address, Some(turn)) > 0 =>
        {
            None
        }
        _ => Some("That has already ended, or is not yours to stop."),
    };
    // What a press changes is shown through the outbox, like everything else.
    match refusal {
        Some(text) => answer.say(text, true, Stage::Fresh).await,
        None => answer.acknowledge(NO_REPLY, Value::Null).await,
    }
}
