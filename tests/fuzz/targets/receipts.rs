//! Each demo's export, changed by someone without the key, and by someone with it.
//!
//! An input is a kind of room, a [`Forger`], and edits with [`BETWEEN`] between them. An edit
//! starts with two bytes that name a place, so it means the same in every run's exports.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pactroom::app::kinds::KINDS;
use pactroom::app::records::exports;
use pactroom::kernel::digest::Digest;
use pactroom::tools::receipt::{RECEIPT, SIGNATURE};
use pactroom::tools::receipt_key::ReceiptKey;
use pactroom::tools::state_dir::StateDir;
use pactroom::work::archive::Archive;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Target;

const WORDS: &str = "null|true|false|[]|{}|\"\"|-1|1e308|4294967295|18446744073709551615|\
    99999999999999999999|0.0000000000000001|../|source|approve|rejected|request_changes|\
    {\"panels\":4}|{\"forbid_text\":\"a\"}|-009999-01-02T01:59:59Z";
const BETWEEN: u8 = 0xFF;
/// What an edit does, in its third byte.
const SET: u8 = 0;
const REMOVE: u8 = 1;
const DOUBLE: u8 = 2;
const COPY: u8 = 3;

/// How far whoever changes an export goes.
#[derive(Clone, Copy, PartialEq)]
enum Forger {
    /// Changes a file, and has no key.
    Outsider,
    /// Changes the statement and signs it again.
    Signer,
    /// As `Signer`, but straight to the kind's checks, since signatures are slow.
    Editor,
    /// As `Editor`, and makes the hashes fit the changed terms.
    Hasher,
}

const FORGERS: [Forger; 4] = [Forger::Outsider, Forger::Signer, Forger::Editor, Forger::Hasher];

struct Export {
    dir: PathBuf,
    files: Vec<PathBuf>,
    key: ReceiptKey,
    archive: &'static dyn Archive,
    statement: Value,
    /// A JSON pointer to each value in the statement.
    places: Vec<String>,
}

pub fn target(binary: &Path, scratch: &Path) -> Target {
    let exports = [("delivery", "T1"), ("court", "H1"), ("close", "EX-003")]
        .map(|(kind, matter)| Export::of_demo(binary, &scratch.join(kind), kind, matter));
    let mut seeds = Vec::new();
    for (kind, export) in (0..).zip(&exports) {
        let seed = |forger: Forger, at: usize, rest: &[u8]| {
            [&[kind, forger as u8, (at / 255) as u8, (at % 255) as u8], rest].concat()
        };
        seeds.push(vec![kind, Forger::Signer as u8]);
        seeds.extend((0..export.files.len() as u8).map(|it| seed(Forger::Outsider, 99, &[it, 1])));
        for (at, place) in export.places.iter().enumerate() {
            seeds.push(match export.statement.pointer(place).unwrap() {
                Value::Array(_) | Value::Object(_) => seed(Forger::Editor, at, &[REMOVE]),
                value => seed(Forger::Hasher, at, &super::seed(SET, value.to_string())),
            });
        }
    }
    let check = move |input: &[u8]| {
        let [kind, forger, edits @ ..] = input else { return };
        let export = &exports[usize::from(*kind) % exports.len()];
        match FORGERS[usize::from(*forger).min(FORGERS.len() - 1)] {
            Forger::Outsider => export.change_a_file(edits),
            forger => export.change_the_statement(forger, edits),
        }
    };
    Target { seeds, words: WORDS, check: Box::new(check) }
}

fn place(high: u8, low: u8, among: usize) -> usize {
    (usize::from(high) * 255 + usize::from(low)) % among
}

impl Export {
    fn of_demo(binary: &Path, home: &Path, kind: &str, matter: &str) -> Self {
        fs::create_dir(home).unwrap();
        let export = ["--config", "kept/config.toml", "export", matter, "--out", "out"];
        for arguments in [&["demo", kind, "--keep", "kept"][..], &export] {
            let ran = Command::new(binary).current_dir(home).args(arguments).output().unwrap();
            assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
        }
        let dir = home.join("out");
        let files = walkdir::WalkDir::new(&dir).sort_by_file_name().into_iter();
        let files = files.map(|found| found.unwrap().into_path()).filter(|path| path.is_file());
        let statement = serde_json::from_slice(&fs::read(dir.join(RECEIPT)).unwrap()).unwrap();
        Self {
            files: files.collect(),
            key: ReceiptKey::of(&StateDir::at(home.join("kept/state"))).unwrap(),
            archive: KINDS.iter().find(|one| one.name() == kind).unwrap().archive(),
            places: places_in(&statement, ""),
            statement,
            dir,
        }
    }

    /// After the place come the file, how many bytes to remove, and those to put there.
    fn change_a_file(&self, edit: &[u8]) {
        let [high, low, file, removed, added @ ..] = edit else { return };
        let file = &self.files[usize::from(*file) % self.files.len()];
        let before = fs::read(file).unwrap();
        let at = place(*high, *low, before.len() + 1);
        let end = before.len().min(at + usize::from(*removed));
        let after = [&before[..at], added, &before[end..]].concat();
        let verified = self.verify_with(&[(file, &after)]);
        // A signature has more than one spelling.
        assert!(verified == (after == before) || file.ends_with(SIGNATURE), "{}", file.display());
    }

    fn verify_with(&self, files: &[(&Path, &[u8])]) -> bool {
        let before: Vec<_> =
            files.iter().map(|(path, _)| (path, fs::read(path).unwrap())).collect();
        files.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        let verified = exports::verify(&self.dir).is_ok();
        before.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        verified
    }

