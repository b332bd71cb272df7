//! Reads the lines of a chat, from a terminal or a pipe.

use std::{
    io::{self, BufRead, Read},
    sync::mpsc as blocking,
};

use rustyline::{DefaultEditor, error::ReadlineError};
use tokio::sync::mpsc;

use crate::{engine::MAX_PROMPT_BYTES, util::text};

const LEAVING_COMMANDS: [&str; 2] = ["/exit", "/quit"];

/// Reads stdin on a thread of its own, one line for each prompt.
pub struct Input {
    prompts: blocking::Sender<&'static str>,
    lines: mpsc::Receiver<String>,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Idle,
    Reading,
    Ended,
}

impl Input {
    pub fn start(is_interactive: bool) -> Self {
        let (prompts, wanted) = blocking::channel();
        let (found, lines) = mpsc::channel(1);
        std::thread::spawn(move || read_lines(is_interactive, &wanted, &found));
        Self {
            prompts,
            lines,
            state: State::Idle,
        }
    }

    /// Whether it is ready for another prompt.
    pub fn is_idle(&self) -> bool {
        self.state == State::Idle
    }

    pub fn is_reading(&self) -> bool {
        self.state == State::Reading
    }

    pub fn has_ended(&self) -> bool {
        self.state == State::Ended
    }

    /// Starts to read a line. Only a terminal shows the prompt.
    pub fn prompt(&mut self, prompt: &'static str) {
        self.state = match self.prompts.send(prompt) {
            Ok(()) => State::Reading,
            Err(_) => State::Ended,
        };
    }

    /// The line that was prompted for, or None at the end of the input. Safe to cancel.
    pub async fn line(&mut self) -> Option<String> {
        let line = self.lines.recv().await;
        self.state = match line {
            Some(_) => State::Idle,
            None => State::Ended,
        };
        line
    }
}

fn read_lines(
    is_interactive: bool,
    prompts: &blocking::Receiver<&'static str>,
    lines: &mpsc::Sender<String>,
) {
    let mut editor = if is_interactive {
        DefaultEditor::new().ok()
    } else {
        None
    };
    for prompt in prompts {
        let line = match &mut editor {
            Some(editor) => typed_line(editor, prompt),
            None => piped_line(),
        };
        let Some(line) = line else { return };
        if lines.blocking_send(line).is_err() {
            return;
        }
    }
}

fn typed_line(editor: &mut DefaultEditor, prompt: &str) -> Option<String> {
    match editor.readline(prompt) {
        Ok(line) if LEAVING_COMMANDS.contains(&line.trim()) => None,
        Ok(line) => {
            let _ = editor.add_history_entry(&line);
            Some(line)
        }
        Err(ReadlineError::Interrupted) => Some(String::new()),
        Err(_) => None,
    }
}

/// Of a line that is too long, only enough is kept for it to be refused.
fn piped_line() -> Option<String> {
    let mut stdin = io::stdin().lock();
    let mut bytes = Vec::new();
    let mut limited = stdin.by_ref().take(MAX_PROMPT_BYTES + 1);
    limited.read_until(b'\n', &mut bytes).ok()?;
    if bytes.is_empty() {
        return None;
    }
    if !bytes.ends_with(b"\n") {
        stdin.skip_until(b'\n').ok()?;
    }
    let lossy = || String::from_utf8_lossy(&bytes).replace('\0', "");
    Some(text::decode(&bytes).unwrap_or_else(lossy))
}
