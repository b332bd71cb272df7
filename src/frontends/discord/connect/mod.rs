//! The connection to Discord: logging in, the gateway and the REST API.

pub mod gateway;
pub mod identity;
pub mod login;
pub mod rest;
pub mod socket;
pub mod transport;
