//! Questions to the person at a terminal. On a pipe, each takes one line.

use std::io::{self, IsTerminal, Write};

use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex};

/// What Ctrl-C sends.
const INTERRUPT: u8 = 3;

/// The answer, which is empty at the end of the input.
pub fn ask(question: &str) -> io::Result<String> {
    if io::stdin().is_terminal() {
        io::stderr().write_all(question.as_bytes())?;
    }
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

/// Hides what is typed. It works on stdin, since there may be no controlling terminal to open.
pub fn ask_hidden(question: &str) -> io::Result<String> {
    let stdin = io::stdin();
    let Ok(usual) = termios::tcgetattr(&stdin) else {
        return ask(question);
    };
    let mut hidden = usual.clone();
    // As a signal, Ctrl-C would leave the terminal without its echo. So it only ends the line.
    hidden.local_modes -= LocalModes::ECHO | LocalModes::ISIG;
    hidden.special_codes[SpecialCodeIndex::VEOL] = INTERRUPT;
    termios::tcsetattr(&stdin, OptionalActions::Now, &hidden)?;
    let answer = io::stderr()
        .write_all(question.as_bytes())
        .and_then(|()| line_or_interrupt());
    termios::tcsetattr(&stdin, OptionalActions::Now, &usual)?;
    io::stderr().write_all(b"\n")?;
    answer
}

fn line_or_interrupt() -> io::Result<String> {
    let mut line = Vec::new();
    for byte in io::Read::bytes(io::stdin().lock()) {
        match byte? {
            INTERRUPT => return Err(io::Error::other("Interrupted, so nothing was written.")),
            b'\n' => break,
            other => line.push(other),
        }
    }
    Ok(String::from_utf8_lossy(&line).trim().to_owned())
}
