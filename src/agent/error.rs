//! How a run fails.

use crate::{model::ModelError, store::StoreError};

/// What ends a run early. The text is for the person or the parent.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{0}")]
    Other(String),
}
