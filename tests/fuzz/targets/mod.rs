//! What must hold for any input to each parser that we wrote.

mod amounts;
mod commands;
mod receipts;
mod terms;
mod test_output;

use std::path::Path;

/// Panics if a property fails for the input.
type Check = Box<dyn FnMut(&[u8])>;

pub struct Target {
    pub seeds: Vec<Vec<u8>>,
    /// What the fuzzer may splice in, with `|` between.
    pub words: &'static str,
    pub check: Check,
}

impl Target {
    /// `binary` is PactRoom, and `scratch` an empty directory.
    pub fn named(name: &str, binary: &Path, scratch: &Path) -> Self {
        match name {
            "commands" => commands::target(),
            "terms" => terms::target(),
            "test_output" => test_output::target(),
            "amounts" => amounts::target(),
            "receipts" => receipts::target(binary, scratch),
            _ => panic!("there is no target called {name}; tests/fuzz/run lists them"),
        }
    }
}

/// An input whose first byte picks one of a target's parsers.
fn seed(parser: u8, text: impl AsRef<[u8]>) -> Vec<u8> {
    [&[parser], text.as_ref()].concat()
}
