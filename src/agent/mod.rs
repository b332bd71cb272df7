//! The one loop that runs the orchestrator and every subagent. It knows nothing of front ends.
//!
//! Start reading at [`run`]. It asks [`moves`] what comes next, and has [`context`] store the
//! task, [`decide`] get a reply from the model, or [`calls`] carry out the reply's calls.
//! [`answer`] reviews what a model says before anybody reads it.
//!
//! A call to a subagent goes from the gate back into the loop, and [`ending`] relays its answer if
//! that is the turn's.

mod agent_run;
mod answer;
mod calls;
mod context;
mod decide;
mod ending;
mod error;
mod evidence;
mod journal;
mod moves;
mod prompt;
mod run;
mod steering;
mod task;
mod team;
mod time_limit;

#[cfg(fuzzing)]
pub use self::decide::repair;
pub use self::{
    agent_run::AgentRun,
    answer::may_claim_action,
    calls::delegation_tools::asked_agent,
    calls::direct_request,
    decide::{
        recording::{Outgoing, Recording},
        warm_up_prompts,
    },
    prompt::size::{PromptSize, concerns, log_concerns},
    run::{run_turn, tidy},
    team::{
        counters::Counts,
        registry::{AgentRegistry, AgentResources},
        services::Services,
        toolset::{ToolAvailability, Toolset},
    },
};
