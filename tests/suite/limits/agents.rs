//! What goes into a turn and comes out of it. A shell script stands in for Codex.

use pactroom::tools::agents::AgentTurn;

use super::{assert_has, capped};
use crate::tools::codex::Rig;

const COMPLETED: &str = r#"{"type":"turn.completed","usage":{}}"#;

/// A turn that prints lines of these sizes, each with its line end, and then completes.
async fn completes_after(lines: &[usize]) -> bool {
    let lines = lines.iter().map(|size| format!("head -c {} /dev/zero; echo\n", size - 1));
    let script = format!("{}echo '{COMPLETED}'", lines.collect::<String>());
    let outcome = Rig::scripted(&script).await.build().await;
    outcome.inspect_err(|error| assert_has(&error.to_string(), "far more output")).is_ok()
}

#[test]
fn a_prompt() {
    capped(async {
        let rig = Rig::scripted(&format!("cat >/dev/null; echo '{COMPLETED}'")).await;
        let take =
            async |size| rig.take(AgentTurn { prompt: &"é".repeat(size), ..rig.turn() }).await;

        take(1 << 20).await.unwrap();
        assert_has(&take((1 << 20) + 1).await.unwrap_err().to_string(), "more to read");
    });
}

#[test]
fn a_turns_events() {
    capped(async {
        let mut lines = [8 << 20; 16];
        lines[0] -= COMPLETED.len() + 1;
        assert!(completes_after(&lines).await);

        lines[0] += 1;
        assert!(!completes_after(&lines).await);
        assert!(!completes_after(&[(8 << 20) + 1]).await);
    });
}
