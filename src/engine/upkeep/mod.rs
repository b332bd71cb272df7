//! What keeps the engine in shape: starting, reloading, warming up, pausing and forgetting.

pub mod after_restore;
pub mod instance_lock;
pub mod pause;
pub mod reload;
pub mod retention;
pub mod startup;
pub mod warm_up;
