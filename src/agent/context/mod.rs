//! What a run is told before its model is first asked: the task, and all that comes with it.

pub mod briefing;
pub mod earlier;
mod heading;
pub mod known;
pub mod last_exchange;
pub mod lessons;
pub mod on_demand;
pub mod opening;
pub mod prefetch;
pub mod saved_notes;
pub mod sent_files;
pub mod vision;
