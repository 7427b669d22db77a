//! The SIGNAL story. The tests play the same lines and the same agents.

use serde_json::Value;

use super::script::Scripted;
use super::stage::{Attached, Cast, Player, Stage};
use crate::app::AppError;

const LEAD: Player = Player { id: 2001, name: "Lena", part: "lead" };
const CREATOR: Player = Player { id: 2002, name: "Sam", part: "creator" };

pub(super) const CAST: Cast = Cast {
    room: r#"
[rooms.promo]
kind = "court"
team = 1011
engine = 1012
owners = { lead = [2001], creator = [2002] }
"#,
    channels: &[1011],
    people: &[LEAD, CREATOR],
    script: agents,
    opening: "open A 20-second promo for a bakery that opens at dawn",
};

pub const REQUEST: &str = "A 30-second promo for SIGNAL, our community radio app";
pub const LEAD_TERMS: &str = include_str!("../../../examples/signal/lead.txt");
pub const CREATOR_TERMS: &str = include_str!("../../../examples/signal/creator.txt");
/// The same wishes, partly in the creator's own words.
pub const CREATOR_WORDS: &str = "Use my drawings, but please don't use my face.\n\
    Closing “Made together. On our terms.”\nCredit “Visuals: Sam”";
pub const PORTRAIT: Attached =
    &[("portrait.png", include_bytes!("../../../examples/signal/portrait.png"))];
pub const DRAWINGS: Attached = &[
    ("tower.png", include_bytes!("../../../examples/signal/tower.png")),
    ("radio.png", include_bytes!("../../../examples/signal/radio.png")),
    ("windows.png", include_bytes!("../../../examples/signal/windows.png")),
];

/// Each agent's turn in the story. All depends on whether the lead still requires the portrait.
pub fn agents(role: &str, prompt: &str) -> Option<Scripted> {
    let mut answers: Value = serde_json::from_str(include_str!("answers.json")).ok()?;
    let mut terms = prompt.lines().filter(|line| line.contains("\"terms\":["));
    let is_disputed = terms.any(|line| line.contains("require asset portrait"));
    if is_disputed {
        answers["board"]["panels"][1] = answers["portrait panel"].take();
    }
    let key = match role {
        "drafter" => "draft",
        "proposer" => "board",
        "advocate" if is_disputed => "objection",
        "advocate" => "recommendation",
        _ => return None,
    };
    Some(Scripted { files: Vec::new(), answer: answers[key].take() })
}

pub(super) async fn play(stage: &mut Stage) -> Result<(), AppError> {
    let setting = "A scripted demo. Lena wants Sam's portrait in a promo, and Sam does not. Both are \
        made up, and so is every agent's answer. Below is their Discord channel, with the agents' \
        own thread in dim lines.";
    stage.scene("PactRoom: agents negotiate, people sign", setting).await?;
    stage
        .scene("1. Each owner sets terms", "No advocate works until both have adopted theirs.")
        .await?;
    stage.say(LEAD, &format!("/court open {REQUEST}")).await?;
    stage.say_with(LEAD, format!("/court terms H1\n{LEAD_TERMS}").trim_end(), PORTRAIT).await?;
    stage.tap(LEAD, "Adopt").await?;
    stage.say_with(CREATOR, &format!("/court terms H1\n{CREATOR_WORDS}"), DRAWINGS).await?;
    stage.tap(CREATOR, "Adopt").await?;
    stage.expect("H1", "awaiting_owner").await?;

    stage
        .scene("2. Only its owner can change a term", "Sam would like to say yes for Lena.")
        .await?;
    stage.tap(CREATOR, "Allow").await?;
    stage.expect("H1", "awaiting_owner").await?;
    stage.tap(LEAD, "Allow").await?;

    stage.scene("3. A recommendation is no signature", "Every owner signs the same bytes.").await?;
    stage.tap(LEAD, "Sign").await?;
    stage.say(LEAD, "/court export H1").await?;
    stage.expect("H1", "awaiting_signatures").await?;
    stage.tap(CREATOR, "Sign").await?;
    stage.tap(LEAD, "Export").await?;
    stage.say(CREATOR, "/court board H1").await?;
    stage.expect("H1", "signed").await?;
    stage.narrate("In a demo that you keep, `export H1 --out DIR` writes the storyboard.").await?;
    Ok(())
}
