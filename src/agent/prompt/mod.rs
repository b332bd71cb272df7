//! From steps to a prompt that fits the window.

pub mod compact;
pub mod render;
pub mod size;
