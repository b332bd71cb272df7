//! `Bash`: one command, confined and bounded.

use std::{
    path::PathBuf,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use async_trait::async_trait;
use parking_lot::Mutex;
use rustix::process::Signal;
use tokio::io::AsyncReadExt;

use super::{
    Call, Intent, Tool, ToolError, ToolResult,
    sandbox::{self, Confinement},
    spec,
};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    util::{
        files::{self, MIB},
        process::{self, ProcessGroup},
        time,
    },
};

const TIME_LIMIT: Duration = Duration::from_mins(2);
const MAX_OUTPUT_BYTES: u64 = MIB;
/// The command arrives as an argument, so nothing in it can change this wrapper.
const WRAPPER: &str = r#"exec 2>&1; trap 'pwd -P >"$0"' EXIT; eval "set --; $1""#;

/// Holds one run's directory and temp folder.
#[derive(Default)]
pub struct Bash {
    session: Mutex<Option<tempfile::TempDir>>,
}

#[async_trait]
impl Tool for Bash {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::BASH,
            "Run a shell command in the workspace.",
            &["command"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Shell, call.text("command")))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let group = self
            .start(call)
            .map_err(|error| format!("The command could not be started: {error}."))?;
        Ok(collect(group, TIME_LIMIT).await?.into())
    }
}

impl Bash {
    fn start(&self, call: &Call) -> std::io::Result<ProcessGroup> {
        let (context, config, temp) = (&call.context, &call.context.config, self.temp()?);
        let note = temp.join(".directory");
        let last = files::read_text(&note)
            .ok()
            .map(|path| PathBuf::from(path.trim_end_matches('\n')));
        let last = last.filter(|path| {
            path.is_dir() && (path.starts_with(&config.workspace) || context.may_leave_workspace())
        });
        let mut command = process::command("bash");
        command
            .args(["--noprofile", "--norc", "-c", WRAPPER])
            .arg(note)
            .arg(call.text("command"));
        command
            .current_dir(last.as_ref().unwrap_or(&config.workspace))
            .env("TMPDIR", &temp)
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        if config.sandboxed {
            let confined = !context.may_leave_workspace();
            if confined {
                command.env("HOME", &temp);
            }
            let private = config
                .sealed
                .iter()
                .chain([&config.home])
                .cloned()
                .collect();
            let writable = confined.then(|| vec![config.workspace.clone(), temp]);
            sandbox::confine(
                &mut command,
                &Confinement {
                    writable,
                    readable: context.conversation_files.0.clone(),
                    private,
                    network: config.shell_network,
                },
            )?;
        }
        ProcessGroup::spawn(&mut command)
    }

    fn temp(&self) -> std::io::Result<PathBuf> {
        let mut session = self.session.lock();
        let folder = session
            .take()
            .map_or_else(|| tempfile::Builder::new().prefix("llamero-").tempdir(), Ok)?;
        Ok(session.insert(folder).path().to_owned())
    }
}

async fn collect(mut group: ProcessGroup, longest: Duration) -> Result<String, String> {
    let mut pipe = group
        .child
        .stdout
        .take()
        .ok_or("The command has no output pipe.")?
        .take(MAX_OUTPUT_BYTES);
    let mut bytes = Vec::new();
    let flooded = async {
        if pipe.read_to_end(&mut bytes).await.is_err() || pipe.limit() > 0 {
            std::future::pending::<()>().await;
        }
    };
    let ending: Result<ExitStatus, String> = tokio::select! {
        status = group.child.wait() => status.map_err(|error| error.to_string()),
        () = flooded => Err("it printed over 1 MiB. Send its output to a file, or through head".to_owned()),
        () = tokio::time::sleep(longest) => {
            Err(format!("it ran past the time limit of {}. Try something quicker", time::short(longest)))
        }
    };
    // What it left in the background would otherwise hold the pipe open.
    group.signal(Signal::KILL);
    let _ = tokio::time::timeout(Duration::from_secs(1), pipe.read_to_end(&mut bytes)).await;
    let output = String::from_utf8_lossy(&bytes).replace('\0', "");
    match (ending, output.trim_end()) {
        (Ok(status), "") if status.success() => Ok("Done, with no output.".to_owned()),
        (Ok(status), output) if status.success() => Ok(output.to_owned()),
        (Ok(status), output) => Err(format!("{output}\n[The command failed, {status}.]")
            .trim_start()
            .to_owned()),
        (Err(why), output) => {
            let start = output.lines().take(20).collect::<Vec<_>>().join("\n");
            // Cut between words, so that no half of a secret escapes masking.
            let start = if start.len() > 1000 {
                start[..start.floor_char_boundary(1000)]
                    .trim_end_matches(|c: char| !c.is_whitespace())
            } else {
                &start
            };
            Err(format!(
                "The command was stopped: {why}. Its output began:\n{start}"
            ))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spawn(line: &str) -> ProcessGroup {
        ProcessGroup::spawn(
            process::command("sh")
                .args(["-c", line])
                .stdout(Stdio::piped()),
        )
        .unwrap()
    }

    #[tokio::test]
    async fn endless_commands_are_stopped() {
        assert!(
            collect(spawn("sleep 600"), Duration::from_millis(1))
                .await
                .unwrap_err()
                .contains("time limit")
        );
        let flood = collect(spawn("yes"), TIME_LIMIT).await.unwrap_err();
        assert!(flood.contains("1 MiB") && flood.len() < 300, "{flood}");
    }

    #[tokio::test]
    async fn a_background_child_does_not_hold_the_call() {
        assert_eq!(
            collect(spawn("sleep 600 & echo left"), TIME_LIMIT)
                .await
                .unwrap(),
            "left"
        );
    }
}
