//! A black-box harness: the real binary in a temporary [`home::Home`], talking to fakes on
//! loopback.
//!
//! Tests are plain synchronous functions. Each fake serves from its own thread and records what it
//! was asked, and a test waits until that record shows what it expects.

#![allow(
    dead_code,
    unused_imports,
    reason = "the tests and the benchmarks each use a part of the harness"
)]

pub mod bot;
pub mod check;
pub mod console;
pub mod crash;
pub mod dictation;
pub mod discord;
pub mod files;
pub mod frugal;
pub mod garden;
pub mod guided;
pub mod home;
pub mod http;
pub mod lane;
pub mod mcp;
pub mod model;
pub mod process;
pub mod question_crash;
pub mod real;
pub mod restore;
pub mod server;
pub mod site;
pub mod workload;

pub mod prelude {
    pub use serde_json::{Value, json};

    pub use super::bot::Bot;
    pub use super::check::{Text, Yaml, prose, saved_path, set_patience, until, until_some};
    pub use super::discord::{
        BOT, BOT_ROLE, Discord, Fault, GENERAL, GUILD, MEMBER, Message, OTHER_BOT, OWNER, Post,
        RANDOM, STRANGER, TOKEN, dm, member, owner, stranger,
    };
    pub use super::home::{Home, persona};
    pub use super::mcp::{HttpMcp, Mcp};
    pub use super::model::{
        Gate, MAIN, MODEL, Model, Reply, Request, SUMMARY, TINY, UNNAMED, VISION, call, delegate,
        refuse, say, wait,
    };
    pub use super::process::{Output, Process, Signal};
    pub use super::site::Site;
}
