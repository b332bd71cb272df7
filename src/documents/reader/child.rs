//! The child process, which parses one file with no access to anything else.
//!
//! The child is the running program, started again. That may be any program that uses this library,
//! so its `main` cannot be asked to help: a hook that the loader runs before `main` takes over.

use std::{
    io::{self, Read, Write},
    thread,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};

use super::{Document, MAX_TEXT_BYTES, ReadError, audio, feed, html, office, pdf};
use crate::util::{files::MIB, sandbox};

/// Holds the job as JSON. The file comes on stdin. Stdout has the result or, if the process fails,
/// a `ReadError` as JSON.
pub const JOB_VARIABLE: &str = "LLAMERO_READER_JOB";
pub const MAX_MEMORY_BYTES: u64 = 1024 * MIB;
pub const MAX_CPU_SECONDS: u64 = 30;
/// The parsers recurse.
const STACK_BYTES: usize = 32 << 20;

/// What the child is to make of its input. Markup comes as UTF-8. The result is a `Document` as
/// JSON, or WAV for `Opus`.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Pdf,
    Office { extension: String },
    Html { url: Option<String> },
    Feed { url: Option<String> },
    Opus,
}

#[expect(
    unsafe_code,
    reason = "the only way to run before another program's main"
)]
// SAFETY: the section holds pointers to functions such as this one.
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[used]
static BEFORE_MAIN: extern "C" fn() = take_over_if_asked;

extern "C" fn take_over_if_asked() {
    let Ok(job) = std::env::var(JOB_VARIABLE) else {
        return;
    };
    let (output, exit_code) = match confined(job) {
        Ok(output) => (output, 0),
        Err(error) => (serde_json::to_vec(&error).unwrap_or_default(), 1),
    };
    let mut stdout = io::stdout();
    let written = stdout.write_all(&output).and_then(|()| stdout.flush());
    std::process::exit(if written.is_ok() { exit_code } else { 1 });
}

fn confined(job: String) -> Result<Vec<u8>, ReadError> {
    lower_limit(Resource::Core, 0)?;
    lower_limit(Resource::Cpu, MAX_CPU_SECONDS)?;
    if cfg!(target_os = "linux") {
        lower_limit(Resource::Data, MAX_MEMORY_BYTES)?;
    }
    sandbox::shut_in();

    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    let worker = builder.spawn(move || work(&job));
    let worker = worker.map_err(ReadError::unavailable)?;
    // A parser that panics has met something that it did not expect.
    worker.join().unwrap_or(Err(ReadError::Damaged))
}

/// Leaves the hard limit, at which the process would be killed without a sign of why.
fn lower_limit(resource: Resource, limit: u64) -> Result<(), ReadError> {
    let inherited = getrlimit(resource);
    let lowered = Rlimit {
        current: Some(limit.min(inherited.current.unwrap_or(limit))),
        ..inherited
    };
    setrlimit(resource, lowered).map_err(ReadError::unavailable)
}

fn work(job: &str) -> Result<Vec<u8>, ReadError> {
    let job = serde_json::from_str(job).map_err(ReadError::unavailable)?;
    let mut bytes = Vec::new();
    let reading = io::stdin().read_to_end(&mut bytes);
    reading.map_err(ReadError::unavailable)?;
    let text = || String::from_utf8_lossy(&bytes);
    match job {
        Job::Opus => audio::wav(&bytes),
        Job::Pdf => as_json(&pdf::read(&bytes)?),
        Job::Office { extension } => as_json(&office::read(&bytes, &extension)?),
        Job::Html { url } => as_json(&html::read(&text(), url.as_deref())?),
        Job::Feed { url } => as_json(&feed::read(&text(), url.as_deref())),
    }
}

fn as_json(document: &Document) -> Result<Vec<u8>, ReadError> {
    let pages = &document.pages;
    if pages.iter().all(|page| page.text.trim().is_empty()) {
        return Err(ReadError::NoText);
    }
    let length: usize = pages.iter().map(|page| page.text.len()).sum();
    if length as u64 > MAX_TEXT_BYTES {
        return Err(ReadError::TooMuchText);
    }
    serde_json::to_vec(document).map_err(ReadError::unavailable)
}
