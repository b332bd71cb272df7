//! Where a call is checked and carried out. Every call goes through the [`gate`].

pub mod approval;
pub mod delegate;
pub mod delegation_tools;
pub mod direct_request;
pub mod gate;
pub mod permission;
pub mod repeats;
mod summary;
pub mod unseen_ids;
pub mod wording;
