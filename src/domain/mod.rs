//! The vocabulary that all layers share. It is plain data, and reaches no disk or network.
//!
//! The serde names of these types are part of the database format.

pub mod approval;
pub mod asking;
pub mod effect;
pub mod event;
pub mod exception;
pub mod identity;
pub mod ids;
pub mod lesson;
pub mod message;
pub mod message_link;
pub mod model_request;
pub mod outbox;
pub mod path_pattern;
pub mod platform;
pub mod reading;
pub mod repeat;
pub mod request;
pub mod run;
pub mod schedule;
pub mod sent_prompt;
pub mod step;
pub mod target;
pub mod thing;
pub mod tool_names;
pub mod tool_pattern;
pub mod url_pattern;
