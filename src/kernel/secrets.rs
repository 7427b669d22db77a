//! Values that must never be hashed, stored, logged or posted.

mod urls;

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use memchr::memmem;

pub use self::urls::{find_urls, resembles_token};

const MASK: &str = "[redacted]";
/// A shorter value is no credential, and masking it would mangle ordinary words.
const SHORTEST: usize = 8;

/// A shared set that can grow, because Codex's sign-in rotates while we run.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Vec<Secret>>>);

struct Secret {
    value: String,
    confidence: Confidence,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Confidence {
    /// Redacted in text. A file that contains it is not rejected, since it may be no secret.
    Heuristic,
    Certain,
}

impl Secrets {
    pub fn add(&self, value: &str) {
        self.insert(value, Confidence::Certain);
    }

    /// Adds a value that only looks like a credential. [`Self::appear_in`] ignores it.
    pub fn add_heuristic(&self, value: &str) {
        self.insert(value, Confidence::Heuristic);
    }

    /// Adds the credentials of each URL in `text`, which names registries, proxies or servers.
    pub fn add_url_credentials(&self, text: &str) {
        self.insert_url_credentials(text, Confidence::Certain);
    }

    /// As [`Self::add_url_credentials`], for URLs that may be a project's test fixtures.
    pub fn add_heuristic_url_credentials(&self, text: &str) {
        self.insert_url_credentials(text, Confidence::Heuristic);
    }

    fn insert_url_credentials(&self, text: &str, url_confidence: Confidence) {
        for url in find_urls(text) {
            for (value, confidence) in urls::extract_credentials(url, url_confidence) {
                self.insert(&value, confidence);
            }
        }
    }

    fn insert(&self, value: &str, confidence: Confidence) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(secret) = known.iter_mut().find(|secret| secret.value == value) {
            secret.confidence = secret.confidence.max(confidence);
        } else if value.len() >= SHORTEST {
            known.push(Secret { value: value.to_owned(), confidence });
            // Longest first, so that a secret which contains another is masked whole.
            known.sort_by_key(|secret| usize::MAX - secret.value.len());
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.known().iter().fold(text.to_owned(), |text, secret| text.replace(&secret.value, MASK))
    }

    pub fn appear_in(&self, bytes: &[u8]) -> bool {
        let known = self.known();
        let mut certain = known.iter().filter(|secret| secret.confidence == Confidence::Certain);
        certain.any(|secret| memmem::find(bytes, secret.value.as_bytes()).is_some())
    }

    /// Masks the end of a secret that the start of `tail` cut through, and every whole one.
    pub fn redact_tail(&self, tail: &str) -> String {
        let known = self.known();
        let endings = known.iter().flat_map(|Secret { value, .. }| {
            value.char_indices().skip(1).map(|(start, _)| &value[start..])
        });
        let cut = endings.filter(|ending| tail.starts_with(ending)).map(str::len).max();
        drop(known);
        self.redact(&tail[cut.unwrap_or(0)..])
    }

    fn known(&self) -> RwLockReadGuard<'_, Vec<Secret>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Secrets")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_whole_secrets_and_one_that_a_cut_went_through() {
        let secrets = Secrets::default();
        secrets.add("sk-0123456789");
        secrets.add("short");
        assert_eq!(secrets.redact("a sk-0123456789 short"), "a [redacted] short");
        assert_eq!(secrets.redact_tail("456789 then sk-0123456789"), " then [redacted]");
        assert!(secrets.appear_in(b"\xffsk-0123456789"));
        assert!(!secrets.appear_in(b"sk-012345678"));
    }
}
