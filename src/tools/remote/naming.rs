//! What the names of a server's tools and arguments say of them. A name may make a call ask first,
//! or guide a choice. It never grants a right.

use serde_json::Value;

use crate::util::text::terms;

const READING: [&str; 12] = [
    "list", "get", "search", "read", "find", "query", "fetch", "show", "describe", "retrieve",
    "status", "inspect",
];
const REMOVING: [&str; 17] = [
    "delete",
    "del",
    "remove",
    "rm",
    "rmdir",
    "destroy",
    "drop",
    "purge",
    "prune",
    "erase",
    "wipe",
    "clear",
    "trash",
    "truncate",
    "discard",
    "unlink",
    "uninstall",
];
/// After one of these, a later word such as "list" is a noun.
const CHANGING: [&str; 14] = [
    "add", "create", "set", "update", "edit", "write", "put", "post", "patch", "send", "move",
    "mark", "complete", "replace",
];
/// The arguments by which a tool with several actions is told which is meant.
const ACTION_ARGUMENTS: [&str; 4] = ["action", "operation", "op", "method"];
/// After one of these, a name goes on with how its things are chosen.
const DETAILS: [&str; 5] = ["by", "in", "for", "of", "from"];
const IDENTIFYING: [&str; 9] = [
    "id", "ids", "uid", "uids", "uuid", "guid", "vmid", "ctid", "pid",
];

/// Whether the name says that the tool looks something up, and nothing else.
pub fn sounds_like_reading(tool: &str) -> bool {
    let words = terms::words_of_name(tool);
    let position_of = |verbs: &[&str]| words.iter().position(|it| verbs.contains(&it.as_str()));
    let Some(reading) = position_of(&READING) else {
        return false;
    };
    let changing = [position_of(&CHANGING), position_of(&REMOVING)];
    let Some(changing) = changing.into_iter().flatten().min() else {
        return true;
    };
    // "get_trash" reads. "list_add_item" and "find_and_replace" do not.
    let is_joined = words.iter().any(|word| word == "and" || word == "or");
    reading < changing && words[reading] != "list" && !is_joined || is_object(&words, reading)
}

/// Whether only one word follows the verb at this position, so that it names what is read.
fn is_object(words: &[String], verb: usize) -> bool {
    verb == 0 && words.len() == 2
}

/// Whether the name says that the tool takes something away.
pub fn sounds_like_removing(tool: &str) -> bool {
    let words = terms::words_of_name(tool);
    words.iter().any(|word| REMOVING.contains(&word.as_str())) && !sounds_like_reading(tool)
}

/// Whether the name says that the tool makes something new.
pub fn sounds_like_making(tool: &str) -> bool {
    let words = terms::words_of_name(tool);
    words
        .iter()
        .any(|word| ["create", "add", "new"].contains(&word.as_str()))
}

/// Whether the word is one of those with which tools commonly say what they do.
pub fn is_verb(word: &str) -> bool {
    READING.contains(&word) || REMOVING.contains(&word) || CHANGING.contains(&word)
}

/// The stems of the verbs by which a tool might be named that does what these stems ask.
pub fn verbs_for(stems: &[String]) -> &'static [&'static str] {
    let first_of = |wanted: &[&str]| {
        stems
            .iter()
            .take(3)
            .any(|stem| wanted.contains(&stem.as_str()))
    };
    if first_of(&["what", "which", "how", "who", "when", "show", "list"]) {
        &["list", "get", "read"]
    } else if first_of(&["add", "make", "new", "creat", "put"]) {
        &["creat", "add"]
    } else {
        &[]
    }
}

/// "list add item" as "add list item".
pub fn with_verb_first(mut words: Vec<String>) -> Vec<String> {
    let changes =
        |word: &String| CHANGING.contains(&word.as_str()) || REMOVING.contains(&word.as_str());
    let opens_with_a_verb = words
        .first()
        .is_some_and(|first| is_verb(first) && (first != "list" || words.len() == 2));
    if let Some(verb) = words
        .iter()
        .position(changes)
        .filter(|verb| *verb == 1 && !opens_with_a_verb)
    {
        words.swap(0, verb);
    }
    words
}

