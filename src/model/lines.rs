//! Cuts a byte stream into lines, wherever its chunks happen to end.

/// A line holds one token or one tool call.
const MAX_LINE_BYTES: usize = 8 << 20;

/// Holds the start of a line until its end comes.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    /// The lines that this chunk completes, without blank ones. None if a line is too long to be
    /// real.
    pub fn push(&mut self, chunk: &[u8]) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        for part in chunk.split_inclusive(|byte| *byte == b'\n') {
            self.unfinished.extend_from_slice(part);
            if part.ends_with(b"\n") {
                lines.extend(self.finish());
            }
        }
        if self.unfinished.len() > MAX_LINE_BYTES {
            return None;
        }
        Some(lines)
    }

    /// A last line that had no line end.
    pub fn finish(&mut self) -> Option<String> {
        let line = String::from_utf8_lossy(&self.unfinished).trim().to_owned();
        self.unfinished.clear();
        if line.is_empty() { None } else { Some(line) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_may_end_inside_a_character() {
        let bytes = "日本\r\n\n🦙 two\nlast".as_bytes();
        for size in 1..bytes.len() {
            let mut lines = Lines::default();
            let mut found: Vec<_> = bytes
                .chunks(size)
                .flat_map(|chunk| lines.push(chunk).unwrap())
                .collect();
            found.extend(lines.finish());
            assert_eq!(found, ["日本", "🦙 two", "last"]);
        }
    }
}
