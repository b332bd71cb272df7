//! What the rules say of things that a call comes upon as it runs: the files of a search, and the
//! target of a redirect. The gate has judged only what the call names, and nobody can be asked now.

use std::path::Path;

use url::Url;

use super::{Context, paths::ResolvedPath, policy};
use crate::domain::{
    effect::Effect,
    target::Target,
    tool_names::{READ, WEB_FETCH},
    tool_pattern::Pattern,
};

/// Why a call may not go on to something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    Denied,
    /// A call that named it would ask first.
    NeedsApproval,
}

/// Why a redirect is not followed, in words for the model.
#[derive(Debug, thiserror::Error)]
pub enum ClosedRedirect {
    #[error("The page redirects to an address that the owner's settings forbid.")]
    Denied,
    #[error("The page redirects to {0}, which needs approval. To ask, fetch that address.")]
    NeedsApproval(String),
}

/// Holds a redirect to the rules that a call of its address would meet.
pub fn check_redirect(context: &Context, named: &Url, next: &Url) -> Result<(), ClosedRedirect> {
    let target = Target::from(next.clone());
    if !context.agent.tools.admits_call(WEB_FETCH, &target) {
        return Err(ClosedRedirect::Denied);
    }
    match barrier(context, WEB_FETCH, Some(&named.clone().into()), &target) {
        None => Ok(()),
        Some(Barrier::Denied) => Err(ClosedRedirect::Denied),
        Some(Barrier::NeedsApproval) => Err(ClosedRedirect::NeedsApproval(next.to_string())),
    }
}

/// Whether `tool` may show the requester a file that it has found by itself.
///
/// The file may lie outside the workspace, so the caller answers for the folder that it looks in.
/// What is sealed, another agent's skills, and all that `Read` would be denied or would ask about
/// stay closed. It looks at the disk, so call it off the async thread.
pub fn may_read(context: &Context, tool: &str, path: &Path) -> bool {
    ResolvedPath::follow(context, path).is_ok_and(|file| file.is_open_to(tool, None))
}

/// Whether a call of `tool` that named this file would read it without anyone being asked.
pub(super) fn may_read_unasked(context: &Context, tool: &str, file: &ResolvedPath) -> bool {
    let target = file.target();
    let permissions = &context.config.permissions;
    let rank = context.turn.request.person.rank;
    let is_closed = policy::closes(permissions, rank, |rule| rule.catches(tool, &target));
    let is_inside = file.reading().effect == Effect::Read;
    is_inside && !is_closed && context.agent.tools.admits_call(tool, &target)
}

/// Whether the rules let `tool` show a file. An agent whose list confines `Read` to some paths
/// finds only those, unless the list gives this tool paths of its own.
pub(super) fn may_show(
    context: &Context,
    tool: &str,
    named: Option<&Target>,
    file: &Target,
) -> bool {
    let tools = &context.agent.tools;
    let confined = [tool, READ].into_iter().find(|tool| tools.confines(tool));
    let is_listed = confined.is_none_or(|tool| tools.admits_call(tool, file));
    is_listed && barrier(context, tool, named, file).is_none()
}

/// What keeps a call of `tool` from `found`, by the rules that deny or ask.
///
/// `named` is what the gate has let the call act on. A rule that asked about that has its answer.
pub fn barrier(
    context: &Context,
    tool: &str,
    named: Option<&Target>,
    found: &Target,
) -> Option<Barrier> {
    let permissions = &context.config.permissions;
    // A rule about the whole tool was the gate's to apply.
    let catches = |rule: &Pattern| rule.subject.is_some() && rule.catches(tool, found);
    let rank = context.turn.request.person.rank;
    let is_denied = policy::denial(permissions, rank, catches).is_some()
        || context.agent.tools.deny.iter().any(catches);
    if is_denied {
        return Some(Barrier::Denied);
    }

    let is_answered = |rule: &Pattern| named.is_some_and(|named| rule.catches(tool, named));
    let asks = |rule: &Pattern| catches(rule) && !is_answered(rule);
    if policy::asks(permissions, asks) {
        return Some(Barrier::NeedsApproval);
    }
    None
}
