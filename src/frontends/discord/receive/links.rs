//! Fetches a linked message, if everyone who reads along may see it too.

use crate::{
    domain::{
        identity::Place,
        ids::{GuildId, RoleId, UserId},
        message_link::MessageLink,
        platform::PlatformError,
    },
    frontends::discord::{
        bot::Bot,
        payload::{Message, Overwrite},
    },
};

const ADMINISTRATOR: u64 = 1 << 3;
/// View Channel and Read Message History.
const READING: u64 = 1 << 10 | 1 << 16;

/// None if it is closed, gone or out of reach, which the asker must not be able to tell apart.
pub async fn fetch(bot: &Bot, link: MessageLink, asker: UserId, here: Place) -> Option<Message> {
    if !may_show(bot, link, asker, here).await.ok()? {
        return None;
    }
    bot.rest.message(link.channel, link.message).await.ok()
}

async fn may_show(
    bot: &Bot,
    link: MessageLink,
    asker: UserId,
    here: Place,
) -> Result<bool, PlatformError> {
    if here.channel() == Some(link.channel) {
        return Ok(true);
    }
    let there = bot.directory.channel(link.channel, true).await?.place;
    let Some(guild) = there.guild.filter(|_| !there.private_thread) else {
        return Ok(false);
    };
    // A public thread has its channel's readers.
    let channel = there.parent.unwrap_or(link.channel);
    if here.parent.or(here.channel()) == Some(channel) {
        return Ok(true);
    }
    if here.guild.is_some_and(|own| own != guild) {
        return Ok(false);
    }

    let Some(overwrites) = bot.rest.channel(channel).await?.overwrites else {
        return Ok(false);
    };
    let permissions_of = |role| bot.directory.role(role).map_or(0, |role| role.permissions);
    let mut permissions = permissions_of(RoleId(guild.0));
    if !here.is_dm() {
        return Ok(everyone_reads(permissions, &overwrites, guild));
    }
    // This fails for someone who is not in that server.
    let roles = bot.rest.held_roles(guild, asker).await?;
    for role in &roles {
        permissions |= permissions_of(*role);
    }
    Ok(reads(permissions, &overwrites, guild, &roles, asker))
}

/// The @everyone role has the guild's id.
fn everyone_reads(permissions: u64, overwrites: &[Overwrite], guild: GuildId) -> bool {
    let permissions = overwritten(permissions, overwrites, |id| id == guild.0);
    permissions & READING == READING && overwrites.iter().all(|it| it.deny & READING == 0)
}

/// In Discord's order: the overwrite for everyone, those for their roles, and their own.
fn reads(
    mut permissions: u64,
    overwrites: &[Overwrite],
    guild: GuildId,
    roles: &[RoleId],
    user: UserId,
) -> bool {
    if permissions & ADMINISTRATOR != 0 {
        return true;
    }
    permissions = overwritten(permissions, overwrites, |id| id == guild.0);
    permissions = overwritten(permissions, overwrites, |id| roles.contains(&RoleId(id)));
    permissions = overwritten(permissions, overwrites, |id| id == user.0);
    permissions & READING == READING
}

fn overwritten(permissions: u64, overwrites: &[Overwrite], applies: impl Fn(u64) -> bool) -> u64 {
    let mut allowed = 0;
    let mut denied = 0;
    for overwrite in overwrites.iter().filter(|it| applies(it.id)) {
        allowed |= overwrite.allow;
        denied |= overwrite.deny;
    }
    permissions & !denied | allowed
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUILD: GuildId = GuildId(1);
    const PARENTS: RoleId = RoleId(2);
    const USER: UserId = UserId(3);

    fn overwrite(id: u64, allow: u64, deny: u64) -> Overwrite {
        Overwrite { id, allow, deny }
    }

    #[test]
    fn a_closed_channel_is_read_only_by_those_who_are_let_in() {
        let closed = [overwrite(1, 0, READING), overwrite(2, READING, 0)];
        assert!(!everyone_reads(READING, &closed, GUILD));
        assert!(!reads(READING, &closed, GUILD, &[], USER));
        assert!(reads(READING, &closed, GUILD, &[PARENTS], USER));
    }

    #[test]
    fn a_channel_that_shuts_one_person_out_is_not_open() {
        let surprise = [overwrite(2, READING, 0), overwrite(3, 0, READING)];
        assert!(!everyone_reads(READING, &surprise, GUILD));
        assert!(!reads(READING, &surprise, GUILD, &[PARENTS], USER));
        assert!(everyone_reads(READING, &[], GUILD));
        assert!(!everyone_reads(0, &[], GUILD));
    }
}
