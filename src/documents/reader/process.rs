//! Has a child process do a job, and tells from how it ended what was wrong with the file.

use std::{
    io,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use rustix::process::Signal;
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
    sync::Semaphore,
};

use super::{
    MAX_BYTES, ReadError,
    child::{self, Job},
};
use crate::util::process;

/// The child limits its own processor time. This is for a machine too busy to give it that.
const MAX_WAIT: Duration = Duration::from_mins(3);

/// A database is larger than the file that it was made of.
const MAX_OUTPUT_BYTES: u64 = 2 * MAX_BYTES;

/// Bounds the memory of all children together.
pub static SLOTS: Semaphore = Semaphore::const_new(3);

/// What the job made of the bytes.
pub async fn run(job: &Job, bytes: &[u8]) -> Result<Vec<u8>, ReadError> {
    let _slot = SLOTS.acquire().await;
    let child = command(job).and_then(|mut command| command.spawn());
    let child = child.map_err(ReadError::unavailable)?;
    let ended = tokio::time::timeout(MAX_WAIT, exchange(child, bytes)).await;
    let ended = ended.map_err(|_| ReadError::unavailable("the machine is too busy"))?;
    let (status, output) = ended.map_err(ReadError::unavailable)?;
    if status.success() {
        Ok(output)
    } else {
        Err(failure(status, &output))
    }
}

/// A child's output: a line of JSON, and after it any bytes that belong to it.
pub fn pack(facts: &impl Serialize, bytes: &[u8]) -> Result<Vec<u8>, ReadError> {
    let json = serde_json::to_vec(facts).map_err(ReadError::unavailable)?;
    if (json.len() + bytes.len()) as u64 >= MAX_OUTPUT_BYTES {
        return Err(ReadError::TooComplex);
    }
    Ok([&json[..], b"\n", bytes].concat())
}

pub fn unpack<T: DeserializeOwned>(mut output: Vec<u8>) -> Result<(T, Vec<u8>), ReadError> {
    let end = memchr::memchr(b'\n', &output).ok_or(ReadError::Damaged)?;
    let facts = serde_json::from_slice(&output[..end]).map_err(ReadError::unavailable)?;
    output.drain(..=end);
    Ok((facts, output))
}

fn command(job: &Job) -> io::Result<Command> {
    let mut command = process::command(own_program()?);
    command
        // Nothing reads it but `ps`, and a program that is no reader, which refuses it.
        .arg("--llamero-reader")
        .env_clear()
        .env(child::JOB_VARIABLE, serde_json::to_string(job)?)
        .envs(std::env::vars_os().filter(|(name, _)| name == "TZ" || name == "TZDIR"))
        // Each thread's stack counts as memory.
        .env("RAYON_NUM_THREADS", "2")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    Ok(command)
}

fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") {
        // This is still the running version when an upgrade has replaced the file.
        Ok("/proc/self/exe".into())
    } else {
        std::env::current_exe()
    }
}

/// The child reads all of its input before it writes.
pub async fn exchange(mut child: Child, input: &[u8]) -> io::Result<(ExitStatus, Vec<u8>)> {
    if let Some(mut stdin) = child.stdin.take() {
        // If the child has died, its status says why.
        let _ = stdin.write_all(input).await;
    }
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        stdout
            .take(MAX_OUTPUT_BYTES)
            .read_to_end(&mut output)
            .await?;
    }
    Ok((child.wait().await?, output))
}

fn failure(status: ExitStatus, output: &[u8]) -> ReadError {
    match status.signal().and_then(Signal::from_named_raw) {
        Some(Signal::XCPU) => ReadError::TooSlow,
        // Rust aborts when it is refused memory.
        Some(Signal::ABORT) => ReadError::OutOfMemory,
        // The stack has overflowed.
        Some(Signal::SEGV | Signal::BUS) => ReadError::TooComplex,
        _ => serde_json::from_slice(output).unwrap_or_else(|_| ReadError::unavailable(status)),
    }
}
