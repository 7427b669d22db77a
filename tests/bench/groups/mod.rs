//! Each group is one file with a `run` that adds its rows, and one line in [`GROUPS`].

mod cases;
mod catch_up;
mod commands;
mod confirm;
mod controls;
mod hearing;
mod idle;
mod large;
mod lists;
mod parallel;
mod peers;
mod prompts;
mod replies;
mod start;
mod verbs;
mod whole_task;
mod workspace;

use futures_util::future::LocalBoxFuture;

use crate::Bench;

pub type Group = (&'static str, fn(&Bench) -> LocalBoxFuture<'_, ()>);

/// The one group that runs only when it is named.
pub const PEERS: &str = "peers";

pub const GROUPS: &[Group] = &[
    ("start", |bench| Box::pin(start::run(bench))),
    ("idle", |bench| Box::pin(idle::run(bench))),
    ("replies", |bench| Box::pin(replies::run(bench))),
    ("confirm", |bench| Box::pin(confirm::run(bench))),
    ("commands", |bench| Box::pin(commands::run(bench))),
    ("catch-up", |bench| Box::pin(catch_up::run(bench))),
    ("whole-task", |bench| Box::pin(whole_task::run(bench))),
    ("hearing", |bench| Box::pin(hearing::run(bench))),
    ("parallel", |bench| Box::pin(parallel::run(bench))),
    ("lists", |bench| Box::pin(lists::run(bench))),
    ("verbs", |bench| Box::pin(verbs::run(bench))),
    ("large", |bench| Box::pin(large::run(bench))),
    ("prompts", |bench| Box::pin(prompts::run(bench))),
    ("controls", |bench| Box::pin(controls::run(bench))),
    ("cases", |bench| Box::pin(cases::run(bench))),
    (PEERS, |bench| Box::pin(peers::run(bench))),
    // Last, because the disk is still busy with its files afterwards.
    ("workspace", |bench| Box::pin(workspace::run(bench))),
];
