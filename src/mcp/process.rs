//! The process of a stdio server.

use std::{collections::BTreeMap, io, path::Path, process::Stdio, time::Duration};

use rustix::process::Signal;
use tokio::{
    process::{ChildStdin, ChildStdout},
    time::timeout,
};

use super::stderr::StderrTail;
use crate::util::{
    files,
    process::{self, ProcessGroup},
    secrets::Secret,
};

/// How long a server gets to exit by itself, and again after SIGTERM.
pub const GRACE: Duration = Duration::from_millis(500);

/// A running server. Dropping it kills it.
pub struct Process {
    group: ProcessGroup,
    stderr: StderrTail,
}

impl Process {
    /// The error finishes the sentence "it is skipped: …".
    pub async fn spawn(
        program: &str,
        args: &[String],
        env: &BTreeMap<String, Secret>,
        cwd: &Path,
    ) -> Result<Self, String> {
        // A child dies with the thread that started it, so it starts on this one. A stalled disk
        // holds up this look instead.
        let places = [cwd.to_owned(), cwd.join(program)];
        files::off_thread(move || places.map(|place| place.exists())).await;

        let mut command = process::command(program);
        command
            .args(args)
            .envs(env.iter().map(|(name, value)| (name, &value.0)))
            .current_dir(cwd)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut group = ProcessGroup::spawn(&mut command)
            .map_err(|error| why_not_started(program, cwd, &error))?;
        let stderr = StderrTail::follow(group.child.stderr.take());
        Ok(Self { group, stderr })
    }

    pub fn take_pipes(&mut self) -> Option<(ChildStdout, ChildStdin)> {
        let child = &mut self.group.child;
        child.stdout.take().zip(child.stdin.take())
    }

    /// Waits until it has exited, and says how.
    pub async fn exit(&mut self) -> String {
        match self.group.child.wait().await {
            Ok(status) => format!("it exited ({status})."),
            Err(error) => format!("it exited ({error})."),
        }
    }

    /// A sentence to add to a failure, or nothing if it wrote nothing to stderr.
    pub async fn last_words(&mut self) -> String {
        let lines = self.stderr.last_lines().await;
        if lines.is_empty() {
            return lines;
        }
        format!(" It said: {lines}")
    }

    /// Waits for it to exit, then asks it to, then kills its process group.
    pub async fn stop(mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            if timeout(GRACE, self.group.child.wait()).await.is_err() {
                self.group.signal(signal);
            }
        }
        let _ = timeout(GRACE, self.group.child.wait()).await;
    }
}

fn why_not_started(program: &str, cwd: &Path, error: &io::Error) -> String {
    if !cwd.is_dir() {
        return format!("its `cwd`, {}, is not a folder.", cwd.display());
    }
    if error.kind() != io::ErrorKind::NotFound {
        return format!("the program `{program}` could not be started: {error}.");
    }
    let fix = match program {
        "npx" | "node" => "Install Node.js",
        "uvx" | "uv" => "Install uv",
        _ if program.contains(' ') => "Put its arguments under `args`",
        _ => "Install it",
    };
    format!("the program `{program}` was not found. {fix}, or give its full path.")
}
