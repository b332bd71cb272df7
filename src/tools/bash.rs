//! `Bash`: one command, confined and bounded.

use std::{
    io,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use itertools::Itertools;
use parking_lot::Mutex;
use rustix::process::Signal;
use schemars::JsonSchema;
use serde::Deserialize;
use tempfile::TempDir;
use tokio::{io::AsyncReadExt, process::Command};

use super::{
    Call, Context, Intent, Tool, ToolError, ToolResult,
    guidance::{self, Purpose},
    spec_of,
};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    skills::Skill,
    util::{
        files::{self, MIB},
        process::{self, ProcessGroup},
        sandbox::{self, Confinement},
        time,
    },
};

const TIME_LIMIT: Duration = Duration::from_mins(2);
/// How long the last of the output may take to arrive once the command is gone.
const DRAIN_TIME_LIMIT: Duration = Duration::from_secs(1);
const MAX_OUTPUT_BYTES: u64 = MIB;
const MAX_EXCERPT_LINES: usize = 20;
const MAX_EXCERPT_BYTES: usize = 1000;
/// Runs the line `$1`, and notes in the file `$0` which directory it ended in. The line arrives as
/// an argument, so nothing in it can change this wrapper.
const WRAPPER: &str = r#"exec 2>&1; trap 'pwd -P >"$0"' EXIT; eval "set --; $1""#;

/// The shell of one run. Each command starts in the directory that the last one ended in.
#[derive(Clone, Default)]
pub struct Bash {
    /// The agent's skills, whose files it may read and run.
    skills: Vec<Arc<Skill>>,
    /// Made for the first command, and removed when the run ends.
    temp_folder: Arc<Mutex<Option<TempDir>>>,
}

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    command: String,
}

/// Why a command was not left to finish.
#[derive(Debug, thiserror::Error)]
enum Stopped {
    #[error("it printed over 1 MiB. Send its output to a file, or through head")]
    TooMuchOutput,
    #[error("it ran past the time limit of {}. Try something quicker", time::short(*.0))]
    TooSlow(Duration),
    #[error(transparent)]
    Lost(io::Error),
}

#[async_trait]
impl Tool for Bash {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(tool_names::BASH, "Run a shell command in the workspace.")
    }

    fn purpose(&self) -> Option<&'static Purpose> {
        Some(&guidance::FILES)
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { command } = call.parse()?;
        Ok(Intent::new(Effect::Shell, command))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { command } = call.parse()?;
        let (shell, context) = (self.clone(), call.context.clone());
        let prepared = files::off_thread(move || shell.prepare(&context, &command)).await;
        // On this thread, since a child dies with the thread that started it.
        let group = prepared
            .and_then(|mut command| ProcessGroup::spawn(&mut command))
            .map_err(|error| format!("The command could not be started: {error}."))?;
        Ok(collect(group, TIME_LIMIT).await?.into())
    }
}

impl Bash {
    pub fn new(skills: Vec<Arc<Skill>>) -> Self {
        Self {
            skills,
            ..Self::default()
        }
    }

    fn prepare(&self, context: &Context, line: &str) -> io::Result<Command> {
        let temp_folder = self.temp_folder()?;
        let directory_note = temp_folder.join(".directory");
        let directory = starting_directory(context, &directory_note);
        // If its disk has stalled, the wait is here and not in the start of the child.
        directory.metadata()?;
        let mut command = process::command("bash");
        command
            .args(["--noprofile", "--norc", "-c", WRAPPER])
            .arg(&directory_note)
            .arg(line)
            .current_dir(directory)
            .env("TMPDIR", &temp_folder)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        if context.config.sandboxed {
            self.confine(&mut command, context, temp_folder)?;
        }
        Ok(command)
    }

    fn confine(
        &self,
        command: &mut Command,
        context: &Context,
        temp_folder: PathBuf,
    ) -> io::Result<()> {
        let config = &context.config;
        let mut confinement = Confinement {
            writable: None,
            readable: self.skills.iter().map(|it| it.folder.clone()).collect(),
            private: config.sealed.clone(),
            network: config.shell_network,
        };
        confinement
            .readable
            .push(context.conversation_files.0.clone());
        confinement.private.push(config.home.clone());
        if !context.may_leave_workspace() {
            command.env("HOME", &temp_folder);
            confinement.writable = Some(vec![config.workspace.clone(), temp_folder]);
        }
        sandbox::confine(command, &confinement)
    }

