//! Shows on standard error that something slow is still going.

use std::time::Duration;

use console::Term;
use tokio::time::{Instant, sleep};

/// A terminal gets a line that counts seconds and then goes; a log gets one line.
pub async fn slowly<T>(doing: &str, work: impl Future<Output = T>) -> T {
    let (term, started) = (Term::stderr(), Instant::now());
    let mut work = std::pin::pin!(work);
    let mut is_shown = false;
    let done = loop {
        tokio::select! {
            done = &mut work => break done,
            () = sleep(Duration::from_secs(1)) => {}
        }
        if term.is_term() {
            term.write_str(&format!("\r{doing} … {}s", started.elapsed().as_secs())).ok();
        } else if !is_shown {
            term.write_line(&format!("{doing} …")).ok();
        }
        is_shown = true;
    };
    if is_shown && term.is_term() {
        term.clear_line().ok();
    }
    done
}
