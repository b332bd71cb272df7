//! From the text of a file to typed values: YAML, front matter and variables.

pub mod dotenv;
pub mod entries;
pub mod env;
pub mod front_matter;
pub mod key_lines;
pub mod loose_keys;
pub mod markdown;
pub mod read;
pub mod values;
pub mod yaml;
