//! Tells by its form whether a task only asks for something to be looked up.

/// Words that open a question about the world. "Can you" and "why not" open a request.
const OPENINGS: [&str; 7] = ["what", "what's", "which", "who", "where", "when", "how"];
/// "What about the attic?" takes its meaning from the message before it.
const CARRIES_ON: [&str; 2] = ["about", "if"];

/// The task's last line, if that is a question.
pub fn last(words: &str) -> Option<&str> {
    let line = words.lines().next_back()?.trim();
    line.ends_with(['?', '？']).then_some(line)
}

/// Whether the task ends in one English question, which cannot be a request to change something.
pub fn only_asks(words: &str) -> bool {
    let Some(question) = last(words) else {
        return false;
    };
    let question = question.to_lowercase().replace('’', "'");
    let has_more_clauses = [", ", ". ", "? ", "; ", " and ", " then "]
        .iter()
        .any(|joint| question.contains(joint));
    let mut words = question.split_whitespace();
    let (Some(first), Some(second)) = (words.next(), words.next()) else {
        return false;
    };
    OPENINGS.contains(&first) && !CARRIES_ON.contains(&second) && !has_more_clauses
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_only_asks_unless_it_could_be_a_request() {
        for words in [
            "What’s in the freezer?",
            "(Earlier.)\nHow full is the tank?",
        ] {
            assert!(only_asks(words), "{words}");
        }
        for words in [
            "Can you open the gate?",
            "How about some music?",
            "What is playing, and can you skip it?",
            "When the timer ends stop the oven.",
        ] {
            assert!(!only_asks(words), "{words}");
        }
    }
}
