//! Reading JSON whose shape someone else decides.

use serde_json::Value;

/// The items of a list. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The first object in a text. A model that is held to no schema may write more around it.
pub fn first_object<T: serde::de::DeserializeOwned>(text: &str) -> Option<T> {
    let from_brace = &text[text.find('{')?..];
    let mut values = serde_json::Deserializer::from_str(from_brace).into_iter();
    values.next()?.ok()
}
