//! Drains a server's stderr, which would otherwise block it, and keeps the end for the warning.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{io::AsyncReadExt, process::ChildStderr, time::timeout};
use tokio_util::task::AbortOnDropHandle;

const KEPT_BYTES: usize = 2048;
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
        let lines: Vec<_> = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        let first_kept = lines.len().saturating_sub(KEPT_LINES);
        lines[first_kept..].join(" | ")
    }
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
