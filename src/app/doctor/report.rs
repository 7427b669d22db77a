//! Prints each finding as it is made, and counts the faults.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};

use console::{StyledObject, style};

use crate::app::AppError;
use crate::app::progress::slowly;
use crate::kernel::secrets::Secrets;
use crate::kernel::text::{counted, visible};

pub enum Finding {
    Fine(String),
    /// Worth knowing, but no fault.
    Note(String),
}

pub struct Report {
    secrets: Secrets,
    faults: AtomicUsize,
}

impl Report {
    pub(super) fn new(secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone(), faults: AtomicUsize::new(0) }
    }

    /// Makes one check. An error is a fault, and must say how to mend it.
    pub async fn check(&self, link: &str, work: impl Future<Output = Result<Finding, AppError>>) {
        self.step(link, async { Ok((work.await?, ())) }).await;
    }

    /// Makes a check that gives what later ones need.
    pub async fn step<T>(
        &self,
        link: &str,
        work: impl Future<Output = Result<(Finding, T), AppError>>,
    ) -> Option<T> {
        let checked = slowly(&format!("checking {link}"), work).await;
        let (finding, value) = checked.inspect_err(|error| self.fault(link, error)).ok()?;
        self.found(link, finding);
        Some(value)
    }

    pub fn found(&self, link: &str, finding: Finding) {
        match finding {
            Finding::Fine(text) => self.print(style("ok   ").green(), link, text),
            Finding::Note(text) => self.print(style("note ").yellow(), link, text),
        }
    }

    pub fn fault(&self, link: &str, why: impl Display) {
        self.faults.fetch_add(1, Ordering::Relaxed);
        self.print(style("FAULT").red().bold(), link, why);
    }

    pub fn skip(&self, link: &str, waits_for: &str) {
        self.print(style("-    ").dim(), link, format!("not checked; mend {waits_for} first"));
    }

    pub(super) fn heading(&self, text: &str) {
        writeln!(io::stdout(), "{}", style(text).bold()).ok();
    }

    pub(super) fn verdict(&self) -> Result<(), AppError> {
        match self.faults.load(Ordering::Relaxed) {
            0 => Ok(writeln!(io::stdout(), "No faults.")?),
            faults => Err(AppError::Failed(format!("{} to mend", counted(faults, "fault")))),
        }
    }

    fn print(&self, mark: StyledObject<&str>, link: &str, text: impl Display) {
        let text = self.secrets.redact(&text.to_string());
        let lines: Vec<_> = text.lines().map(visible).collect();
        let text = lines.join(&format!("\n{:23}", ""));
        writeln!(io::stdout(), "  {mark} {link:14} {text}").ok();
    }
}
