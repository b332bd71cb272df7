//! Tries what the tools depend on, for `llamero doctor`.

pub use crate::tools::{sandbox::probe as sandbox, search_web};
