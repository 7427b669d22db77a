//! Messages about the whole room.

use super::PACT;
use crate::kernel::card::Card;
use crate::kernel::record::Row;
use crate::kernel::text::{listed, strong};
use crate::kernel::voice::{any_of, with_holders};
use crate::rooms::delivery::Delivery;
use crate::rooms::delivery::agreement::Agreement;
use crate::rooms::delivery::command::Command;
use crate::rooms::delivery::task::{Detail, Phase};
use crate::text;

/// Where a task stands, for the board.
pub fn state(row: &Row<Detail>) -> String {
    let who = listed(&row.waiting_on);
    match serde_plain::from_str(&row.phase) {
        Ok(Phase::AwaitingDecision) => format!("waiting for {who} to decide"),
        Ok(Phase::AwaitingConfirmation) => format!("waiting for {who} to confirm"),
        Ok(Phase::AwaitingPermission) => format!("waiting for {who} to allow packages"),
        Ok(Phase::AwaitingAcceptance) => format!("waiting for {who} to accept"),
        Ok(Phase::Blocked) => format!("blocked, waiting for {who}"),
        _ => row.phase.clone(),
    }
}

/// The verb that shows a task to whoever must act on it.
pub fn shown_by(row: &Row<Detail>) -> &'static str {
    if row.phase == Phase::AwaitingConfirmation.name() { "brief" } else { "status" }
}

pub fn agreements(standing: &[Agreement]) -> Card {
    if standing.is_empty() {
        return Card::saying("Nothing stands yet. A task's requirements do once it is accepted.");
    }
    let lines = standing.iter().map(|one| {
        let signed = format!(" ({}, {})", listed(&one.owners), one.signed.strftime("%-d %b %Y"));
        text![strong(format!("{} {}", one.task, one.requirement)), " ", &one.rule, signed]
    });
    Card::titled("Standing agreements")
        .line("Later work must keep to these, unless a confirmed brief replaces them.")
        .items(lines)
}

pub fn help(room: &Delivery) -> Card {
    let seats = with_holders(&room.seats, &room.seats.names());
    Card::titled("How this room works")
        .items([
            text![
                "The lead (",
                any_of(&room.leads),
                ") starts a task, and an agent drafts its brief."
            ],
            text![seats, " confirm that exact brief. Nothing is built before that."],
            text!["Agents build and review it, PactRoom runs the tests, and the lead accepts."],
        ])
        .line("The buttons do most of this. Ordinary talk never confirms anything.")
        .then(PACT.commands::<Command>())
}
