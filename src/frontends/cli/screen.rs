//! What the commands write to stdout and stderr.

use std::io::{self, IsTerminal, Write};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use tracing::info;

use crate::{
    engine::EngineHandle,
    model::Download,
    util::{listeners::Subscription, logging},
};

const DOWNLOAD_TEMPLATE: &str = "Fetching {msg} {wide_bar} {bytes}/{total_bytes} {eta}";

/// A line on stdout.
pub fn print(text: &str) {
    write(&format!("{text}\n"));
}

/// Text on stdout. A closed pipe, as with `| head`, is no error.
pub fn write(text: &str) {
    let mut stdout = io::stdout().lock();
    let _ = if stdout.is_terminal() {
        stdout.write_all(harmless(text).as_bytes())
    } else {
        stdout.write_all(text.as_bytes())
    };
    let _ = stdout.flush();
}

/// A line on stderr.
pub fn complain(text: &str) {
    let text = harmless(&logging::masked(text));
    let _ = writeln!(io::stderr(), "{text}");
}

/// A model or a web page must not be able to drive the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

/// Shows model downloads: as a bar on a terminal, and otherwise as a line for each tenth.
pub fn show_downloads(engine: &EngineHandle) -> Subscription {
    let current = Mutex::new(None);
    engine.subscribe_to_downloads(move |download| show_download(&mut current.lock(), download))
}

fn show_download(current: &mut Option<ProgressBar>, download: &Download) {
    if download.ended {
        if let Some(bar) = current.take() {
            bar.finish_and_clear();
        }
        return;
    }
    let model = &download.model;
    let bar = current.get_or_insert_with(|| download_bar(model));
    let tenths_of = |bytes: u64| bytes * 10 / download.total.max(1);
    let tenths = tenths_of(download.bytes);
    if !io::stderr().is_terminal() && tenths > tenths_of(bar.position()) {
        info!(target: "llamero::download", "Fetching {model}: {tenths}0%");
    }
    bar.set_length(download.total);
    bar.set_position(download.bytes);
}

fn download_bar(model: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(DOWNLOAD_TEMPLATE)
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0)
        .with_style(style)
        .with_message(model.to_owned())
}
