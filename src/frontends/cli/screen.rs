//! What the commands show on a terminal.

use std::{
    io::{self, IsTerminal, Write},
    sync::Arc,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use crate::{
    domain::event::{EventKind, Wait},
    engine::{Engine, Progress},
    util::logging,
};

/// A line on stdout. A closed pipe, as with `| head`, is no error.
pub fn print(text: &str) {
    write(&format!("{text}\n"));
}

pub fn write(text: &str) {
    let mut out = io::stdout().lock();
    let _ = out
        .write_all(harmless(text, out.is_terminal()).as_bytes())
        .and_then(|()| out.flush());
}

/// A line on stderr.
pub fn complain(text: &str) {
    let _ = writeln!(io::stderr(), "{}", harmless(&logging::masked(text), true));
}

/// A model or a web page must not be able to drive the terminal.
fn harmless(text: &str, on_terminal: bool) -> String {
    text.replace(
        |c: char| on_terminal && c.is_control() && !"\n\t".contains(c),
        "",
    )
}

/// Shows model downloads: as a bar on a terminal, and otherwise as a line for each tenth.
pub fn show_downloads(engine: &Engine) {
    let current = Mutex::new(None::<ProgressBar>);
    engine.services.hosts.downloads.add(move |download| {
        let mut current = current.lock();
        if download.ended {
            return current.take().iter().for_each(ProgressBar::finish_and_clear);
        }
        let bar = current.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("Fetching {msg} {wide_bar} {bytes}/{total_bytes} {eta}");
            ProgressBar::new(0)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                .with_message(download.model.clone())
        });
        let tenths = |bytes: u64| bytes * 10 / download.total.max(1);
        if !io::stderr().is_terminal() && tenths(download.bytes) > tenths(bar.position()) {
            tracing::info!(target: "llamero::download", "Fetching {}: {}0%", download.model, tenths(download.bytes));
        }
        bar.set_length(download.total);
        bar.set_position(download.bytes);
    });
}

/// The live tree on stderr and, if wanted, the answer on stdout as it comes. Only for terminals.
#[derive(Clone, Default)]
pub struct Live(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    tree: Option<ProgressBar>,
    streamed: String,
    /// The person is typing.
    muted: bool,
}

impl Live {
    pub fn follow(engine: &Engine, stream: bool) -> Self {
        let (live, progress_board) = (Self::default(), engine.progress_board.clone());
        if !io::stderr().is_terminal() {
            return live;
        }
        let shared = live.clone();
        engine.services.events.add(move |event| {
            let mut state = shared.0.lock();
            match &event.kind {
                _ if state.muted => {}
                EventKind::Text(text) if stream => {
                    state.hide_tree();
                    state.streamed.push_str(text);
                    write(text);
                }
                EventKind::Text(_) => {}
                // The download has a bar of its own.
                _ if matches!(event.wait, Some(Wait::Download(_))) => state.hide_tree(),
                EventKind::Ended(_) if event.parent.is_none() => state.hide_tree(),
                EventKind::TextDiscarded
                | EventKind::ToolStarted(_)
                | EventKind::Started { .. }
                    if !state.streamed.is_empty() =>
                {
                    state.streamed.clear();
                    write("\n");
                }
                _ if state.streamed.is_empty() => {
                    let lines: Vec<_> = progress_board
                        .at(event.address)
                        .iter()
                        .flat_map(Progress::lines)
                        .collect();
                    let tree = state.tree.get_or_insert_with(ProgressBar::new_spinner);
                    tree.enable_steady_tick(Duration::from_millis(120));
                    tree.set_message(harmless(&lines.join("\n  "), true));
                }
                _ => {}
            }
        });
        live
    }

    /// Clears the tree, and stops or starts showing progress.
    pub fn mute(&self, muted: bool) {
        let mut state = self.0.lock();
        state.hide_tree();
        state.muted = muted;
    }

    /// Prints what is missing of a final text.
    pub fn finish(&self, text: &str) {
        let mut state = self.0.lock();
        state.hide_tree();
        let streamed = std::mem::take(&mut state.streamed);
        match text.strip_prefix(streamed.trim_end()) {
            Some("") if streamed.ends_with('\n') => {}
            Some(rest) => print(
                rest.strip_prefix(&streamed[streamed.trim_end().len()..])
                    .unwrap_or(rest),
            ),
            None => print(&format!("\n{text}")),
        }
    }
}

impl State {
    fn hide_tree(&mut self) {
        self.tree
            .take()
            .iter()
            .for_each(ProgressBar::finish_and_clear);
    }
}
