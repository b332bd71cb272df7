//! Shows a turn on a terminal while it runs.

use std::{
    io::{self, IsTerminal},
    mem,
    sync::Arc,
    time::Duration,
};

use indicatif::ProgressBar;
use itertools::Itertools;
use parking_lot::Mutex;

use super::screen;
use crate::{
    domain::event::{Event, EventKind, Wait},
    engine::{EngineHandle, Progress},
    util::listeners::Subscription,
};

const SPINNER_TICK: Duration = Duration::from_millis(120);
const WITHDRAWN: &str = "(The text above is withdrawn.)";

/// The tree of runs on stderr and, if wanted, the answer on stdout as it comes. Shows neither
/// unless stderr is a terminal.
pub struct Live {
    view: Arc<Mutex<View>>,
    _events: Option<Subscription>,
}

#[derive(Default)]
struct View {
    streams_text: bool,
    tree: Option<ProgressBar>,
    /// What stdout shows of the reply that is being written.
    streamed: String,
    is_muted: bool,
}

impl Live {
    pub fn with_answer(engine: &EngineHandle) -> Self {
        Self::follow(engine, io::stdout().is_terminal())
    }

    pub fn tree_only(engine: &EngineHandle) -> Self {
        Self::follow(engine, false)
    }

    fn follow(engine: &EngineHandle, streams_text: bool) -> Self {
        let view = Arc::new(Mutex::new(View {
            streams_text,
            ..View::default()
        }));
        let events = if io::stderr().is_terminal() {
            let view = view.clone();
            let source = engine.clone();
            Some(engine.subscribe(move |event| view.lock().show(event, &source)))
        } else {
            None
        };
        Self {
            view,
            _events: events,
        }
    }

    /// Clears the tree and shows no progress, as while the person types.
    pub fn mute(&self) {
        let mut view = self.view.lock();
        view.hide_tree();
        view.is_muted = true;
    }

    pub fn unmute(&self) {
        self.view.lock().is_muted = false;
    }

    /// Prints what is missing of a final answer, or all of it if it replaces what was streamed.
    pub fn finish(&self, answer: &str) {
        let mut view = self.view.lock();
        view.hide_tree();
        if let Some(rest) = rest_of(answer, &view.streamed) {
            let streamed = mem::take(&mut view.streamed);
            if !rest.is_empty() || !streamed.ends_with('\n') {
                screen::print(rest);
            }
        } else {
            view.withdraw_text();
            screen::print(answer);
        }
    }

    /// Ends a turn that has no answer.
    pub fn fail(&self) {
        let mut view = self.view.lock();
        view.hide_tree();
        view.end_text();
    }
}

impl View {
    fn show(&mut self, event: &Event, engine: &EngineHandle) {
        if self.is_muted {
            return;
        }
        let has_text = !self.streamed.is_empty();
        match &event.kind {
            EventKind::Text(text) => self.add_text(text),
            // The download has a bar of its own.
            _ if matches!(event.wait, Some(Wait::Download(_))) => self.hide_tree(),
            EventKind::Ended(_) if event.parent.is_none() => self.hide_tree(),
            EventKind::TextDiscarded if has_text => self.withdraw_text(),
            // The text only led up to this.
            EventKind::CallRequested { .. } | EventKind::Started { .. } if has_text => {
                self.end_text();
            }
            // The tree would overwrite the line that is being written.
            _ if has_text => {}
            _ => self.show_tree(&engine.progress_at(event.address)),
        }
    }

    fn add_text(&mut self, text: &str) {
        if self.streams_text {
            self.hide_tree();
            self.streamed.push_str(text);
            screen::write(text);
        }
    }

    fn end_text(&mut self) {
        if !self.streamed.is_empty() {
            self.streamed.clear();
            screen::write("\n");
        }
    }

    /// Text that has scrolled away cannot be erased, so it is marked.
    fn withdraw_text(&mut self) {
        self.end_text();
        screen::complain(WITHDRAWN);
    }

    fn show_tree(&mut self, turns: &[Progress]) {
        let lines = turns.iter().flat_map(Progress::lines).join("\n  ");
        let tree = self.tree.get_or_insert_with(ProgressBar::new_spinner);
        tree.enable_steady_tick(SPINNER_TICK);
        tree.set_message(screen::harmless(&lines));
    }

    fn hide_tree(&mut self) {
        if let Some(tree) = self.tree.take() {
            tree.finish_and_clear();
        }
    }
}

/// What the answer adds to the streamed text, or None if it does not begin with that.
fn rest_of<'a>(answer: &'a str, streamed: &str) -> Option<&'a str> {
    // An answer is trimmed, and a stream is not.
    answer
        .strip_prefix(streamed)
        .or_else(|| answer.strip_prefix(streamed.trim_start()))
        .or_else(|| answer.strip_prefix(streamed.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_continues_the_streamed_text_or_replaces_it() {
        for (streamed, answer, rest) in [
            ("", "Done.", Some("Done.")),
            ("Done.", "Done.", Some("")),
            ("\nDone.\n", "Done.", Some("")),
            ("Done.", "Done.\n\nBut not all.", Some("\n\nBut not all.")),
            ("Done.\n", "Done.\n\nBut not all.", Some("\nBut not all.")),
            ("Done.", "I could not do that.", None),
        ] {
            assert_eq!(rest_of(answer, streamed), rest, "after {streamed:?}");
        }
    }
}
