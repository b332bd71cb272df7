//! Finds a failure that a server reports inside a result which it calls a success.

use itertools::Itertools;
use serde_json::Value;

use super::naming;
use crate::util::{json, text::terms};

/// The fields that say, as true or false, whether a call worked.
const VERDICTS: [&str; 3] = ["success", "ok", "succeeded"];
const LISTS_OF_FAILURES: [&str; 3] = ["failed", "failures", "errors"];
/// The fields that hold the cause, the likeliest first.
const CAUSES: [&str; 8] = [
    "error",
    "message",
    "detail",
    "reason",
    "description",
    "msg",
    "name",
    "id",
];
/// The fields in which servers wrap what they have to say.
const WRAPPERS: [&str; 3] = ["data", "result", "response"];
const FIRST_ERROR_CODE: u64 = 400;
const NO_CAUSE: &str = "The server says that it failed.";

/// Why the call failed, if the text says that it did. What a read brings may tell of other
/// failures, as a log does, so less counts there.
pub fn in_text(text: &str, tool: &str, only_reads: bool) -> Option<String> {
    let text = text.trim();
    let after = text.strip_prefix("Error").or(text.strip_prefix("ERROR"))?;
    let is_log = terms::of_text(&terms::words_of_name(tool).join(" ")).contains(&"log".to_owned());
    let is_content = only_reads && (is_log || text.contains('\n') && !text.starts_with("Error:"));
    let is_whole_word = !after.starts_with(char::is_alphanumeric);
    (is_whole_word && !is_content).then(|| plain(text))
}

/// Like [`in_text`], for a result in JSON.
pub fn in_json(result: &Value, only_reads: bool) -> Option<String> {
    let fields = result.as_object()?;
    // A job that has failed is a fact, and reading it has worked.
    let describes_a_thing = fields
        .keys()
        .any(|name| naming::is_identifying(name) || name == "name");
    let verdict = VERDICTS.iter().find_map(|name| result[name].as_bool());
    if only_reads && describes_a_thing && verdict != Some(false) {
        return None;
    }

    let status = result["status"].as_str().unwrap_or_default().to_lowercase();
    let code = result["code"].as_u64().or(result["status"].as_u64());
    let has_error = is_set(&result["error"])
        || ["error", "failed", "failure"].contains(&status.as_str())
        || code.is_some_and(|code| code >= FIRST_ERROR_CODE) && result["message"].is_string();
    if verdict == Some(false) || verdict.is_none() && has_error {
        return Some(cause(result).unwrap_or_else(|| NO_CAUSE.to_owned()));
    }
    if only_reads {
        return None;
    }
    let listed = LISTS_OF_FAILURES
        .iter()
        .flat_map(|name| json::items(&result[name]));
    let causes = listed
        .map(|one| cause(one).unwrap_or_else(|| one.to_string()))
        .join("; ");
    if !causes.is_empty() {
        return Some(format!("It failed for: {causes}"));
    }
    WRAPPERS.iter().find_map(|name| match &result[name] {
        Value::String(text) => in_text(text, "", only_reads),
        wrapped => in_json(wrapped, only_reads),
    })
}

/// The cause in a result that the server has marked as an error.
pub fn in_error(text: &str) -> String {
    let parsed = serde_json::from_str(text).unwrap_or(Value::Null);
    cause(&parsed).unwrap_or_else(|| plain(text))
}

fn is_set(error: &Value) -> bool {
    match error {
        Value::String(text) => !text.trim().is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(items) => !items.is_empty(),
        other => *other == true,
    }
}

fn cause(report: &Value) -> Option<String> {
    match report {
        Value::String(text) if !text.trim().is_empty() => Some(plain(text)),
        Value::Array(items) => cause(items.first()?),
        Value::Object(fields) => {
            let mut likely = CAUSES.iter().chain(&LISTS_OF_FAILURES);
            likely.find_map(|name| cause(fields.get(*name)?))
        }
        _ => None,
    }
}

/// Without the openings that each layer of a server adds, such as "Error calling tool:".
fn plain(message: &str) -> String {
    let mut rest = message.trim();
    while let Some((opening, after)) = rest.split_once(": ") {
        let opening = opening.to_lowercase();
        let says_nothing = opening == "error"
            || opening.starts_with("mcp error")
            || opening.starts_with("error ") && opening.contains(" tool");
        if !says_nothing {
            break;
        }
        rest = after.trim_start();
    }
    rest.to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_change_that_says_that_it_failed_has_failed() {
        for (result, cause) in [
            (json!({"success": false, "error": "locked"}), "locked"),
            (json!({"ok": false}), NO_CAUSE),
            (json!({"error": {"code": 4, "message": "gone"}}), "gone"),
            (json!({"code": 404, "message": "gone"}), "gone"),
            (json!({"status": "error", "message": "full"}), "full"),
            (
                json!({"data": {"failed": [{"name": "Oven"}]}}),
                "It failed for: Oven",
            ),
            (json!({"result": "Error: no such device"}), "no such device"),
        ] {
            assert_eq!(in_json(&result, false).as_deref(), Some(cause), "{result}");
        }
        let fine = json!({"success": true, "error": null, "failed": []});
        assert_eq!(in_json(&fine, false), None);
    }

    #[test]
    fn a_read_that_tells_of_errors_has_worked() {
        for result in [
            json!({"errors": ["disk full"]}),
            json!({"id": 4, "error": "killed"}),
        ] {
            assert_eq!(in_json(&result, true), None, "{result}");
        }
        assert_eq!(in_text("ERROR a\nERROR b", "tail", true), None);
        assert_eq!(in_text("Error: disk full", "get_logs", true), None);
        assert_eq!(in_text("Errors: none", "check", false), None);
    }

    #[test]
    fn a_cause_loses_the_openings_around_it() {
        assert_eq!(
            in_error("Error: Error calling tool: No match: lamp"),
            "No match: lamp"
        );
    }
}
