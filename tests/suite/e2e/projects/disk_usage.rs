//! The state directory grows with the size of each change, not with that of the project.

use std::path::Path;

use super::Talk;
use crate::support::answers::{GREET, greeting};

fn measure_bytes(dir: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(dir).into_iter().flatten();
    let entries =
        entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with("pactroom.db"));
    entries.map(|entry| entry.metadata().unwrap().len()).sum()
}

#[tokio::test]
async fn one_line_reworks_store_no_copy_of_the_source_or_the_patch() {
    const DATA_BYTES: usize = 1 << 20;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut first = greeting(GREET);
    // The NUL makes it binary, so the report does not show it.
    let data = ['\0'].into_iter().chain((0..DATA_BYTES).map(|_| rng.alphanumeric()));
    first.files.push(("data.bin".into(), data.collect()));
    let mut talk = Talk::alone().await;
    talk.deliver([first]).await;
    let before = measure_bytes(&talk.0.path("state"));
    for round in 0..3 {
        talk.0.agents.queue("builder", greeting(&format!("{GREET}# Round {round}.\n")));
        assert!(talk.lead("rework T1 Again").await.contains("T1-v1-source.zip"));
    }
    let growth = measure_bytes(&talk.0.path("state")) - before;
    assert!(growth < DATA_BYTES as u64 / 4, "grew by {growth} bytes");
}
