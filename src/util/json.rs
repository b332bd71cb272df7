//! Reading JSON whose shape someone else decides.

use serde_json::Value;

/// The items of a list. Anything else has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
