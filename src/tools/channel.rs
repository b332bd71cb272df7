//! `ReadChannel` and `SendFile`.

use async_trait::async_trait;
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Intent, Output, Tool, ToolError, ToolResult, arguments,
    guidance::{self, Purpose},
    paths::ResolvedPath,
    spec_of,
};
use crate::{
    domain::{
        effect::Effect, identity::Rank, message::ToolSpec, outbox::OutboxItem,
        platform::ChannelMessage, tool_names,
    },
    util::{files::MIB, text, time},
};

/// Discord's limit.
const MAX_UPLOAD_BYTES: u64 = 10 * MIB;
const MIN_MESSAGES: usize = 50;
const MAX_MESSAGES: usize = 300;

/// Shows what people have said in the channel, also when they did not speak to the bot.
pub struct ReadChannel;

#[derive(Deserialize, JsonSchema)]
struct ReadArguments {
    #[serde(default)]
    since: String,
    #[serde(default, deserialize_with = "arguments::count")]
    limit: Option<usize>,
}

#[async_trait]
impl Tool for ReadChannel {
    fn spec(&self) -> ToolSpec {
        spec_of::<ReadArguments>(
            tool_names::READ_CHANNEL,
            "Read this channel's recent messages. since: such as 6h.",
        )
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::OLD_CHATS)
    }

    fn outlasts_a_restart(&self) -> bool {
        true
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let ReadArguments { since, limit } = call.parse()?;
        let context = &call.context;
        let zone = &context.config.zone;
        let start = start_time(&since, zone)?;
        let most = limit.unwrap_or(MAX_MESSAGES).min(MAX_MESSAGES);
        let platform = context
            .platform
            .as_ref()
            .ok_or("There is no channel here.")?;
        let history = platform
            .history(
                &context.turn.request.place,
                start.unwrap_or(Timestamp::UNIX_EPOCH),
                most,
            )
            .await;
        let mut messages = history.map_err(|failure| {
            format!("{failure}. The bot needs the Read Message History permission.")
        })?;

        let fetched = messages.len();
        if start.is_none() && limit.is_none() {
            messages.drain(..first_missed(&messages, &context.turn.request.person.name));
        }
        if messages
            .iter()
            .any(|message| message.rank == Some(Rank::Member))
        {
            context.mark_shared().await?;
        }
        let mut text = transcript(&messages, zone);
        if fetched == MAX_MESSAGES && messages.len() == fetched {
            text = format!("{text}\n[Only the latest {MAX_MESSAGES} messages. Say so.]");
        }
        Ok(Output {
            summary_focus: Some(String::new()),
            ..text.into()
        })
    }
}

/// The position after the person's last message but the one that asks, or that of the latest few.
fn first_missed(messages: &[ChannelMessage], person: &str) -> usize {
    let latest_few = messages.len().saturating_sub(MIN_MESSAGES);
    let before_asking = &messages[..messages.len().saturating_sub(1)];
    let last_own = before_asking
        .iter()
        .rposition(|message| message.speaker == person);
    last_own.unwrap_or(0).min(latest_few)
}

fn start_time(since: &str, zone: &TimeZone) -> Result<Option<Timestamp>, String> {
    match since.trim().trim_end_matches(" ago") {
        "" => Ok(None),
        "today" => {
            let now = Timestamp::now().to_zoned_datetime(zone.clone());
            Ok(Some(now.start_of_day().unwrap_or(now).timestamp()))
        }
        length => Ok(Some(time::ago(time::duration(length)?))),
    }
}

fn transcript(messages: &[ChannelMessage], zone: &TimeZone) -> String {
    if messages.is_empty() {
        return "No messages in that time.".to_owned();
    }
    let mut lines = Vec::new();
    for message in messages.iter().filter(|message| message.rank.is_some()) {
        let time = time::local(message.at, zone);
        let text = message.text.replace('\n', "\n  ");
        lines.push(format!("[{time}, {}] {text}", message.speaker));
    }
    let from_strangers = messages.len() - lines.len();
    if from_strangers > 0 {
        let count = text::plural(from_strangers, "message");
        lines.push(format!("[{count} from strangers left out.]"));
    }
    lines.join("\n")
}

/// Posts a file where the request was made.
pub struct SendFile;

#[derive(Deserialize, JsonSchema)]
struct SendArguments {
    path: String,
}

#[async_trait]
impl Tool for SendFile {
    fn spec(&self) -> ToolSpec {
        spec_of::<SendArguments>(tool_names::SEND_FILE, "Post a file in the chat.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::SENDING)
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let SendArguments { path } = call.parse()?;
        let mut intent = ResolvedPath::find(&call.context, path)?.reading();
        if intent.effect == Effect::Read {
            intent.effect = Effect::Converse;
        }
        Ok(intent)
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let context = &call.context;
        let (name, bytes) = call.blocking(read_for_sending).await?;
        // A copy is sent, so that what arrives is what was checked.
        let copied = context.conversation_files.save(&name, bytes).await;
        let path = copied.map_err(|error| format!("The file could not be copied: {error}."))?;

        let told = format!("Posted {name}.");
        let address = context.turn.request.place.address;
        let item = OutboxItem::File { path, name };
        context
            .store
            .write(move |db| db.post(address, &item))
            .await?;
        Ok(Output::confirmed(told, "I have posted the file."))
    }
}

/// The file's name, and its bytes without any secret.
fn read_for_sending(call: &Call) -> Result<(String, Vec<u8>), ToolError> {
    let SendArguments { path } = call.parse()?;
    let file = ResolvedPath::find(&call.context, path)?;
    let bytes = call
        .context
        .config
        .secrets
        .mask_bytes(file.read(MAX_UPLOAD_BYTES)?);
    let name = file.real.file_name().unwrap_or_default().to_string_lossy();
    Ok((name.into_owned(), bytes))
}
