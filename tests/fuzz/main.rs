//! libFuzzer on the target that `FUZZ_TARGET` names. `tests/fuzz/run` builds and starts it.

#![no_main]

mod targets;

use std::cell::RefCell;
use std::path::Path;
use std::{env, fs};

use self::targets::Target;

thread_local! {
    static TARGET: RefCell<Option<Target>> = const { RefCell::new(None) };
}

libfuzzer_sys::fuzz_target!(init: TARGET.set(Some(prepared())), |input: &[u8]| {
    TARGET.with_borrow_mut(|target| (target.as_mut().expect("it is prepared first").check)(input));
});

/// Writes the seeds and the dictionary to the current directory, before libFuzzer looks for them.
fn prepared() -> Target {
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("tests/fuzz/run sets {name}"));
    for dir in ["seeds", "scratch"] {
        fs::remove_dir_all(dir).ok();
        fs::create_dir(dir).unwrap();
    }
    let (name, binary) = (variable("FUZZ_TARGET"), variable("PACTROOM_BINARY"));
    let target = Target::named(&name, Path::new(&binary), Path::new("scratch"));
    for (number, seed) in target.seeds.iter().enumerate() {
        fs::write(format!("seeds/{number}"), seed).unwrap();
    }
    let escaped =
        |word: &str| word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let entries = target.words.split('|').map(|word| format!("\"{}\"\n", escaped(word)));
    fs::write("dictionary", entries.collect::<String>()).unwrap();
    target
}
