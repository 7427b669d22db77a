//! Setting up and running a host.

mod config;
mod credentials;
mod doctor;
mod faults;
mod gateway;
mod init;
mod paths;
mod serve;
#[path = "../../../systemd/service.rs"]
#[allow(dead_code, reason = "only tests/systemd/run makes a test of it")]
mod service;
mod setup_proxy;
mod terminal;

use std::process::Output;

use serde_json::json;

use crate::support::model::Turn;
use crate::support::office::Office;

/// An office whose model also answers `doctor`.
async fn office() -> Office {
    let office = Office::new().await;
    office.model.always("doctor", |_| Turn::new().answer(json!({"ready": true})));
    office
}

/// Everything that was printed, given that the exit code was `code`.
#[track_caller]
fn said(output: &Output, code: i32) -> String {
    let text = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
