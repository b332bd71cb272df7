//! What servers list: tasks, lights, containers.

/// The fields of one row that are not empty, by name.
pub type Row = Vec<(String, String)>;
