//! SIGTERM while a close room reads a file.

use super::raw_workbook::RawWorkbook;
use crate::support::discord::File;
use crate::support::finance::office;

#[tokio::test]
#[ignore = "needs tests/run"]
async fn sigterm_interrupts_a_read_and_the_next_start_repeats_it() {
    // Within every limit. A debug build needs minutes to parse it, and finds no cell meanwhile.
    let workbook = RawWorkbook::new().append("sheetData", &"<a/>".repeat(60_000_000));
    let file = File::new("slow.xlsx", workbook.to_deflated());
    let office = office().await;
    let bot = office.serve().await;
    office.discord.say_with_files(office.team, office.operations, "/close check 2026-10", &[file]);
    bot.logged("the check of slow.xlsx").await;
    bot.stop().await;

    let bot = office.serve().await;
    bot.logged("the check of slow.xlsx").await;
    bot.stop().await;
    let transcript = office.discord.look(|world| world.transcript());
    assert!(!transcript.contains("stopped"), "{transcript}");
}
