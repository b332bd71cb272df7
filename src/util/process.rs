//! Child processes that inherit no secrets and leave nothing behind.

use std::{ffi::OsStr, io, process::Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};

const INHERITED: [&str; 17] = [
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "LANG",
    "LANGUAGE",
    "TZ",
    "TMPDIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
];

/// A command with only the base environment, that leads a process group of its own.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let base = std::env::vars_os().filter(|(name, _)| is_inherited(name));
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(base)
        .process_group(0)
        .kill_on_drop(true)
        .stdin(Stdio::null());
    die_with_parent(&mut command);
    command
}

fn is_inherited(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy().to_uppercase();
    INHERITED.contains(&name.as_str()) || name.starts_with("LC_")
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the only way to act between fork and exec")]
fn die_with_parent(command: &mut Command) {
    // SAFETY: the hook makes one system call, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| {
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Ok(())
        });
    }
}

#[cfg(not(target_os = "linux"))]
fn die_with_parent(_: &mut Command) {}

/// A running child. Dropping it kills its whole process group.
pub struct ProcessGroup {
    pub child: Child,
    leader: Option<Pid>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let child = command.spawn()?;
        let leader = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        Ok(Self { child, leader })
    }

    /// Signals every process in the group.
    pub fn signal(&self, signal: Signal) {
        if let Some(leader) = self.leader {
            // It fails only if the group is already gone.
            let _ = kill_process_group(leader, signal);
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}
