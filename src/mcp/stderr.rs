//! Drains a server's stderr, which would otherwise block it, and keeps the end for the warning.

use std::{sync::Arc, time::Duration};

use itertools::Itertools;
use parking_lot::Mutex;
use tokio::{io::AsyncReadExt, process::ChildStderr, time::timeout};
use tokio_util::task::AbortOnDropHandle;

use super::failure;

const KEPT_BYTES: usize = 16 << 10;
const MAX_LINE_CHARS: usize = 400;
const KEPT_LINES: usize = 5;
const BUFFER_BYTES: usize = 16 << 10;
/// A dying server's last words may still be in the pipe.
const LAST_WORDS_WAIT: Duration = Duration::from_millis(200);

/// The end of what a process has written to stderr.
pub struct StderrTail {
    kept: Arc<Mutex<Vec<u8>>>,
    reader: AbortOnDropHandle<()>,
}

impl StderrTail {
    pub fn follow(pipe: Option<ChildStderr>) -> Self {
        let kept = Arc::default();
        let reader = tokio::spawn(drain(pipe, Arc::clone(&kept)));
        Self {
            kept,
            reader: AbortOnDropHandle::new(reader),
        }
    }

    pub async fn last_lines(&mut self) -> String {
        if !self.reader.is_finished() {
            let _ = timeout(LAST_WORDS_WAIT, &mut self.reader).await;
        }
        let kept = self.kept.lock();
        let text = String::from_utf8_lossy(&kept);
        // The first word may be the end of a secret, which masking would not recognise.
        let text = if kept.len() == KEPT_BYTES {
            text.trim_start_matches(|c: char| !c.is_whitespace())
        } else {
            &text
        };
        let lines = telling_lines(text);
        let last = &lines[lines.len().saturating_sub(KEPT_LINES)..];
        let shortened = |line: &&str| failure::excerpt(line, MAX_LINE_CHARS);
        last.iter().map(shortened).join(" | ")
    }
}

/// Without what Node prints after an error: stack frames, the error's fields and its own version.
fn telling_lines(text: &str) -> Vec<&str> {
    let mut telling = Vec::new();
    let mut is_after_frame = false;
    for line in text.lines() {
        let is_indented = line.starts_with([' ', '\t']);
        let line = line.trim();
        is_after_frame = is_indented && (is_after_frame || line.starts_with("at "));
        let has_words = line.contains(char::is_alphanumeric) && !line.starts_with("Node.js v");
        if has_words && (!is_after_frame || line.starts_with("[cause]")) {
            telling.push(line);
        }
    }
    telling
}

async fn drain(pipe: Option<ChildStderr>, kept: Arc<Mutex<Vec<u8>>>) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; BUFFER_BYTES];
    while let Ok(count @ 1..) = pipe.read(&mut buffer).await {
        let mut kept = kept.lock();
        kept.extend_from_slice(&buffer[..count]);
        let surplus = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..surplus);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_error_is_told_without_its_stack() {
        let frames = "    at listen (node:net:1817:16)\n".repeat(9);
        let fields = "    at main (/a.js:1:1) {\n  code: 'E',\n  [cause]: no route\n}\n";
        let text = format!("  ^\n\nError: port in use\n{frames}{fields}\nNode.js v22.1.0\n");
        let wanted = ["Error: port in use", "[cause]: no route"];
        assert_eq!(telling_lines(&text), wanted);
    }
}