    fn temp_folder(&self) -> io::Result<PathBuf> {
        let mut slot = self.temp_folder.lock();
        if let Some(folder) = &*slot {
            return Ok(folder.path().to_owned());
        }
        let folder = tempfile::Builder::new().prefix("llamero-").tempdir()?;
        Ok(slot.insert(folder).path().to_owned())
    }
}

/// Where the last command ended, if this one may be there, and otherwise the workspace.
fn starting_directory(context: &Context, directory_note: &Path) -> PathBuf {
    let workspace = &context.config.workspace;
    if let Ok(noted) = files::read_text(directory_note) {
        let last = PathBuf::from(noted.trim_end_matches('\n'));
        let is_allowed = last.starts_with(workspace) || context.may_leave_workspace();
        if is_allowed && last.is_dir() {
            return last;
        }
    }
    workspace.clone()
}

/// Waits for the command, ends all that it started, and says what the model should hear.
async fn collect(mut group: ProcessGroup, time_limit: Duration) -> Result<String, String> {
    let Some(stdout) = group.child.stdout.take() else {
        return Err("The command has no output pipe.".to_owned());
    };
    let mut pipe = stdout.take(MAX_OUTPUT_BYTES);
    let mut bytes = Vec::new();
    let read_until_full = async {
        let read = pipe.read_to_end(&mut bytes).await;
        let is_full = read.is_ok() && pipe.limit() == 0;
        if !is_full {
            std::future::pending::<()>().await;
        }
    };
    let ending = tokio::select! {
        status = group.child.wait() => status.map_err(Stopped::Lost),
        () = read_until_full => Err(Stopped::TooMuchOutput),
        () = tokio::time::sleep(time_limit) => Err(Stopped::TooSlow(time_limit)),
    };

    // What it left in the background would otherwise hold the pipe open.
    group.signal(Signal::KILL);
    let _ = tokio::time::timeout(DRAIN_TIME_LIMIT, pipe.read_to_end(&mut bytes)).await;
    let output = String::from_utf8_lossy(&bytes).replace('\0', "");
    report(ending, output.trim_end())
}

fn report(ending: Result<ExitStatus, Stopped>, output: &str) -> Result<String, String> {
    let status = ending.map_err(|why| {
        let start = excerpt(output);
        format!("The command was stopped: {why}. Its output began:\n{start}")
    })?;
    if !status.success() {
        let failure = format!("{output}\n[The command failed, {status}.]");
        return Err(failure.trim_start().to_owned());
    }
    if output.is_empty() {
        return Ok("Done, with no output.".to_owned());
    }
    Ok(output.to_owned())
}

fn excerpt(output: &str) -> String {
    let lines = output.lines().take(MAX_EXCERPT_LINES).join("\n");
    if lines.len() <= MAX_EXCERPT_BYTES {
        return lines;
    }
    // Cut between words, so that no half of a secret escapes masking.
    let start = &lines[..lines.floor_char_boundary(MAX_EXCERPT_BYTES)];
    start
        .trim_end_matches(|c: char| !c.is_whitespace())
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn run(line: &str, time_limit: Duration) -> Result<String, String> {
        let mut command = process::command("sh");
        command.args(["-c", line]).stdout(Stdio::piped());
        collect(ProcessGroup::spawn(&mut command).unwrap(), time_limit).await
    }

    #[tokio::test]
    async fn endless_commands_are_stopped() {
        let slow = run("sleep 600", Duration::from_millis(1))
            .await
            .unwrap_err();
        assert!(slow.contains("time limit"), "{slow}");
        let flood = run("yes", TIME_LIMIT).await.unwrap_err();
        assert!(flood.contains("1 MiB") && flood.len() < 300, "{flood}");
    }

    #[tokio::test]
    async fn a_background_child_does_not_hold_the_call() {
        let output = run("sleep 600 & echo left", TIME_LIMIT).await;
        assert_eq!(output.unwrap(), "left");
    }
}
