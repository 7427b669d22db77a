//! `pactroom controls` beside a plain Python script that does the same work.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::Bench;
use crate::samples::medians;
use crate::support::office::BINARY;
use crate::table::{Figure, Row, Target};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/bench/peers/controls.py");
const OURS: [&str; 8] =
    [BINARY, "controls", "rows.csv", "--json", "--period", "2026-10", "--currencies", "EUR,PLN"];
const PYTHON: [&str; 5] = ["python3", SCRIPT, "rows.csv", "2026-10", "EUR,PLN"];
/// Runs a command, and prints its peak memory in KiB.
const PEAK: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";

pub async fn run(bench: &Bench) {
    let dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (dir, mut smaller) = (dir.path(), None);
    for (name, count) in [("100,000", 100_000), ("1,000,000", 1_000_000)] {
        write_rows(&dir.join("rows.csv"), count);
        let mut reviews = Vec::new();
        let time = async |command: &&[&str]| {
            let (took, output) = timed(dir, command);
            assert_eq!(output.matches("\"record_id\"").count() as u64, count);
            reviews.push(output.matches("\"review\"").count());
            took
        };
        let [ours, python] = medians(3, &[&OURS[..], &PYTHON], time).await;
        assert!(reviews.iter().all(|own| *own > 0 && *own == reviews[0]), "{reviews:?}");
        let (measure, memory) = (format!("`controls --json` on {name} rows"), peak(dir, &OURS));
        let row = Row::new(&measure, ours).beside("Python's `csv` and `decimal`", python);
        bench.table.add(row.target(Target::OneIn(10.0)));
        if let Some((tenth, time, peak)) = smaller.replace((name, ours, memory)) {
            bench.table.add(Row::new(&measure, ours).grown_from(tenth, time));
            bench.table.add(Row::new(measure + ", peak memory", memory).grown_from(tenth, peak));
        }
    }
}

/// Most rows pass. Some have a variance, commentary, a wrong mapping or another row's id.
fn write_rows(path: &Path, count: u64) {
    let mut out = BufWriter::new(File::create(path).unwrap());
    let header = "record_id,period,entity,cost_centre,account,actual,forecast,currency";
    writeln!(out, "{header},mapping_status,commentary").unwrap();
    for number in 0..count {
        let mixed = number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 20;
        let (id, forecast) = (number - u64::from(number % 997 == 1), 10_000 + mixed % 50_000_000);
        let actual = forecast * (950 + mixed % 101 + if mixed % 13 == 0 { 90 } else { 0 }) / 1000;
        let [actual, forecast] =
            [actual, forecast].map(|cents| format!("{}.{:02}", cents / 100, cents % 100));
        let (entity, currency) = if mixed % 3 == 0 { ("NLG-PL", "PLN") } else { ("NLG-DE", "EUR") };
        let mapping = if mixed % 211 == 0 { "UNMAPPED" } else { "VALID" };
        let commentary = if mixed % 7 == 0 { "\"Volume, mostly\"" } else { "" };
        let place = format!("{entity},CC-{},{}", mixed % 400, 4000 + mixed % 900);
        writeln!(
            out,
            "R-{id:07},2026-10,{place},{actual},{forecast},{currency},{mapping},{commentary}"
        )
        .unwrap();
    }
}

/// The time includes writing the output to a file.
fn timed(dir: &Path, command: &[&str]) -> (Duration, String) {
    let (path, mut process) = (dir.join("out.json"), Command::new(command[0]));
    process.args(&command[1..]).current_dir(dir).stdout(File::create(&path).unwrap());
    let began = Instant::now();
    assert!(process.status().unwrap().success());
    let (took, output) = (began.elapsed(), fs::read_to_string(&path).unwrap());
    fs::remove_file(path).unwrap();
    (took, output)
}

fn peak(dir: &Path, command: &[&str]) -> Figure {
    let output = Command::new("python3").args(["-c", PEAK]).args(command).current_dir(dir).output();
    let kib: f64 = String::from_utf8(output.unwrap().stdout).unwrap().trim().parse().unwrap();
    Figure::Bytes(kib * 1024.0)
}
