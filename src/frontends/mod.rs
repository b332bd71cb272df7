//! The ways in: the terminal, Discord and the Rust API.

pub mod api;
pub mod cli;
pub mod discord;
mod markdown;
