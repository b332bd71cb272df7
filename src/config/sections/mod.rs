//! The other parts of a home: Discord, HTTP, documents, jobs and the cases for `eval`.

pub mod cases;
pub mod document_rights;
pub mod documents;
pub mod gateway;
pub mod http;
pub mod jobs;
