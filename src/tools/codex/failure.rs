//! Why a turn gave no answer, in words for the room's lead. Codex tells us in prose only.

use std::io::ErrorKind;
use std::iter;
use std::process::ExitStatus;
use std::time::Duration;

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::CodexError;
use crate::tools::agents::AgentError;
use crate::tools::process::ProcessError;

const MOST_QUOTED_CHARS: usize = 400;
const FULL_DISK: &str = "The disk is full. Whoever runs PactRoom must free some space.";

const NO_CREDIT: [&str; 3] =
    ["quota exceeded", "you hit your spend cap", "your workspace is out of credits"];
const SIGNED_OUT: [&str; 6] = [
    "selected workspace missing from routing discovery",
    "unexpected status 401",
    "workspace routing discovery unauthorized",
    "workspace routing requires a chatgpt account id",
    "your access token could not be refreshed",
    "your authentication session could not be refreshed",
];
const OUTAGE: [&str; 14] = [
    "connection failed",
    "error while reading the server response",
    "failed to load cloud config bundle",
    "flex capacity unavailable",
    "policy-restricted capacity is unavailable",
    "request timed out",
    "selected model is at capacity",
    "stream disconnected",
    "timed out waiting for cloud config bundle",
    "unexpected status 5",
    "we're currently experiencing high demand",
    "workspace routing discovery cancelled",
    "workspace routing discovery failed",
    "workspace routing discovery timed out",
];
/// How Codex introduces an error on stderr when it exits before its first event.
const FATAL_ERROR_PREFIXES: [&str; 2] = ["Error: ", "Error loading configuration: "];

/// `sign_in_remedy` completes the sentence "Whoever runs PactRoom must …".
pub(super) fn classify(said: &str, role: &str, sign_in_remedy: &str, now: Timestamp) -> AgentError {
    let text = said.to_lowercase().replace('’', "'");
    // Only the opening is Codex's own; what follows may quote the server or the prompt.
    let opens = |openings: &[&str]| openings.iter().any(|opening| text.starts_with(opening));
    let first_sentence = text.split(['.', ':']).next().unwrap_or_default();
    let unavailable = |cause: &str| AgentError::Unavailable { cause: cause.into(), until: None };
    let quote = excerpt(said);

    if opens(&["you've hit your usage limit"]) {
        let cause = "Codex has reached its usage limit. Work goes on when the limit resets.".into();
        AgentError::Unavailable { cause, until: reset_time(&text, now) }
    } else if opens(&NO_CREDIT) || first_sentence.ends_with(" has reached its spend limit") {
        unavailable(
            "The model account's quota is used up. Its owner must add credit, or raise its \
             spending limit.",
        )
    } else if opens(&["rate limit exceeded", "exceeded retry limit", "unexpected status 429"]) {
        unavailable("The model's provider is limiting requests. Work goes on when that eases.")
    } else if opens(&SIGNED_OUT) {
        unavailable(&format!(
            "Codex's sign-in was refused. Whoever runs PactRoom must {sign_in_remedy}."
        ))
    } else if opens(&OUTAGE) && !text.contains("incomplete response") {
        unavailable(&format!(
            "The model's provider is not answering ({quote}). Work goes on when it is back."
        ))
    } else if text.contains("no space left on device") {
        full_disk()
    } else if opens(&["codex ran out of room"]) {
        too_much_to_read(role)
    } else {
        AgentError::Failed(format!(
            "Codex could not finish the {role}'s turn. If this happens again, show whoever runs \
             PactRoom what it said: {quote}"
        ))
    }
}

/// Classifies an exit without a `turn.failed` event. `classify_message` is [`classify`].
pub(super) fn classify_exit(
    stderr: &str,
    status: ExitStatus,
    classify_message: impl Fn(&str) -> AgentError,
) -> AgentError {
    let lines: Vec<_> = stderr.lines().collect();
    let is_fatal = |line: &&str| FATAL_ERROR_PREFIXES.iter().any(|prefix| line.starts_with(prefix));
    let Some(index) = lines.iter().rposition(is_fatal) else {
        return classify_message(&format!("{} ({status})", last_words(stderr)));
    };
    // The chain of causes follows on indented lines. Log lines are not indented.
    let causes = lines[index + 1..].iter().filter(|line| line.starts_with(' '));
    let chain: Vec<_> = iter::once(&lines[index]).chain(causes).map(|line| line.trim()).collect();
    let message = chain.join(": ");
    let mut errors =
        message.match_indices(": ").map(|(at, _)| classify_message(&message[at + 2..]));
    errors
        .find(|error| matches!(error, AgentError::Unavailable { .. }))
        .unwrap_or_else(|| classify_message(&format!("{message} ({status})")))
}

