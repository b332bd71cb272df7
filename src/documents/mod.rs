//! Files as text, and a search over folders of them. It knows nothing of agents' tools or of hosts.

mod chore;
mod embedding;
mod index;
mod library;
mod listing;
pub mod passages;
mod prefixes;
mod probe;
mod ranking;
pub mod reader;
mod scan;
mod short_texts;
mod tracked_folder;
mod watch;

pub use self::{
    embedding::Embedder,
    index::{FILE as INDEX_FILE, IndexError},
    library::Library,
    ranking::{Found, Passage, Query},
    short_texts::{ShortText, best_described},
};
