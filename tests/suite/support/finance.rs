//! An office with one close room, `finance`, and the month-end story's agents.

use pactroom::demo::month_end;

use super::office::Office;

/// The lead reviews and operations prepares. NLG-DE has the engine channel.
pub async fn office() -> Office {
    let office = Office::new().await;
    office.play(month_end::agents);
    let Office { team, engine, lead, operations, .. } = &office;
    office.replace_room(&format!(
        "[rooms.finance]\nkind = 'close'\nteam = {team}\nentities = {{ NLG-DE = {engine} }}\n\
         reviewers = [{lead}]\npreparers = [{operations}]\n"
    ));
    office
}
