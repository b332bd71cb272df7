//! From progress and the outbox to messages in Discord, all through the one [`sender`].

pub mod delivery;
pub mod live;
pub mod markup;
pub mod outbox;
pub mod piece;
pub mod post;
pub mod sender;
pub mod split;
mod undelivered;