pub(super) fn full_disk() -> AgentError {
    AgentError::Unavailable { cause: FULL_DISK.into(), until: None }
}

pub(super) fn unsigned(role: &str) -> AgentError {
    AgentError::Failed(format!(
        "The {role} was not started, because it would change files under terms that nobody \
         signed. This is a fault in PactRoom; please report it."
    ))
}

pub(super) fn too_much_to_read(role: &str) -> AgentError {
    AgentError::Failed(format!(
        "The {role} had more to read than the model can hold. Split the work into smaller parts."
    ))
}

pub(super) fn flood(role: &str) -> AgentError {
    AgentError::Failed(format!(
        "The {role} produced far more output than a turn should, and was stopped. Try again, or \
         split the work into smaller parts."
    ))
}

pub(super) fn deadline(role: &str, timeout: Duration) -> AgentError {
    let timeout = SignedDuration::try_from(timeout).unwrap_or(SignedDuration::MAX);
    AgentError::Failed(format!(
        "The {role} did not finish within {timeout:#}. Split the work into smaller parts, or \
         raise `timeout` under [agents.{role}]."
    ))
}

/// The end of Codex's standard error, on one line and without its routine notices.
pub(super) fn last_words(stderr: &str) -> String {
    let routine = ["warning:", "WARNING:", "Reading prompt", "note:"];
    let tells = |line: &&str| !line.is_empty() && !routine.iter().any(|r| line.starts_with(r));
    let lines: Vec<_> = stderr.lines().map(str::trim).filter(tells).collect();
    match &lines[lines.len().saturating_sub(3)..] {
        [] => "no reason given".into(),
        last => last.join(" "),
    }
}

fn excerpt(text: &str) -> String {
    match text.char_indices().nth(MOST_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// Reads "try again at 3:49 pm." or "try again at jan 5th, 2027 2:49 pm.", in UTC.
fn reset_time(text: &str, now: Timestamp) -> Option<Timestamp> {
    let (when, _) = text.split_once("try again at ")?.1.split_once('.')?;
    let when = match when.split_once(", ") {
        Some((day, rest)) => {
            let day = day.trim_end_matches(char::is_alphabetic);
            DateTime::strptime("%b %d %Y %I:%M %p", format!("{day} {rest}")).ok()?
        }
        None => {
            let today = TimeZone::UTC.to_datetime(now).date();
            today.to_datetime(Time::strptime("%I:%M %p", when).ok()?)
        }
    };
    // Codex drops the seconds, and trying early would only meet the limit again.
    TimeZone::UTC.to_timestamp(when).ok()?.checked_add(SignedDuration::from_mins(1)).ok()
}

impl From<CodexError> for AgentError {
    fn from(error: CodexError) -> Self {
        match error {
            CodexError::Process(ProcessError::Stopped) => Self::Stopped,
            CodexError::File { source, .. } if source.kind() == ErrorKind::StorageFull => {
                Self::Unavailable { cause: FULL_DISK.into(), until: None }
            }
            CodexError::Process(error) => Self::Failed(format!(
                "PactRoom {error}. Whoever runs it must check that Codex is still installed."
            )),
            other => Self::Failed(format!("{other}.")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classified(said: &str) -> AgentError {
        classify(said, "builder", "sign in", "2027-01-02T10:00:00Z".parse().unwrap())
    }

    #[test]
    fn a_usage_limit_ends_in_the_minute_after_the_one_named() {
        for (ending, expected) in [
            ("Try again at 3:49 PM.", Some("2027-01-02T15:50:00Z")),
            ("Upgrade, or try again at Jan 3rd, 2027 12:05 AM.", Some("2027-01-03T00:06:00Z")),
            ("Try again later.", None),
        ] {
            let error = classified(&format!("You’ve hit your usage limit. {ending}"));
            let AgentError::Unavailable { until, .. } = error else { panic!("{error}") };
            assert_eq!(until, expected.map(|time| time.parse().unwrap()));
        }
    }

    #[test]
    fn what_time_or_the_accounts_owner_will_mend_pauses() {
        for (said, cause) in [
            ("You hit your spend cap set in your workspace. Increase it.", "spending limit"),
            ("Your authentication session could not be refreshed automatically.", "must sign in"),
            ("Policy-restricted capacity is unavailable. Please try again later.", "is back"),
            ("Flex capacity unavailable.", "is back"),
        ] {
            let error = classified(said);
            assert!(matches!(error, AgentError::Unavailable { .. }), "{said}");
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn what_the_work_itself_caused_never_pauses() {
        for said in [
            r#"{"error":{"message":"Invalid prompt: rate limit exceeded"}}"#,
            "stream disconnected before completion: Incomplete response returned",
        ] {
            assert!(matches!(classified(said), AgentError::Failed(_)), "{said}");
        }
    }
}
