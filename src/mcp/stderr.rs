//! Drains a server's stderr, which would otherwise block it, and keeps the end for the warning.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{io::AsyncReadExt, process::ChildStderr};
use tokio_util::task::AbortOnDropHandle;

const KEPT_BYTES: usize = 2048;
const KEPT_LINES: usize = 5;

pub struct StderrTail {
    bytes: Arc<Mutex<Vec<u8>>>,
    reader: AbortOnDropHandle<()>,
}

impl StderrTail {
    pub fn follow(pipe: Option<ChildStderr>) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let kept = bytes.clone();
        let reader = tokio::spawn(async move {
            let (Some(mut pipe), mut buffer) = (pipe, vec![0; 16 << 10]) else {
                return;
            };
            while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
                let mut kept = kept.lock();
                kept.extend_from_slice(&buffer[..read]);
                let surplus = kept.len().saturating_sub(KEPT_BYTES);
                kept.drain(..surplus);
            }
        });
        Self {
            bytes,
            reader: AbortOnDropHandle::new(reader),
        }
    }

    pub async fn last_lines(&mut self) -> String {
        if !self.reader.is_finished() {
            // A dying server's last words may still be in the pipe.
            let _ = tokio::time::timeout(Duration::from_millis(200), &mut self.reader).await;
        }
        let bytes = self.bytes.lock();
        let text = String::from_utf8_lossy(&bytes);
        // The first word may be the end of a secret, which masking would not recognise.
        let text = if bytes.len() == KEPT_BYTES {
            text.trim_start_matches(|c: char| !c.is_whitespace())
        } else {
            &text
        };
        let lines: Vec<_> = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .collect();
        lines[lines.len().saturating_sub(KEPT_LINES)..].join(" | ")
    }
}
