//! Tries what the tools depend on, for `llamero doctor`.

pub use crate::{tools::search_web, util::sandbox::probe as sandbox};
