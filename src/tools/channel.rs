//! `ReadChannel` and `SendFile`, and what the layers below Discord need from it.

use async_trait::async_trait;
use jiff::Timestamp;

use super::{Call, Intent, Tool, ToolError, ToolResult, paths::ResolvedPath, spec};
use crate::{
    domain::{
        effect::Effect, identity::Rank, message::ToolSpec, outbox::OutboxItem,
        platform::ChannelMessage, tool_names,
    },
    util::{files::MIB, text, time},
};

/// Discord's limit.
const MAX_UPLOAD_BYTES: u64 = 10 * MIB;

pub struct ReadChannel;

#[async_trait]
impl Tool for ReadChannel {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::READ_CHANNEL,
            "Read this channel's recent messages. since: such as 6h.",
            &["since?", "#limit?"],
        )
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let (context, now) = (
            &call.context,
            Timestamp::now().to_zoned_datetime(call.context.config.zone.clone()),
        );
        let since = match call.text("since").trim().trim_end_matches(" ago") {
            "" => Timestamp::UNIX_EPOCH,
            "today" => now.start_of_day().unwrap_or(now).timestamp(),
            length => time::ago(time::duration(length)?),
        };
        let limit = call
            .count("limit")
            .unwrap_or(if since == Timestamp::UNIX_EPOCH {
                50
            } else {
                300
            })
            .min(300);
        let said = context
            .platform
            .as_ref()
            .ok_or("There is no channel here.")?
            .history(&context.turn.request.place, since, limit)
            .await;
        let said = said.map_err(|failure| {
            format!("{failure}. The bot needs the Read Message History permission.")
        })?;
        let (known, strangers): (Vec<_>, Vec<_>) =
            said.into_iter().partition(|said| said.rank.is_some());
        if known.iter().any(|said| said.rank != Some(Rank::Owner)) {
            context.mark_shared().await?;
        }
        let line = |said: &ChannelMessage| {
            format!(
                "[{}, {}] {}",
                time::local(said.at, &context.config.zone),
                said.speaker,
                said.text.replace('\n', "\n  ")
            )
        };
        let mut lines: Vec<_> = known.iter().map(line).collect();
        if !strangers.is_empty() {
            lines.push(format!(
                "[{} from strangers left out.]",
                text::plural(strangers.len(), "message")
            ));
        }
        Ok(if lines.is_empty() {
            "No messages in that time.".to_owned()
        } else {
            lines.join("\n")
        }
        .into())
    }
}

pub struct SendFile;

#[async_trait]
impl Tool for SendFile {
    fn spec(&self) -> ToolSpec {
        spec(tool_names::SEND_FILE, "Post a file in the chat.", &["path"])
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let intent = ResolvedPath::find(&call.context, call.text("path"))?.reading();
        Ok(Intent {
            effect: if intent.effect == Effect::Read {
                Effect::Converse
            } else {
                intent.effect
            },
            ..intent
        })
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let read = |call: &Call| {
            let resolved = ResolvedPath::find(&call.context, call.text("path"))?;
            let bytes = call
                .context
                .config
                .secrets
                .mask_bytes(resolved.read(MAX_UPLOAD_BYTES)?);
            Ok((
                resolved
                    .real
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned(),
                bytes,
            ))
        };
        let (name, bytes) = call.blocking(read).await?;
        // A copy is sent, so that what arrives is what was checked.
        let path = call
            .context
            .conversation_files
            .save(&name, bytes)
            .await
            .map_err(|error| format!("The file could not be copied: {error}."))?;
        let (address, told) = (
            call.context.turn.request.place.address,
            format!("Posted {name}."),
        );
        call.context
            .store
            .write(move |db| db.post(address, &OutboxItem::File { path, name }))
            .await?;
        Ok(told.into())
    }
}
