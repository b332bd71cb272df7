//! Logs on stderr, with secrets masked at every level.

use std::{
    io::{self, IsTerminal, Write},
    sync::LazyLock,
};

use parking_lot::RwLock;
use tracing::{Level, Metadata};
use tracing_subscriber::{
    EnvFilter, Layer, filter::filter_fn, fmt, layer::SubscriberExt, util::SubscriberInitExt,
};

use super::secrets::Secrets;

static HIDDEN: LazyLock<RwLock<Secrets>> = LazyLock::new(RwLock::default);

/// Secrets from before a reload stay hidden.
pub fn hide(secrets: &Secrets) {
    HIDDEN.write().extend(secrets);
}

/// The text without any secret that `hide` has been given.
pub fn masked(text: &str) -> String {
    HIDDEN.read().mask(text)
}

/// The bot logs its work with times. Other commands log only problems, plainly.
pub fn init(as_bot: bool) {
    let default_level = if as_bot {
        "llamero=info"
    } else {
        "llamero=warn"
    };
    let level = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(default_level));
    let coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let layer = fmt::layer()
        .with_writer(|| Masked)
        .with_ansi(coloured)
        .with_target(std::env::var_os("RUST_LOG").is_some());
    let format = std::env::var("LLAMERO_LOG_FORMAT").unwrap_or_default();
    let layer = if format.eq_ignore_ascii_case("json") {
        layer.json().flatten_event(true).boxed()
    } else if as_bot {
        layer.with_timer(LocalTime).boxed()
    } else {
        layer.without_time().boxed()
    };
    tracing_subscriber::registry()
        .with(layer.with_filter(level).with_filter(filter_fn(is_safe)))
        .init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("This is a bug in llamero: {panic}");
    }));
}

/// Libraries log tokens in forms that masking cannot know: as hex, as bytes, and those of
/// interactions.
fn is_safe(event: &Metadata) -> bool {
    match event.target().split("::").next() {
        Some("llamero") => true,
        _ => event.is_event() && *event.level() <= Level::WARN,
    }
}

/// The formatter hands over one whole event at a time.
struct Masked;

impl Write for Masked {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = masked(&String::from_utf8_lossy(event));
        // A closed stderr must not take the bot down.
        let _ = io::stderr().write_all(text.as_bytes());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct LocalTime;

impl fmt::time::FormatTime for LocalTime {
    fn format_time(&self, out: &mut fmt::format::Writer<'_>) -> std::fmt::Result {
        let now = jiff::ZonedDateTime::now();
        write!(out, "{}", now.strftime("%Y-%m-%d %H:%M:%S"))
    }
}
