//! The words that some embedding models were trained to find before a query or a passage. No host
//! adds them.

const FOR_SEARCHING: &str = "Represent this sentence for searching relevant passages: ";

/// A part of a model's name, with what goes before its queries and its passages.
const KNOWN: [(&str, &str, &str); 8] = [
    ("nomic-embed-text", "search_query: ", "search_document: "),
    (
        "embeddinggemma",
        "task: search result | query: ",
        "title: none | text: ",
    ),
    (
        "qwen3-embedding",
        "Instruct: Given a question, retrieve passages that answer it\nQuery:",
        "",
    ),
    ("multilingual-e5", "query: ", "passage: "),
    ("snowflake-arctic-embed2", "query: ", ""),
    ("snowflake-arctic-embed", FOR_SEARCHING, ""),
    ("mxbai-embed-large", FOR_SEARCHING, ""),
    ("bge-large", FOR_SEARCHING, ""),
];

/// What one model wants before each kind of text.
#[derive(Default)]
pub struct Prefixes {
    pub query: &'static str,
    pub passage: &'static str,
}

impl Prefixes {
    pub fn of(model: &str) -> Self {
        let name = model.to_lowercase();
        let known = KNOWN.into_iter().find(|(part, ..)| name.contains(part));
        known.map_or_else(Self::default, |(_, query, passage)| Self { query, passage })
    }

    /// What the index calls the model's vectors. Those made with another prefix are made anew.
    pub fn label(&self, model: &str) -> String {
        format!("{}{model}", self.passage)
    }
}
