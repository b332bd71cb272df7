//! Slash commands, their completions, and buttons. Discord wants each acknowledged within three
//! seconds.

use std::{pin::pin, sync::Arc, time::Duration};

use serenity::all::{self as api, CommandData, CommandInteraction, ComponentInteraction};
use tokio::time::timeout;
use tracing::warn;

use super::{
    bot::Bot,
    buttons::ButtonPress,
    menu, ranks,
    responder::{Audience, Responder},
};
use crate::{
    domain::{
        identity::{Person, Place},
        ids::ChannelId,
        platform::PlatformError,
    },
    engine::{DecideError, commands::Invocation},
    frontends::markdown,
};

/// A command that takes longer gets a placeholder first.
const DEFER_AFTER: Duration = Duration::from_secs(1);
const STRANGER: &str =
    "You do not have access to this bot. Its owner can let you in with /access add.";
const UNKNOWN_COMMAND: &str = "That command no longer exists. See /help.";
const NOTHING_TO_STOP: &str = "That has already ended, or is not yours to stop.";

pub async fn handle(bot: Arc<Bot>, interaction: api::Interaction) {
    let responder = Responder::new(&bot.http, &interaction);
    let handled = match &interaction {
        api::Interaction::Command(used) => run_command(&bot, used, responder).await,
        api::Interaction::Autocomplete(typed) => complete(&bot, typed, responder).await,
        api::Interaction::Component(pressed) => press_button(&bot, pressed, responder).await,
        _ => Ok(()),
    };
    if let Err(failure) = handled {
        warn!("A command or button went unanswered: {failure}.");
    }
}

/// Who used a command or a button, and where.
struct Caller {
    person: Person,
    place: Place,
}

/// None is a stranger. Outside a guild there is no `member`.
async fn caller(
    bot: &Bot,
    user: &api::User,
    member: Option<&api::Member>,
    channel: api::ChannelId,
) -> Result<Option<Caller>, PlatformError> {
    let channel = ChannelId(channel.get());
    let in_guild = member.is_some();
    let place = bot.directory.channel(channel, in_guild).await?.place;
    let roles = match member {
        Some(member) => &member.roles[..],
        None => &[],
    };
    let person = ranks::person(bot, user, Some(roles), &place).await?;
    Ok(person.map(|person| Caller { person, place }))
}

async fn run_command(
    bot: &Bot,
    used: &CommandInteraction,
    mut responder: Responder<'_>,
) -> Result<(), PlatformError> {
    let caller = match caller(bot, &used.user, used.member.as_deref(), used.channel_id).await {
        Ok(Some(caller)) => caller,
        Ok(None) => return responder.refuse(STRANGER).await,
        Err(failure) => {
            let why = format!("I cannot see this channel: {failure}. Give me View Channel here.");
            return responder.refuse(&why).await;
        }
    };
    let Some((command, arguments)) = menu::read(&used.data) else {
        return responder.refuse(UNKNOWN_COMMAND).await;
    };
    let invocation = Invocation {
        command,
        arguments,
        person: caller.person,
        place: caller.place,
    };
    let audience = if command.public {
        Audience::Everyone
    } else {
        Audience::Caller
    };

    let mut work = pin!(bot.engine.command(&invocation));
    let outcome = if let Ok(outcome) = timeout(DEFER_AFTER, &mut work).await {
        outcome
    } else {
        // The command is carried out even if Discord has given up on us.
        let (outcome, _) = tokio::join!(work, responder.defer(audience));
        outcome
    };
    match outcome {
        Ok(reply) => {
            let text = markdown::render(&reply, &bot.engine.config().secrets);
            let file = markdown::attached(&reply);
            responder.say_with(&text, file, audience).await
        }
        Err(refusal) => responder.refuse(&refusal.to_string()).await,
    }
}

async fn complete(
    bot: &Bot,
    typed: &CommandInteraction,
    responder: Responder<'_>,
) -> Result<(), PlatformError> {
    let caller = caller(bot, &typed.user, typed.member.as_deref(), typed.channel_id).await?;
    let names = match caller {
        Some(caller) => completions(bot, &caller.person, &typed.data).await,
        None => None,
    };
    responder.suggest(&names.unwrap_or_default()).await
}

/// None if the command is unknown, or not theirs to use.
async fn completions(bot: &Bot, person: &Person, data: &CommandData) -> Option<Vec<String>> {
    let (command, _) = menu::read(data)?;
    if command.owners_only && !person.is_owner() {
        return None;
    }
    let focused = data.autocomplete()?;
    let mut parameters = command.parameters.iter();
    let parameter = parameters.find(|parameter| parameter.name == focused.name)?;
    Some(bot.engine.completions(parameter.kind, focused.value).await)
}

/// What a press changes is shown through the outbox, like everything else.
async fn press_button(
    bot: &Bot,
    pressed: &ComponentInteraction,
    mut responder: Responder<'_>,
) -> Result<(), PlatformError> {
    let member = pressed.member.as_ref();
    let caller = caller(bot, &pressed.user, member, pressed.channel_id).await?;
    let Some(Caller { person, place }) = caller else {
        return responder.refuse(STRANGER).await;
    };
    match ButtonPress::parse(&pressed.data.custom_id) {
        Some(ButtonPress::Decide(id, verdict)) => {
            match bot.engine.decide(&person, id, verdict).await {
                Ok(()) => responder.acknowledge().await,
                Err(DecideError::Store(error)) => Err(error.into()),
                Err(refusal) => responder.refuse(&refusal.to_string()).await,
            }
        }
        Some(ButtonPress::Stop(turn)) => {
            let cancelled = bot.engine.cancel(&person, place.address, Some(turn));
            if cancelled > 0 {
                responder.acknowledge().await
            } else {
                responder.refuse(NOTHING_TO_STOP).await
            }
        }
        None => responder.refuse(NOTHING_TO_STOP).await,
    }
}
