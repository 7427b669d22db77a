//! Logs go to standard error, with secrets masked. `PACTROOM_LOG` sets what is logged.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tracing::level_filters::LevelFilter;
use tracing::{Level, Metadata};
use tracing_subscriber::filter::{Targets, dynamic_filter_fn};
use tracing_subscriber::fmt::MakeWriter;
use tracing_subscriber::prelude::*;

use crate::kernel::secrets::Secrets;

#[derive(Clone)]
pub struct Log {
    secrets: Secrets,
    is_journal: bool,
    is_hushed: Arc<AtomicBool>,
}

impl Log {
    pub fn start(secrets: &Secrets, level: LevelFilter) -> Self {
        let log =
            Self { secrets: secrets.clone(), is_journal: is_journal(), is_hushed: Arc::default() };
        let chosen = std::env::var("PACTROOM_LOG").ok().and_then(|targets| targets.parse().ok());
        let targets = chosen.unwrap_or_else(|| Targets::new().with_target("pactroom", level));
        let lines = tracing_subscriber::fmt::layer()
            .with_target(false)
            .with_ansi(io::stderr().is_terminal())
            .log_internal_errors(false)
            .with_writer(log.clone());
        // The journal keeps each line's time and level itself.
        let lines = match log.is_journal {
            true => lines.without_time().with_level(false).boxed(),
            false => lines.boxed(),
        };
        let is_hushed = log.is_hushed.clone();
        let until_hushed = dynamic_filter_fn(move |_, _| !is_hushed.load(Ordering::SeqCst));
        tracing_subscriber::registry().with(lines).with(until_hushed).with(targets).init();
        log
    }

    /// Drops every later event. Tasks that are torn down would report faults that are none.
    pub fn hush(&self) {
        self.is_hushed.store(true, Ordering::SeqCst);
    }

    /// Says why the program ends, whatever is being logged.
    pub fn last_words(&self, why: &str) {
        let line = format!("{}{why}\n", if self.is_journal { "" } else { "pactroom: " });
        Entry { log: self, level: Level::ERROR }.write_all(line.as_bytes()).ok();
    }
}

/// A shell that systemd started has the variable too, so it counts only if it names our stream.
fn is_journal() -> bool {
    let own = rustix::fs::fstat(io::stderr()).map(|it| format!("{}:{}", it.st_dev, it.st_ino));
    own.is_ok_and(|own| std::env::var("JOURNAL_STREAM") == Ok(own))
}

pub struct Entry<'a> {
    log: &'a Log,
    level: Level,
}

impl<'a> MakeWriter<'a> for Log {
    type Writer = Entry<'a>;

    fn make_writer(&'a self) -> Entry<'a> {
        Entry { log: self, level: Level::INFO }
    }

    fn make_writer_for(&'a self, event: &Metadata<'_>) -> Entry<'a> {
        Entry { log: self, level: *event.level() }
    }
}

/// Each event is written whole, so no secret can straddle two writes.
impl Write for Entry<'_> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let mut text = self.log.secrets.redact(&String::from_utf8_lossy(event));
        if self.log.is_journal {
            let priority = match self.level {
                Level::ERROR => 3,
                Level::WARN => 4,
                Level::INFO => 6,
                _ => 7,
            };
            text = text.lines().map(|line| format!("<{priority}>{line}\n")).collect();
        }
        io::stderr().write_all(text.as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