/// What a tool of this name is about: "task" for `list_open_tasks`.
pub fn noun(tool: &str) -> String {
    let words = terms::words_of_name(tool);
    let before_detail = words
        .iter()
        .take_while(|word| !DETAILS.contains(&word.as_str()));
    let Some(word) = before_detail.filter(|word| !is_verb(word)).last() else {
        return String::new();
    };
    match word.strip_suffix("ies") {
        Some(start) => format!("{start}y"),
        None if word.ends_with("ss") => word.clone(),
        None => word.strip_suffix('s').unwrap_or(word).to_owned(),
    }
}

/// The sort of thing that an argument of this name identifies: "calendar" for `calendarUrl`. Empty
/// if it identifies none.
pub fn sort_in(argument: &str) -> String {
    match &terms::words_of_name(argument)[..] {
        [sort, _] if is_identifying(argument) || is_address(argument) => sort.clone(),
        _ => String::new(),
    }
}

/// Whether a field of this name holds an address, which may serve as an id.
pub fn is_address(field: &str) -> bool {
    let last_word = terms::words_of_name(field).pop();
    last_word.is_some_and(|word| ["url", "uri"].contains(&word.as_str()))
}

/// Whether the name says that the tool gives all of something: `list_tasks`, `get_projects`.
pub fn sounds_like_listing(tool: &str) -> bool {
    let words = terms::words_of_name(tool);
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    let is_plural = words
        .last()
        .is_some_and(|last| *last != noun(tool) && last != "logs");
    has("list") || has("get") && is_plural
}

/// Whether the call picks a removal among its tool's several actions.
pub fn picks_a_removal(arguments: &Value) -> bool {
    let mut picked = ACTION_ARGUMENTS
        .iter()
        .filter_map(|name| arguments[name].as_str());
    picked.any(sounds_like_removing)
}

/// Whether a field of this name holds an id.
pub fn is_identifying(field: &str) -> bool {
    let last_word = terms::words_of_name(&field.replace("IDs", "Ids")).pop();
    last_word.is_some_and(|word| IDENTIFYING.contains(&word.as_str()))
}

/// Every id among the arguments, however deep, with the name of its field.
pub fn ids_in(arguments: &Value) -> Vec<(&str, String)> {
    let mut ids = Vec::new();
    let mut unvisited = vec![("", arguments)];
    while let Some((field, value)) = unvisited.pop() {
        match value {
            Value::Object(fields) => {
                unvisited.extend(fields.iter().rev().map(|(name, it)| (name.as_str(), it)));
            }
            Value::Array(items) => unvisited.extend(items.iter().rev().map(|it| (field, it))),
            _ if !is_identifying(field) => {}
            Value::Number(id) => ids.push((field, id.to_string())),
            // Some servers take several in one text.
            Value::String(text) => {
                let each = text.split(',').map(str::trim).filter(|id| !id.is_empty());
                ids.extend(each.map(|id| (field, id.to_owned())));
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
    ids
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_says_whether_a_tool_reads_or_removes() {
        for (tool, reads, removes) in [
            ("list-events", true, false),
            ("API-retrieve-a-page", true, false),
            ("get_trash", true, false),
            ("list_trash", true, false),
            ("HassListAddItem", false, false),
            ("HassListRemoveItem", false, true),
            ("update_list", false, false),
            ("find_and_delete", false, true),
            ("vm_destroy", false, true),
            ("select_dropdown", false, false),
        ] {
            let found = (sounds_like_reading(tool), sounds_like_removing(tool));
            assert_eq!(found, (reads, removes), "{tool}");
        }
        assert!(picks_a_removal(&json!({"action": "delete_all"})));
    }

    #[test]
    fn ids_are_found_at_any_depth() {
        let arguments =
            json!({"vmid": 7, "paid": "x", "target": {"eventUid": "a, b"}, "labelIDs": [3]});
        let ids: Vec<_> = ids_in(&arguments).into_iter().map(|(_, id)| id).collect();
        assert_eq!(ids, ["7", "a", "b", "3"]);
    }
}
