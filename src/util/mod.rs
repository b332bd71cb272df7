//! Plumbing that knows nothing of llamero.

pub mod coerce;
pub mod files;
pub mod heap;
pub mod json;
pub mod keyed_workers;
pub mod listeners;
pub mod logging;
pub mod nesting;
pub mod process;
pub mod sandbox;
pub mod secrets;
pub mod tasks;
pub mod text;
pub mod time;
pub mod tree;
