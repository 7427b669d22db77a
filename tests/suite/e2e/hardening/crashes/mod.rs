//! Stories told while the binary is killed at random moments and Discord misbehaves.
//!
//! `PACTROOM_KILLS` sets how many kills each story gets, and `PACTROOM_SEED` their seed. The seed
//! fixes the delays and faults, but not how far the binary has come by then.

mod close;
mod court;
mod delivery;
mod outcome;
mod scene;
mod storm;

use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use self::outcome::Outcome;
use self::scene::Scene;
use self::storm::Storm;
use crate::support::office::Office;

/// Each telling has a state directory of its own, and so never meets the sign-in back-off.
const KILLS_IN_A_TELLING: u64 = 10;

trait Story {
    /// The room's slash command.
    const COMMAND: &str;

    /// Writes the config, and scripts the agents. A killed turn is taken again, so scripts must be
    /// standing ones.
    fn prepare(&self, _: &Office) {}

    /// What people do. The bot may be down at any moment: type, or use [`Scene::click`].
    async fn tell(&self, scene: &Scene);

    /// What else must hold once the bot has stopped.
    async fn check(&self, _: &Office) {}
}

/// Tells the story once in peace, and then under fire until the kills are used up.
async fn survives(story: impl Story) {
    let number = |name, usual| std::env::var(name).map_or(usual, |set| set.parse().unwrap());
    let (kills, mut seed) = (number("PACTROOM_KILLS", 10), number("PACTROOM_SEED", 1));
    // Shared, since a kill during a home's very first turn slows Codex for a quarter of an hour.
    let codex_home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (calm, length, _) =
        tell(&story, codex_home.path(), Storm::new(seed, 0, Duration::ZERO)).await;
    let mut done = 0;
    while done < kills {
        println!("seed {seed}, after {done} kills");
        let storm = Storm::new(seed, KILLS_IN_A_TELLING.min(kills - done), length);
        let (outcome, _, killed) = tell(&story, codex_home.path(), storm).await;
        outcome.assert_same_as(&calm);
        (done, seed) = (done + killed, seed + 1);
    }
}

/// Gives the outcome, how long the story took, and the number of kills.
async fn tell<S: Story>(
    story: &S,
    codex_home: &Path,
    mut storm: Storm,
) -> (Outcome, Duration, u64) {
    let scene = Scene::new(S::COMMAND).await;
    symlink(codex_home, scene.path("codex-home")).unwrap();
    story.prepare(&scene);
    let (bot, began) = (scene.serve().await, Instant::now());
    let passed = CancellationToken::new();
    let telling = async {
        story.tell(&scene).await;
        scene.at_rest().await;
        passed.cancel();
    };
    let ((), bot) = tokio::join!(telling, storm.rage(&scene, bot, &passed));
    let length = began.elapsed();

    bot.logged("both sandboxes").await;
    super::reply_to(&scene, scene.aside("mine")).await;
    scene.at_rest().await;
    bot.stop().await;
    let outcome = Outcome::of(&scene).await;
    story.check(&scene).await;
    (outcome, length, storm.kills)
}
