//! What servers list: tasks, lights, containers.

use std::fmt;

/// The fields of one row that are not empty, by name.
pub type Row = Vec<(String, String)>;

/// A row that has a name for people.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Thing {
    pub label: String,
    /// The name of the field that identifies it, and its value.
    pub id: Option<(String, String)>,
    /// What sort of thing it is, such as "task". It may be empty.
    pub noun: String,
    /// Its short fields that say where or whose it is, by which a person may also name it.
    pub traits: Vec<String>,
    pub row: Row,
}

impl Thing {
    pub fn has_id(&self, wanted: &str) -> bool {
        self.id.as_ref().is_some_and(|(_, id)| id == wanted)
    }

    /// Whether both rows stand for one thing.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (&self.id, &other.id) {
            (Some((_, own)), Some((_, others))) => own == others && self.label == other.label,
            _ => self.label == other.label && self.noun == other.noun,
        }
    }
}

/// Such as `task “Paint the shed”, id 12`. It leaves out whatever may have changed since.
impl fmt::Display for Thing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = if self.noun.is_empty() { "" } else { " " };
        write!(f, "{}{gap}“{}”", self.noun, self.label)?;
        match &self.id {
            Some((field, id)) => write!(f, ", {field} {id}"),
            None => Ok(()),
        }
    }
}
