//! A child process whose output goes to files, so that it never blocks on a full pipe.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use serde_json::Value;

use super::check::{excerpt, until_some};

/// Killed when dropped.
pub struct Process {
    child: RefCell<Child>,
    files: PathBuf,
}

impl Process {
    /// Starts `command` with `input` on a pipe. Its output goes to `files` with the extensions
    /// `out` and `err`.
    pub fn spawn(mut command: Command, input: &str, files: &Path) -> Self {
        let file = |extension| File::create(files.with_extension(extension)).unwrap();
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(file("out"))
            .stderr(file("err"))
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let input = input.to_owned();
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        Self {
            child: RefCell::new(child),
            files: files.into(),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.borrow().id()
    }

    /// Everything on stderr so far.
    pub fn log(&self) -> String {
        self.read("err")
    }

    pub fn exited(&self) -> Option<ExitStatus> {
        self.child.borrow_mut().try_wait().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        // Once reaped, the id may be somebody else's.
        if self.exited().is_none() {
            kill_process(Pid::from_child(&self.child.borrow()), signal).unwrap();
        }
    }

    #[track_caller]
    pub fn finish(&self) -> Output {
        let status = until_some("llamero to exit", || self.exited());
        let output = Output {
            code: status.code(),
            out: self.read("out"),
            err: self.log(),
        };
        assert!(
            !output.err.contains("panicked at"),
            "llamero panicked:\n{}",
            excerpt(&output.err)
        );
        output
    }

    /// A number from `/proc/PID/status`, such as `VmRSS` (in KiB) or `Threads`. Linux only.
    pub fn status(&self, field: &str) -> u32 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))
            .unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }

    fn read(&self, extension: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.files.with_extension(extension)).unwrap())
            .into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = self.child.get_mut();
        let _ = child.kill();
        let _ = child.wait();
    }
}

/// Whether a process is running. An orphan that nobody reaps does not count.
pub fn is_alive(pid: i32) -> bool {
    let zombie =
        fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    !zombie && rustix::process::test_kill_process(Pid::from_raw(pid).unwrap()).is_ok()
}

pub struct Output {
    /// `None` if a signal ended the process.
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code,
            Some(code),
            "wrong exit code; the output was:\n{}",
            excerpt(&self.all())
        );
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|error| panic!("{error} in stdout:\n{}", excerpt(&self.out)))
    }
}
