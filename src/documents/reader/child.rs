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

use super::{
    Document, MAX_TEXT_BYTES, ReadError, audio,
    calendar::{self, Zones},
    feed, html, mail, office, pdf, pictures,
    process::pack,
    table::{Chart, chart, database, delimited, query, written},
};
use crate::util::{files::MIB, sandbox};

/// Holds the job as JSON. The file comes on stdin. Stdout has the result or, if the process fails,
/// a `ReadError` as JSON.
pub const JOB_VARIABLE: &str = "LLAMERO_READER_JOB";
pub const MAX_MEMORY_BYTES: u64 = 1024 * MIB;
pub const MAX_CPU_SECONDS: u64 = 30;
/// The parsers recurse.
const STACK_BYTES: usize = 32 << 20;

/// What the child is to make of its input. Markup, calendars and CSV come as UTF-8. Unless a job
/// says otherwise, the result is a `Document`, as `process::pack` writes it.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Gives a `Pdf`.
    Pdf,
    Office {
        extension: String,
    },
    Html {
        url: Option<String>,
    },
    Feed {
        url: Option<String>,
    },
    Csv,
    /// Without the name of a zone, the system's is meant.
    Calendar {
        home_zone: Option<String>,
    },
    /// Gives a `Mail` and its attachments.
    Mail,
    /// Gives the `Shape` of a CSV file or workbook, and its database.
    Database {
        extension: String,
    },
    /// Takes such a database, and gives an `Answer` and any chart.
    Query {
        sql: String,
        chart: Option<Chart>,
    },
    /// Gives only a picture of a PDF's page.
    Page {
        number: u32,
        max_side: u16,
    },
    /// Gives only a picture.
    Photo {
        max_side: u16,
        only_if_larger: bool,
    },
    /// Gives only WAV.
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
    let (output, exit_code) = match confined(&job) {
        Ok(output) => (output, 0),
        Err(error) => (serde_json::to_vec(&error).unwrap_or_default(), 1),
    };
    let mut stdout = io::stdout();
    let written = stdout.write_all(&output).and_then(|()| stdout.flush());
    std::process::exit(if written.is_ok() { exit_code } else { 1 });
}

fn confined(job: &str) -> Result<Vec<u8>, ReadError> {
    let job = serde_json::from_str(job).map_err(ReadError::unavailable)?;
    let zones = match &job {
        Job::Calendar { home_zone } => Some(Zones::load(home_zone.as_deref())),
        _ => None,
    };
    let seconds = match job {
        Job::Query { .. } => query::MAX_QUERY_SECONDS,
        _ => MAX_CPU_SECONDS,
    };
    lower_limit(Resource::Core, 0)?;
    lower_limit(Resource::Cpu, seconds)?;
    if cfg!(target_os = "linux") {
        lower_limit(Resource::Data, MAX_MEMORY_BYTES)?;
    }
    sandbox::shut_in();

    let builder = thread::Builder::new().stack_size(STACK_BYTES);
    let worker = builder.spawn(move || work(job, zones));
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

fn work(job: Job, zones: Option<Zones>) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    let reading = io::stdin().read_to_end(&mut bytes);
    reading.map_err(ReadError::unavailable)?;
    let text = || String::from_utf8_lossy(&bytes);
    match job {
        Job::Office { extension } => packed(&office::read(&bytes, &extension)?),
        Job::Html { url } => packed(&html::read(&text(), url.as_deref())?),
        Job::Feed { url } => packed(&feed::read(&text(), url.as_deref())),
        Job::Csv => packed(&written::document(delimited::read(&text()))),
        Job::Calendar { .. } => packed(&calendar::read(&text(), zones.ok_or(ReadError::Damaged)?)),
        Job::Pdf => {
            let pdf = pdf::read(&bytes)?;
            check_length(&pdf.document)?;
            pack(&pdf, &[])
        }
        Job::Mail => {
            let (mail, attachments) = mail::read(&bytes)?;
            pack(&mail, &attachments)
        }
        Job::Database { extension } => {
            let (shape, database) = database::build(bytes, &extension)?;
            pack(&shape, &database)
        }
        Job::Query { sql, chart } => {
            let answer = query::run(&bytes, &sql)?;
            let picture = chart.map(|chart| chart::draw(chart, &answer)).transpose()?;
            pack(&answer, &picture.unwrap_or_default())
        }
        Job::Page { number, max_side } => pictures::of_page(bytes, number, max_side),
        Job::Photo {
            max_side,
            only_if_larger,
        } => pictures::of_photo(&bytes, max_side, only_if_larger),
        Job::Opus => audio::wav(&bytes),
    }
}

fn packed(document: &Document) -> Result<Vec<u8>, ReadError> {
    let is_blank = document
        .pages
        .iter()
        .all(|page| page.text.trim().is_empty());
    if is_blank && document.caveats.is_empty() {
        return Err(ReadError::NoText);
    }
    check_length(document)?;
    pack(document, &[])
}

fn check_length(document: &Document) -> Result<(), ReadError> {
    let length: usize = document.pages.iter().map(|page| page.text.len()).sum();
    if length as u64 > MAX_TEXT_BYTES {
        return Err(ReadError::TooMuchText);
    }
    Ok(())
}