    fn change_the_statement(&self, forger: Forger, edits: &[u8]) {
        let mut statement = self.statement.clone();
        for edit in edits.split(|byte| *byte == BETWEEN).take(8) {
            self.apply(edit, &mut statement);
        }
        if forger == Forger::Hasher {
            mend_hashes(&mut statement);
        }
        let verified = if forger == Forger::Signer {
            let bytes = statement.to_string().into_bytes();
            let (receipt, signature) = (self.dir.join(RECEIPT), self.dir.join(SIGNATURE));
            self.verify_with(&[(&receipt, &bytes), (&signature, self.key.sign(&bytes).as_bytes())])
        } else {
            let receipt = Deserialize::deserialize(&statement);
            receipt.is_ok_and(|receipt| self.archive.verify(&self.dir, &receipt).is_ok())
        };
        if !verified {
            return assert!(statement != self.statement, "the true receipt does not verify");
        }
        // An edit may add a field of another kind's, which this kind ignores.
        let (said, truth) = (&mut statement["predicate"], &self.statement["predicate"]);
        said.as_object_mut().unwrap().retain(|name, _| truth.get(name).is_some());
        says_nothing_false(said, truth);
        for offer in offers(said).iter().filter(|_| forger != Forger::Hasher) {
            let was_signed =
                offers(truth).iter().any(|it| it.signed["terms"] == offer.signed["terms"]);
            assert!(was_signed, "changed terms verified under the old hash");
        }
    }

    /// Removes a value, doubles it, copies another over it, or sets it. `None` if it is gone.
    fn apply(&self, edit: &[u8], statement: &mut Value) -> Option<()> {
        let [high, low, verb, rest @ ..] = edit else { return None };
        let pointer = |high, low| &self.places[place(high, low, self.places.len())];
        let (at, text) = (pointer(*high, *low), String::from_utf8_lossy(rest));
        let (value, (parent, name)) = (statement.pointer(at)?.clone(), at.rsplit_once('/')?);
        match (verb % 4, statement.pointer_mut(parent)?, rest) {
            (REMOVE, Value::Array(items), _) => drop(items.remove(name.parse().ok()?)),
            (REMOVE, Value::Object(fields), _) => drop(fields.remove(name)),
            (DOUBLE, Value::Array(items), _) => items.push(value),
            (DOUBLE, Value::Object(fields), _) => drop(fields.insert(text.into(), value)),
            (COPY, _, [high, low, ..]) => {
                *statement.pointer_mut(at)? = statement.pointer(pointer(*high, *low))?.clone();
            }
            _ => *statement.pointer_mut(at)? = serde_json::from_str(&text).unwrap_or(json!(text)),
        }
        Some(())
    }
}

fn places_in(value: &Value, pointer: &str) -> Vec<String> {
    let inside: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        Value::Object(fields) => fields.iter().map(|(name, it)| (name.clone(), it)).collect(),
        _ => Vec::new(),
    };
    let inside = inside.iter().flat_map(|(name, value)| {
        let pointer = format!("{pointer}/{name}");
        places_in(value, &pointer).into_iter().chain([pointer])
    });
    inside.collect()
}

/// Terms with their hash and signatures.
struct Offer<'a> {
    signed: &'a Value,
    matter: &'a Value,
    is_decided: bool,
}

/// Owners' terms come before the bundle, which names their hashes.
fn offers(predicate: &Value) -> Vec<Offer<'_>> {
    let own = predicate["terms"].as_object().into_iter().flat_map(|terms| terms.values());
    let whole = own.chain(predicate.get("bundle")).chain(predicate.get("brief"));
    let whole =
        whole.map(|signed| Offer { signed, matter: &predicate["matter"], is_decided: true });
    let cases = predicate["cases"].as_array().into_iter().flatten().map(|case| Offer {
        signed: &case["case"],
        matter: &case["id"],
        is_decided: !case["decision"].is_null(),
    });
    whole.chain(cases).collect()
}

fn mend_hashes(statement: &mut Value) {
    for number in 0..offers(&statement["predicate"]).len() {
        let Some(&Offer { signed, .. }) = offers(&statement["predicate"]).get(number) else {
            break;
        };
        let (old, new) = (signed["hash"].clone(), json!(Digest::of(&signed["terms"])));
        if old.is_string() {
            replace(statement, &old, &new);
        }
    }
    let said = &statement["predicate"];
    let inputs =
        [&said["brief"]["hash"], &said["base"], &said["commit"]["id"], &said["test_settings"]];
    let key = json!(Digest::of(&inputs));
    if let Some(evidence) = statement.pointer_mut("/predicate/evidence") {
        *evidence = key;
    }
}

fn replace(value: &mut Value, old: &Value, new: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| replace(it, old, new)),
        Value::Object(fields) => fields.values_mut().for_each(|it| replace(it, old, new)),
        _ if value == old => *value = new.clone(),
        _ => {}
    }
}

/// What a reader of the bare JSON takes a verified receipt to mean.
fn says_nothing_false(said: &Value, truth: &Value) {
    for Offer { signed, matter, is_decided } in offers(said) {
        let terms = &signed["terms"];
        assert_eq!((&terms["room"], &terms["matter"]), (&said["room"], matter));
        if is_decided {
            let signatures = signed["signatures"].as_object().unwrap();
            let seats = terms["seats"].as_array().unwrap().iter().filter_map(Value::as_str);
            let signers = signatures.values().map(|it| it["act"]["by"]["id"].to_string());
            assert_eq!(seats.collect::<BTreeSet<_>>(), signatures.keys().map(|it| &**it).collect());
            assert_eq!(signers.collect::<BTreeSet<_>>().len(), signatures.len());
        }
    }
    assert_eq!(said["commit"]["id"], truth["commit"]["id"]);
    assert_eq!(said["tests"]["problems"], truth["tests"]["problems"]);
    assert_eq!(said["review"]["verdict"], truth["review"]["verdict"]);
}
