//! Where an answer is reviewed, before anybody reads it.

pub mod citations;
pub mod claims;
pub mod no_reply;
