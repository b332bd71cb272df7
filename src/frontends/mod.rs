//! The ways in: the terminal, Discord, HTTP and the Rust API.

pub mod api;
pub mod cli;
pub mod discord;
pub mod http;
mod markdown;
