//! Slash commands, their completions, and buttons. Discord wants each acknowledged within three
//! seconds.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::time::timeout;
use tracing::warn;

use super::{
    buttons::ButtonPress,
    menu, reminder,
    responder::{Audience, Responder},
};
use crate::{
    domain::{
        identity::{Person, Place},
        platform::PlatformError,
    },
    engine::{DecideError, commands::Invocation},
    frontends::{
        discord::{
            bot::Bot,
            payload::{Action, CommandUse, Interaction},
            ranks,
        },
        markdown,
    },
};

/// A command that takes longer gets a placeholder first.
const DEFER_AFTER: Duration = Duration::from_secs(1);
const STRANGER: &str =
    "You do not have access to this bot. Its owner can let you in with /access add.";
const UNKNOWN_COMMAND: &str = "That command no longer exists. See /help.";
const NOTHING_TO_STOP: &str = "That has already ended, or is not yours to stop.";

pub async fn handle(bot: Arc<Bot>, interaction: Interaction) {
    let handled = match &interaction.action {
        Action::Run(used) => run_command(&bot, &interaction, used).await,
        Action::Complete(typed) => complete(&bot, &interaction, typed).await,
        Action::Press { button_id } => press_button(&bot, &interaction, button_id).await,
        Action::Other => Ok(()),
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

/// None is a stranger.
async fn caller(bot: &Bot, interaction: &Interaction) -> Result<Option<Caller>, PlatformError> {
    let channel = bot
        .directory
        .channel(interaction.channel_id, interaction.in_guild);
    let place = channel.await?.place;
    let roles = Some(&interaction.roles[..]);
    let person = ranks::person(bot, &interaction.user, roles, &place).await?;
    Ok(person.map(|person| Caller { person, place }))
}

async fn run_command(
    bot: &Bot,
    interaction: &Interaction,
    used: &CommandUse,
) -> Result<(), PlatformError> {
    let mut responder = Responder::new(&bot.rest, interaction);
    let caller = match caller(bot, interaction).await {
        Ok(Some(caller)) => caller,
        Ok(None) => return responder.refuse(STRANGER).await,
        Err(failure) => {
            let why = format!("I cannot see this channel: {failure}. Give me View Channel here.");
            return responder.refuse(&why).await;
        }
    };
    let Some(command) = menu::command(used) else {
        return responder.refuse(UNKNOWN_COMMAND).await;
    };
    let invocation = Invocation {
        command,
        arguments: used.arguments.clone(),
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
    interaction: &Interaction,
    typed: &CommandUse,
) -> Result<(), PlatformError> {
    let responder = Responder::new(&bot.rest, interaction);
    let caller = caller(bot, interaction).await?;
    let names = match caller {
        Some(caller) => completions(bot, &caller.person, typed).await,
        None => None,
    };
    responder.suggest(&names.unwrap_or_default()).await
}

/// None if the command is unknown, or not theirs to use.
async fn completions(bot: &Bot, person: &Person, typed: &CommandUse) -> Option<Vec<String>> {
    let command = menu::command(typed)?;
    if command.owners_only && !person.is_owner() {
        return None;
    }
    let focused = typed.focused.as_deref()?;
    let so_far = typed.arguments.get(focused)?;
    let mut parameters = command.parameters.iter();
    let parameter = parameters.find(|parameter| parameter.name == focused)?;
    Some(bot.engine.completions(parameter.kind, so_far).await)
}

/// What a press changes is shown through the outbox. Only a reminder, whose post is long
/// settled, is changed by the response.
async fn press_button(
    bot: &Bot,
    interaction: &Interaction,
    button_id: &str,
) -> Result<(), PlatformError> {
    let mut responder = Responder::new(&bot.rest, interaction);
    let caller = caller(bot, interaction).await?;
    let Some(Caller { person, place }) = caller else {
        return responder.refuse(STRANGER).await;
    };
    let decided = match ButtonPress::parse(button_id) {
        Some(ButtonPress::Decide(id, verdict)) => bot.engine.decide(&person, id, verdict).await,
        Some(ButtonPress::Choose(id, option)) => bot.engine.choose(&person, id, option).await,
        Some(ButtonPress::Snooze(id)) => {
            let snoozed = bot.engine.snooze(&person, id).await;
            return reminder::answer_press(responder, snoozed.map(Some)).await;
        }
        Some(ButtonPress::Done(id)) => {
            let marked = bot.engine.mark_done(&person, id).await;
            return reminder::answer_press(responder, marked.map(|()| None)).await;
        }
        Some(ButtonPress::Stop(turn))
            if bot.engine.cancel(&person, place.address, Some(turn)) > 0 =>
        {
            Ok(())
        }
        Some(ButtonPress::Stop(_)) | None => return responder.refuse(NOTHING_TO_STOP).await,
    };
    match decided {
        Ok(()) => responder.acknowledge().await,
        Err(DecideError::Store(error)) => Err(error.into()),
        Err(refusal) => responder.refuse(&refusal.to_string()).await,
    }
}
