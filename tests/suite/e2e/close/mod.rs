//! The close room and `pactroom controls`, through the built binary.

mod controls;
mod formats;
pub mod raw_workbook;
mod room;
mod shutdown;

use std::process::{Command, Output};

use serde_json::Value;

use crate::support::office::BINARY;

pub const HEADER: &str = "record_id,period,entity,cost_centre,account,actual,forecast,currency,mapping_status,commentary";

/// Runs `pactroom controls` on a file, with no config anywhere and 400 MiB of memory at most.
pub fn run(file: impl AsRef<[u8]>, flags: &[&str]) -> Output {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("package"), file).unwrap();
    run_on(&dir.path().join("package"), flags)
}

pub fn run_on(file: &std::path::Path, flags: &[&str]) -> Output {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", "ulimit -d 409600 && exec \"$@\"", "sh", BINARY, "controls"]);
    command.arg(file).args(flags).env_clear().output().unwrap()
}

#[track_caller]
pub fn results(file: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    let output = run(file, &[&["--json"], flags].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub fn assert_refused(output: Output, why: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && output.stdout.is_empty(), "{output:?}");
    assert!(said.contains(why), "no {why:?} in {said}");
}

/// One field of every row, with spaces between.
pub fn each(results: &Value, field: &str) -> String {
    let rows = results["rows"].as_array().unwrap().iter();
    rows.map(|row| row[field].to_string().replace('"', "")).collect::<Vec<_>>().join(" ")
}

/// A file whose rows are alike but for their id and these cells: actual and forecast.
pub fn with_amounts(amounts: &[&str]) -> String {
    let rows =
        (1..).zip(amounts).map(|(n, both)| format!("\nR{n},2026-10,DE,CC,Rent,{both},EUR,VALID,"));
    HEADER.to_owned() + &rows.collect::<String>()
}
