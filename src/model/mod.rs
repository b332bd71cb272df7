//! Model hosts: what they can do, whose turn it is, and the wire to each. It knows nothing of
//! agents or tools.

mod abilities;
mod embedding;
mod error;
mod family;
mod host;
mod hosts;
mod http;
mod learned;
mod lines;
mod ollama;
mod openai;
mod provider;
mod queue;
mod reply_stream;
pub mod speech;
mod tokens;

#[cfg(fuzzing)]
pub use self::lines::Lines;
pub use self::{
    abilities::Abilities,
    error::ModelError,
    host::{Download, Host},
    hosts::Hosts,
    provider::LoadedModel,
    queue::{QueueLoad, QueueRequest, Slot},
    reply_stream::{Completion, OnText},
    tokens::TokenBudget,
};
