//! A commit, and what has been shown about it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::results::{Coverage, Handover, Review, Verdict};
use crate::kernel::card::{File, Generated, GeneratedFormat, Stored};
use crate::kernel::digest::Digest;
use crate::kernel::ids::{CommitId, RoomName};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub commit: CommitId,
    /// The project's commit that it was built on, and contains.
    pub base: CommitId,
    pub change: Change,
    pub coverage: Vec<Coverage>,
    pub tests: Option<Keyed<TestRun>>,
    pub review: Option<Keyed<Review>>,
    pub packet: Option<Keyed<Packet>>,
    pub accepted: bool,
}

/// Evidence, with the digest of the inputs that it is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Keyed<T> {
    pub key: Digest,
    pub value: T,
}

/// A candidate's evidence that is about today's inputs. Each piece presumes those before it.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub candidate: &'a Candidate,
    pub key: Digest,
    pub tests: Option<&'a TestRun>,
    pub review: Option<&'a Review>,
    pub packet: Option<&'a Packet>,
}

/// Evidence with nothing missing and nothing against it.
#[derive(Clone, Copy)]
pub struct Proven<'a> {
    pub candidate: &'a Candidate,
    pub tests: &'a TestRun,
    pub review: &'a Review,
    pub packet: &'a Packet,
}

impl Candidate {
    pub fn new(commit: CommitId, base: CommitId, change: Change, coverage: Vec<Coverage>) -> Self {
        let (tests, review, packet) = (None, None, None);
        Self { commit, base, change, coverage, tests, review, packet, accepted: false }
    }

    pub fn evidence(&self, brief: Digest, test_settings: Digest) -> Evidence<'_> {
        fn about<T>(piece: &Option<Keyed<T>>, key: Digest) -> Option<&T> {
            piece.as_ref().filter(|piece| piece.key == key).map(|piece| &piece.value)
        }
        let key = evidence_key(brief, &self.base, &self.commit, test_settings);
        let tests = about(&self.tests, key);
        let review = about(&self.review, key).filter(|_| tests.is_some_and(TestRun::passed));
        let approved = review.is_some_and(|review| review.verdict == Verdict::Approve);
        let packet = about(&self.packet, key).filter(|_| approved);
        Evidence { candidate: self, key, tests, review, packet }
    }

    pub fn describe_patch(&self, room: &RoomName) -> Generated {
        let format = GeneratedFormat::Patch { base: self.base.clone() };
        Generated {
            room: room.clone(),
            commit: self.commit.clone(),
            format,
            expected: self.change.patch,
        }
    }

    pub fn describe_zip(&self, room: &RoomName, expected: Stored) -> Generated {
        Generated {
            room: room.clone(),
            commit: self.commit.clone(),
            format: GeneratedFormat::Zip,
            expected,
        }
    }

    /// The builder's reason why no test can exist for a requirement.
    pub fn why_untested(&self, requirement: &str) -> Option<&str> {
        let coverage = self.coverage.iter().find(|coverage| coverage.requirement == requirement)?;
        coverage.why_untested.as_deref()
    }
}

pub fn evidence_key(brief: Digest, base: &CommitId, commit: &CommitId, settings: Digest) -> Digest {
    Digest::of(&(brief, base, commit, settings))
}

impl<'a> Evidence<'a> {
    pub fn proven(self) -> Option<Proven<'a>> {
        let Self { candidate, tests, review, packet, .. } = self;
        Some(Proven { candidate, tests: tests?, review: review?, packet: packet? })
    }
}

/// The difference between base and commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub files: Sample<ChangedFile>,
    pub added: usize,
    pub removed: usize,
    /// Only its digest and size are kept; see [`Candidate::describe_patch`].
    pub patch: Stored,
    /// New files that the project's ignore rules kept out of the commit.
    pub ignored: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub added: usize,
    pub removed: usize,
}

/// What PactRoom saw when it ran the tests itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestRun {
    pub profile: String,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Why the candidate fails. The first line of each stands alone.
    pub problems: Vec<String>,
    /// The reported id of each cited test that passed, by requirement.
    pub cited: BTreeMap<String, Vec<String>>,
    pub checks_passed: usize,
    /// The base's own run broke off, so the lists below may miss something.
    pub base_incomplete: bool,
    pub old_failures: Sample<String>,
    pub flaky: Sample<String>,
    pub removed: Sample<String>,
    pub now_skipped: Sample<String>,
    /// Cited for a new or changed requirement, yet passing on the base's code too.
    pub pass_on_base: Sample<String>,
    /// Dependency manifests that differ from those whose packages the tests ran with.
    pub not_installed: Sample<String>,
    pub shown: Vec<File>,
}

impl TestRun {
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }

    pub fn cited_for(&self, requirement: &str) -> &[String] {
        self.cited.get(requirement).map_or(&[], Vec::as_slice)
    }
}

/// What goes with the delivery summary.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packet {
    pub handover: Handover,
    pub page: Stored,
    /// The digest and size of the source zip, or `None` if it is too large to attach.
    pub zip: Option<Stored>,
    pub base_moved: bool,
}

/// The first few of a list that may be very long, and its true length.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample<T> {
    pub count: usize,
    pub first: Vec<T>,
}

impl<T> Default for Sample<T> {
    fn default() -> Self {
        Self { count: 0, first: Vec::new() }
    }
}

impl<T> FromIterator<T> for Sample<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut items = items.into_iter().fuse();
        let first: Vec<T> = items.by_ref().take(100).collect();
        Self { count: first.len() + items.count(), first }
    }
}
