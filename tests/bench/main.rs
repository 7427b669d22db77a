//! Measures the built binary through the Discord stand-in, the real Codex and a scripted model.
//!
//! `docs/performance.md` has the method. No timing fails a run; work that was not done does.

mod bare;
mod contender;
mod groups;
mod loopback;
mod samples;
mod stock;
#[allow(dead_code, unused_imports, reason = "the test suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;
mod table;
mod task;

use std::panic::AssertUnwindSafe;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use futures_util::FutureExt;
use tokio::sync::OnceCell;

use self::groups::{GROUPS, Group, PEERS};
use self::support::office::Office;
use self::table::{Figure, Table};

#[derive(Parser)]
#[command(bin_name = "cargo bench --")]
struct Options {
    /// The groups to run. `all`, the default, is every group but `peers`
    #[arg(default_value = "all", value_parser = group_names())]
    groups: Vec<String>,
    /// How many tasks run before memory is read again
    #[arg(long, default_value_t = 24)]
    tasks: u32,
    /// Cargo passes this to every benchmark
    #[arg(long = "bench", hide = true)]
    _bench: bool,
    /// Be the bare bot, on the stand-in at this address
    #[arg(long, hide = true)]
    bare_bot: Option<String>,
    /// This run has been started again in a network namespace of its own
    #[arg(long, hide = true)]
    unshared: bool,
}

/// What groups share: the table, and what takes too long to make twice.
#[derive(Default)]
pub struct Bench {
    table: Table,
    tasks: u32,
    few: OnceCell<Office>,
    many: OnceCell<Office>,
    memory_after_tasks: OnceCell<Figure>,
}

impl Bench {
    /// A room with 10 stored tasks. Leave them as they are.
    async fn few(&self) -> &Office {
        self.few.get_or_init(|| stock::office(10, 2)).await
    }

    /// A room with 10,000 stored tasks. Leave them as they are.
    async fn many(&self) -> &Office {
        self.many.get_or_init(|| stock::office(10_000, 100)).await
    }
}

fn group_names() -> PossibleValuesParser {
    PossibleValuesParser::new(GROUPS.iter().map(|(name, _)| *name).chain(["all"]))
}

fn main() -> ExitCode {
    let options = Options::parse();
    if let Some(api_url) = &options.bare_bot {
        bare::serve(api_url);
        return ExitCode::SUCCESS;
    }
    let is_named = |name: &str| options.groups.iter().any(|named| named == name);
    if is_named(PEERS) && !options.unshared && !loopback::is_all_there_is() {
        loopback::start_again_unshared();
    }
    let is_chosen = |(name, _): &&Group| is_named(name) || (is_named("all") && *name != PEERS);
    let bench = Bench { tasks: options.tasks, ..Bench::default() };
    run(bench, GROUPS.iter().filter(is_chosen))
}

/// A group that fails takes no other group's rows with it.
#[tokio::main]
async fn run(bench: Bench, groups: impl Iterator<Item = &'static Group>) -> ExitCode {
    let mut failed = Vec::new();
    for (name, group) in groups {
        let began = Instant::now();
        if AssertUnwindSafe(group(&bench)).catch_unwind().await.is_err() {
            failed.push(*name);
        }
        eprintln!("{name}: {:.0?}", began.elapsed());
    }
    print!("{}", bench.table);
    if cfg!(debug_assertions) {
        eprintln!("This was not a release build, so these figures say little.");
    }
    if failed.is_empty() {
        return ExitCode::SUCCESS;
    }
    eprintln!("Rows are missing, because these groups failed: {}", failed.join(", "));
    ExitCode::FAILURE
}
