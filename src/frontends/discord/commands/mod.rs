//! Slash commands and buttons.

pub mod approval;
pub mod buttons;
pub mod call_summary;
pub mod interactions;
pub mod menu;
pub mod question;
pub mod reminder;
pub mod responder;
