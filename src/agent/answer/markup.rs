//! Takes out of an answer what a model has copied from the way that its prompt is laid out.

use std::sync::LazyLock;

use regex::Regex;

/// Such as `[Source: WebSearch {…}]` and `[You used get_time {}]`.
static ECHO: LazyLock<Regex> = LazyLock::new(|| {
    let call = r"[A-Za-z][A-Za-z0-9_-]* ?\{.*\}";
    let pattern = format!(r"(?m)[ \t]*[\[(](?:Source:|You used|called) {call}[\])]\n?");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Code blocks stay as they are.
pub fn without_echoes(answer: &str) -> String {
    let cleaned = answer.split("```").enumerate().map(|(position, part)| {
        if position % 2 == 0 {
            ECHO.replace_all(part, "")
        } else {
            part.into()
        }
    });
    let cleaned = cleaned.collect::<Vec<_>>().join("```");
    if cleaned.len() == answer.len() {
        return cleaned;
    }
    match cleaned.trim() {
        "" => "I have nothing to say about that.".to_owned(),
        rest => rest.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copied_call_goes_unless_it_is_in_a_code_block() {
        let echo = r#"[Source: WebSearch {"query": "tides"}]"#;
        assert_eq!(without_echoes(&format!("At six. {echo}")), "At six.");
        let quoted = format!("Like this:\n```\n{echo}\n```");
        assert_eq!(without_echoes(&quoted), quoted);
        assert_eq!(without_echoes("[Source: the lease]"), "[Source: the lease]");
    }
}
