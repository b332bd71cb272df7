//! The commands. A front end turns its input into an [`Invocation`], and shows the [`Reply`].

mod admin;
mod completion;
mod conversation;
mod info;
mod invocation;
pub(super) mod lessons;
mod memory;
mod reply;
mod schedules;
mod table;

use std::sync::Arc;

use self::table::Action;
pub use self::{
    completion::completions,
    invocation::Invocation,
    reply::{AccessChange, AccessList, Diagnostics, Notes, Refusal, Reply, StatusReport},
    table::{COMMANDS, Command, Kind, Parameter},
};
use super::Engine;

type CommandResult = Result<Reply, Refusal>;

/// Carries out a command, if the person may use it.
pub async fn run(engine: &Arc<Engine>, invocation: &Invocation) -> CommandResult {
    invocation.check()?;
    let result = dispatch(engine, invocation).await;
    result.map_err(|refusal| refusal.masked(&engine.config().secrets))
}

async fn dispatch(engine: &Arc<Engine>, invocation: &Invocation) -> CommandResult {
    match invocation.command.action {
        Action::Ask => conversation::ask(engine, invocation).await,
        Action::New => conversation::begin(engine, invocation).await,
        Action::Stop => conversation::stop(engine, invocation).await,
        Action::Undo => conversation::undo(engine, invocation).await,
        Action::Retry => conversation::retry(engine, invocation).await,
        Action::Model => conversation::model(engine, invocation).await,
        Action::Teach => lessons::run_teach(engine, invocation).await,
        Action::Lessons => lessons::run_list(engine, invocation).await,
        Action::MemoryView => memory::view(engine, invocation).await,
        Action::MemoryClear => memory::clear(engine, invocation).await,
        Action::Agents => Ok(Reply::Agents(engine.config().subagents.clone())),
        Action::Status => info::status(engine, invocation).await,
        Action::Trace => info::trace(engine, invocation).await,
        Action::Usage => info::usage(engine, invocation).await,
        Action::Help => Ok(info::help(invocation)),
        Action::Schedules => schedules::run(engine, invocation).await,
        Action::Reload => admin::reload(engine).await,
        Action::Pause => admin::pause(engine, invocation).await,
        Action::Resume => admin::resume(engine).await,
        Action::AccessAdd => admin::add_access(engine, invocation).await,
        Action::AccessRevoke => admin::revoke_access(engine, invocation).await,
        Action::AccessList => admin::list_access(engine).await,
    }
}
