//! The one loop that runs the orchestrator and every subagent. It knows nothing of front ends.
//!
//! Start reading at [`run`]. It asks [`moves`] what comes next, and has [`opening`] store the
//! task, [`ask`] get a reply from the model, or [`gate`] carry out the reply's calls.
//!
//! A reply is decided by [`native`] or [`guided`]. A call to a subagent goes from the gate through
//! [`delegate`] back into the loop, and [`ending`] relays its answer if that is the turn's.

mod agent_run;
mod approval;
mod ask;
mod attempt;
mod call_form;
mod citations;
mod claims;
mod clock;
mod compact;
mod connection;
mod counters;
mod delegate;
mod delegation_tools;
mod earlier;
mod ending;
pub mod entry;
mod error;
mod gate;
mod guided;
mod journal;
mod moves;
mod native;
mod opening;
mod permission;
mod prefetch;
mod prompt;
mod prompt_size;
mod quiet;
mod recording;
mod registry;
pub mod repair;
mod repeats;
mod roster;
mod run;
mod saved_notes;
mod sent_files;
mod services;
mod shortlist;
mod steering;
mod task;
mod toolset;
mod vision;

pub use self::{
    agent_run::AgentRun,
    ask::warm_up_prompts,
    claims::may_claim_action,
    counters::Counts,
    delegation_tools::asked_agent,
    prompt_size::{PromptSize, concerns, log_concerns},
    recording::{Outgoing, Recording},
    registry::{AgentRegistry, AgentResources},
    run::{run_turn, tidy},
    services::Services,
    toolset::{ToolAvailability, Toolset},
};
