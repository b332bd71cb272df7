//! Discord's JSON objects.

use serde_json::{Value, json};

use super::message::{Message, time_of};
use super::world::{Channel, Kind, World};
use super::{BOT, BOT_ROLE, GUILD, MEMBER, OTHER_BOT, OWNER, RANDOM, STRANGER};
use crate::support::check::merge;

pub const PERMISSIONS: &str = "140737488355319";
pub const EPHEMERAL: u64 = 1 << 6;
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

pub fn name(user: u64) -> &'static str {
    match user {
        BOT => "llamero",
        OWNER => "olive",
        MEMBER => "mel",
        STRANGER => "stan",
        _ => "someone",
    }
}

pub fn user(id: u64) -> Value {
    json!({"id": id.to_string(), "username": name(id), "discriminator": "0", "global_name": null, "avatar": null,
           "bot": id == BOT || id == OTHER_BOT})
}

pub fn role(id: u64) -> Value {
    let mut role = json!({
        "id": id.to_string(), "name": "role", "color": 0, "colors": {"primary_color": 0}, "hoist": false,
        "managed": false, "mentionable": true, "permissions": PERMISSIONS, "position": 0, "flags": 0,
    });
    if id == BOT_ROLE {
        merge(
            &mut role,
            json!({"name": name(BOT), "managed": true, "tags": {"bot_id": BOT.to_string()}}),
        );
    }
    role
}

fn content_type(file: &str) -> &'static str {
    match file.rsplit('.').next() {
        Some("png") => "image/png",
        Some("txt" | "md" | "csv" | "rs") => "text/plain; charset=utf-8",
        _ => "application/octet-stream",
    }
}

impl Channel {
    pub fn json(&self) -> Value {
        let last = self.messages.keys().next_back().map(u64::to_string);
        let mut channel = json!({"id": self.id.to_string(), "last_message_id": last, "flags": 0});
        let in_guild = json!({"type": 0, "guild_id": GUILD.to_string(), "name": self.name, "position": 0,
                              "permission_overwrites": [], "nsfw": false});
        match self.kind {
            Kind::Dm(with) => merge(&mut channel, json!({"type": 1, "recipients": [user(with)]})),
            Kind::Text => merge(&mut channel, in_guild),
            Kind::Thread {
                parent,
                private,
                owner,
            } => {
                merge(&mut channel, in_guild);
                let thread = json!({
                    "type": if private { 12 } else { 11 }, "parent_id": parent.to_string(),
                    "owner_id": owner.to_string(),
                    "thread_metadata": {"archived": false, "locked": false, "auto_archive_duration": 1440},
                });
                merge(&mut channel, thread);
            }
        }
        channel
    }
}

impl World {
    pub fn member(&self, id: u64) -> Value {
        let roles: Vec<_> = self
            .roles
            .get(&id)
            .into_iter()
            .flatten()
            .map(u64::to_string)
            .collect();
        json!({"user": user(id), "guild_id": GUILD.to_string(), "roles": roles, "joined_at": LONG_AGO,
               "deaf": false, "mute": false, "flags": 0})
    }

    pub fn application(&self) -> Value {
        let message_content = if self.gateway.content_withheld {
            0
        } else {
            1 << 19
        };
        let members = self.team.iter().map(|&id| {
            let role = if id == super::MEMBER {
                "read_only"
            } else {
                "admin"
            };
            json!({"membership_state": 2, "team_id": "7", "user": user(id), "role": role})
        });
        let team = self.team.first().map(|owner| {
            json!({"id": "7", "name": "team", "icon": null, "owner_user_id": owner.to_string(),
                   "members": members.collect::<Value>()})
        });
        json!({
            "id": BOT.to_string(), "name": name(BOT), "icon": null, "description": "", "flags": message_content,
            "bot_public": false, "bot_require_code_grant": false, "verify_key": "0",
            "owner": user(if team.is_some() { 7 } else { OWNER }), "team": team,
        })
    }

    pub fn guild(&self) -> Value {
        let channels = |keep: fn(&Kind) -> bool| -> Value {
            self.channels
                .values()
                .filter(|channel| keep(&channel.kind))
                .map(Channel::json)
                .collect()
        };
        let roles: Value = self
            .roles
            .values()
            .flatten()
            .chain([&GUILD])
            .map(|&id| role(id))
            .collect();
        json!({
            "id": GUILD.to_string(), "name": "The Pasture", "owner_id": OWNER.to_string(), "roles": roles,
            "channels": channels(|kind| matches!(kind, Kind::Text)),
            "threads": channels(|kind| matches!(kind, Kind::Thread { .. })),
            "members": [self.member(BOT)], "member_count": 5, "joined_at": LONG_AGO, "large": false,
            "afk_timeout": 300, "verification_level": 0, "default_message_notifications": 0, "mfa_level": 0,
            "explicit_content_filter": 0, "system_channel_flags": 0, "premium_tier": 0, "nsfw_level": 0,
            "preferred_locale": "en-US", "premium_progress_bar_enabled": false, "emojis": [], "stickers": [],
            "features": [], "voice_states": [], "presences": [], "stage_instances": [], "guild_scheduled_events": [],
        })
    }

    /// A message as REST gives it: without `guild_id`, `member` or `nonce`.
    pub fn message(&self, message: &Message) -> Value {
        let mut json = self.bare_message(message);
        merge(&mut json, message.fields.clone());
        if let Some(id) = message.reply_to {
            let parent = self.channels[&message.channel]
                .messages
                .get(&id)
                .map(|parent| Message {
                    reply_to: None,
                    ..parent.clone()
                });
            let parent = parent.map(|parent| self.message(&parent));
            let reference =
                json!({"type": 0, "message_id": id.to_string(), "channel_id": json["channel_id"]});
            merge(
                &mut json,
                json!({"type": 19, "message_reference": reference}),
            );
            json["referenced_message"] = parent.into();
        }
        if let Some(text) = &message.forwarded {
            let original = self.bare_message(&Message {
                text: text.clone(),
                ..Message::new(RANDOM, STRANGER)
            });
            json["message_reference"] =
                json!({"type": 1, "message_id": original["id"], "channel_id": RANDOM.to_string()});
            json["message_snapshots"] = json!([{"message": original}]);
        }
        json
    }

    fn bare_message(&self, message: &Message) -> Value {
        let attachments = message.files.iter().enumerate().map(|(index, (name, content))| {
            let url = format!("http://{}/attachments/{}/{index}/file", self.address, message.id);
            json!({"id": (message.id + index as u64).to_string(), "filename": name, "size": content.len(),
                   "url": url, "proxy_url": url, "content_type": content_type(name)})
        });
        let pinged = message.pings.iter().filter_map(|id| id.parse::<u64>().ok());
        let (roles, users): (Vec<_>, Vec<_>) =
            pinged.partition(|id| message.text.contains(&format!("<@&{id}>")));
        json!({
            "id": message.id.to_string(), "channel_id": message.channel.to_string(), "author": user(message.author),
            "content": message.text, "timestamp": time_of(message.id).to_string(),
            "edited_timestamp": message.edited.then(|| time_of(message.id).to_string()),
            "type": 0, "tts": false, "pinned": false, "embeds": [], "components": message.components,
            "attachments": attachments.collect::<Value>(), "webhook_id": message.webhook.then_some("9"),
            "flags": if message.private { EPHEMERAL } else { 0 }, "mention_everyone": false,
            "mentions": users.into_iter().map(user).collect::<Value>(),
            "mention_roles": roles.iter().map(u64::to_string).collect::<Value>(),
        })
    }
}
