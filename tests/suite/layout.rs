//! Keeps the direction of imports as `docs/architecture.md` draws it.

use std::path::Path;

/// Each module, and the others that it may use.
const MAY_USE: &[(&str, &[&str])] = &[
    ("kernel", &[]),
    ("rooms", &["kernel"]),
    ("store", &["kernel"]),
    ("tools", &["kernel"]),
    ("engine", &["kernel", "store", "tools"]),
    ("work", &["kernel", "rooms", "tools"]),
    ("discord", &["kernel", "store", "tools", "engine"]),
    ("app", &["kernel", "rooms", "store", "tools", "engine", "work", "discord"]),
    ("demo", &["kernel", "store", "tools", "engine", "work", "app"]),
    ("cli", &["kernel", "store", "tools", "discord", "app", "demo"]),
];

/// The path under `src` and the text of each Rust file in a module.
fn sources(module: &str) -> Vec<(String, String)> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files =
        walkdir::WalkDir::new(src.join(module)).into_iter().map(|found| found.unwrap().into_path());
    let files = files.filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let read = |path: &Path| {
        (
            path.strip_prefix(&src).unwrap().display().to_string(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    files.map(|path| read(&path)).collect()
}

fn named_after<'a>(prefix: &'a str, text: &'a str) -> impl Iterator<Item = &'a str> {
    let words = text.split(prefix).skip(1);
    words
        .map(|rest| rest.split(|next: char| !next.is_alphanumeric() && next != '_').next().unwrap())
}

#[test]
fn imports_run_one_way() {
    for (module, allowed) in MAY_USE {
        for (file, text) in sources(module) {
            for used in
                named_after("crate::", &text).filter(|used| ![*module, "text"].contains(used))
            {
                assert!(allowed.contains(&used), "{file} uses crate::{used}");
            }
        }
    }
}

#[test]
fn no_kind_knows_another() {
    for (file, text) in [sources("rooms"), sources("work")].concat() {
        let own = file.split('/').nth(1).unwrap();
        for kind in named_after("crate::rooms::", &text) {
            assert_eq!(kind, own, "{file} uses another kind of room");
        }
    }
}

#[test]
fn rules_do_no_io_and_read_no_clock() {
    for (file, text) in [sources("kernel"), sources("rooms")].concat() {
        for impure in
            ["serenity::", "sqlx::", "git2::", "tokio::", "std::fs", "std::env", "Timestamp::now"]
        {
            assert!(!text.contains(impure), "{file} uses {impure}");
        }
    }
}
