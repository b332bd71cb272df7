//! Files as text.

pub mod reader;
