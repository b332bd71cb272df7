//! From a message in Discord to a request for the engine. [`intake`] decides what a message is.

pub mod attachments;
pub mod catch_up;
pub mod history;
pub mod inbox;
pub mod intake;
mod links;
pub mod message_text;
pub mod recheck;
pub mod request_text;
pub mod submit;
pub mod watch;
