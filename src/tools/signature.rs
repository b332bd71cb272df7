//! The brackets at the end of a note, which say when it was made and whose words may be in it.
//! Notes on disk have them, so what has been written here must always be understood.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

const FROM_MEMBER: &str = " (from member ";
const FROM_SHARED: &str = " (from a shared conversation";

/// Who has a note saved.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    Owner,
    /// An owner, with somebody else's words in view.
    OwnerAmongOthers,
    /// By name.
    Member(&'a str),
}

/// The line for a note. Without its date, "tomorrow" would stay true for ever.
pub fn signed(note: &str, author: Author, today: Date) -> String {
    let noted = today.strftime("noted %a %Y-%m-%d");
    match author {
        Author::Owner => format!("- {note} ({noted})"),
        Author::OwnerAmongOthers => format!("- {note}{FROM_SHARED}, {noted})"),
        Author::Member(name) => {
            let name = name.replace(['(', ')'], "");
            format!("- {note}{FROM_MEMBER}{name}, {noted})")
        }
    }
}

/// What a line says, without its list mark and signature.
pub fn words(line: &str) -> &str {
    let (words, _signature) = split(line);
    words.trim_start_matches("- ")
}

/// Whether a member wrote it. Only the end counts, since the words before it may say anything.
pub fn is_members(line: &str) -> bool {
    let (_words, signature) = split(line);
    signature.starts_with(FROM_MEMBER)
}

/// Whether the words of someone who is not an owner may be in these notes.
pub fn has_others_words(notes: &str) -> bool {
    notes.contains(FROM_MEMBER) || notes.contains(FROM_SHARED)
}

fn split(line: &str) -> (&str, &str) {
    static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
        let noted = r"(?:from a shared conversation, )?noted [A-Za-z]{3} [0-9-]{10}";
        Regex::new(&format!(r" \((?:from member [^()]*|{noted})\) *$")).expect("valid")
    });
    match SIGNATURE.find(line) {
        Some(signature) => line.split_at(signature.start()),
        None => (line, ""),
    }
}
