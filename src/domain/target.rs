//! What a call acts on, in the forms that rules are matched against.

use url::Url;

/// The part of a call that stands in a rule's brackets.
#[derive(Clone, Debug)]
pub enum Target {
    /// A command, or the name of a subagent, a skill or an action. Empty if the tool has none.
    Text(String),
    File(FileTarget),
    Url(Url),
}

/// A file or folder, which links may give more than one name.
#[derive(Clone, Debug)]
pub struct FileTarget {
    /// Where the path really leads.
    pub real: Spelling,
    /// The path as it was given, with its links.
    pub given: Spelling,
}

/// One path to a file. A folder's ends with a slash.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub absolute: String,
    /// From the top of the workspace or the conversation's files. Absolute for any other place.
    pub short: String,
}

impl Target {
    /// The file or address, for someone who must judge the call.
    pub fn location(&self) -> Option<&str> {
        match self {
            Self::Text(_) => None,
            Self::File(file) => Some(&file.real.short),
            Self::Url(url) => Some(url.as_str()),
        }
    }
}

impl From<String> for Target {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&String> for Target {
    fn from(text: &String) -> Self {
        Self::Text(text.clone())
    }
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<Url> for Target {
    fn from(url: Url) -> Self {
        Self::Url(url)
    }
}
