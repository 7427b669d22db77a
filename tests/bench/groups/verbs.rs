//! Each verb of the command line that works on what is stored, with few and with many tasks.

use std::fs;
use std::time::{Duration, Instant};

use crate::samples::medians;
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::{Bench, stock};

/// Each with words that it prints. `verify DIR` checks what `export` wrote.
const ABOUT_ONE: [(&str, &str); 8] = [
    ("--help", "Usage"),
    ("completions bash", "complete"),
    ("service", "[Service]"),
    ("serve --check", "workshop"),
    ("status T1", "A greeting"),
    ("log T1", "accepted"),
    ("export T1 --out DIR", "Exported T1"),
    ("verify DIR", "T1"),
];

pub async fn run(bench: &Bench) {
    let (few, some) = (bench.few().await, stock::office(1_000, 10).await);
    let many = bench.many().await;
    for (line, words) in ABOUT_ONE {
        let time = async |office: &&Office| timed(office, line, words).await;
        let [small, large] = medians(21, &[few, many], time).await;
        let row = Row::new(format!("`pactroom {line}`, 10,000 tasks"), large);
        bench.table.add(row.beside("10 tasks", small).target(Target::AtMost(1.2)));
    }

    let about_all = [("verify", "seal"), ("backup FILE", "Wrote"), ("restore FILE", "Restored")];
    for (line, words) in about_all {
        let time = async |office: &&Office| timed(office, line, words).await;
        let [small, large] = medians(3, &[&some, many], time).await;
        let row = Row::new(format!("`pactroom {line}`, 10,000 tasks"), large);
        bench.table.add(row.grown_from("1,000", small));
    }
}

async fn timed(office: &Office, line: &str, words: &str) -> Duration {
    let [dir, file, elsewhere] = ["exported", "backup", "restored"].map(|name| office.path(name));
    let mut command = office.command(&[]);
    match line.split(' ').next() {
        Some("export") => drop(fs::remove_dir_all(&dir)),
        Some("backup") => drop(fs::remove_file(&file)),
        Some("restore") => {
            // The config names its state directory by a relative path.
            fs::remove_dir_all(&elsewhere).ok();
            fs::create_dir(&elsewhere).unwrap();
            fs::copy(office.path("config.toml"), elsewhere.join("config.toml")).unwrap();
            command.current_dir(&elsewhere);
        }
        _ => {}
    }
    command.args(line.split(' ').map(|word| match word {
        "DIR" => dir.as_os_str(),
        "FILE" => file.as_os_str(),
        word => word.as_ref(),
    }));
    let began = Instant::now();
    let output = command.output().unwrap();
    let took = began.elapsed();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains(words), "{line}: {output:?}");
    took
}
