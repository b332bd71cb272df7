//! The agents, and what each has to work with.

pub mod counters;
pub mod decisions;
pub mod registry;
pub mod remote_tools;
pub mod roster;
pub mod services;
pub mod shortlist;
pub mod signature;
pub mod toolset;
