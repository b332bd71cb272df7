//! Discord's ids begin with their time, so each can stand for the other.

use jiff::Timestamp;

use crate::domain::ids::MessageId;

const DISCORD_EPOCH_MS: i64 = 1_420_070_400_000;
/// How many of an id's bits come after its time.
const TIME_SHIFT: u32 = 22;

/// The lowest id that a message sent at that time could have.
pub fn first_id_at(time: Timestamp) -> MessageId {
    let since_epoch = (time.as_millisecond() - DISCORD_EPOCH_MS).max(1);
    MessageId(since_epoch.unsigned_abs() << TIME_SHIFT)
}

pub fn time_of(id: MessageId) -> Timestamp {
    let since_epoch = (id.0 >> TIME_SHIFT).cast_signed();
    Timestamp::from_millisecond(DISCORD_EPOCH_MS + since_epoch).unwrap_or_default()
}
