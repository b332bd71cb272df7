//! A stored request, from its place in the queue to its answer in the outbox.

pub mod active_turns;
pub mod conversation_worker;
pub mod edits;
pub mod progress;
pub mod queue;
mod returned_files;
pub mod turn;
pub mod turn_end;
mod withdrawn_files;
