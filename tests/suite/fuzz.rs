//! Holds each fuzz target's properties against its seeds. `tests/fuzz/run` searches from there.

#[allow(dead_code, reason = "only the fuzzer reads the dictionaries")]
#[path = "../fuzz/targets/mod.rs"]
mod targets;

use std::path::Path;

use self::targets::Target;
use crate::support::office::BINARY;

fn holds_for_its_seeds(name: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let Target { seeds, mut check, .. } = Target::named(name, Path::new(BINARY), scratch.path());
    assert!(!seeds.is_empty());
    seeds.iter().for_each(|seed| check(seed));
}

#[test]
fn commands() {
    holds_for_its_seeds("commands");
}

#[test]
fn terms() {
    holds_for_its_seeds("terms");
}

#[test]
fn test_output() {
    holds_for_its_seeds("test_output");
}

#[test]
fn amounts() {
    holds_for_its_seeds("amounts");
}

#[test]
fn receipts() {
    holds_for_its_seeds("receipts");
}
