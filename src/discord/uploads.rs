//! Fetches the files that people attach to a command.

use std::fmt::Display;
use std::time::Duration;

use super::Ears;
use super::message::Attachment;
use super::rest::patiently;
use crate::engine::input::{Command, RoomInfo};
use crate::kernel::card::Card;
use crate::kernel::grammar::first_word;
use crate::kernel::input::Upload;
use crate::kernel::text::code;
use crate::text;

const LARGEST_UPLOAD: u64 = 25 << 20;
/// For one file, with its retries. The room's later commands wait meanwhile.
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30);

/// Adds a member's files to a command that takes them, or turns it into a refusal.
pub async fn attach(ears: &Ears, room: &RoomInfo, command: &mut Command, files: &[Attachment]) {
    let verb = command.line.as_ref().ok().and_then(|line| room.grammar.verb(first_word(line).0));
    let is_member = room.members.contains(&command.request.act.by.id);
    if !(is_member && verb.is_some_and(|verb| verb.takes_files)) {
        return;
    }
    for file in files {
        match download(ears, file).await {
            Ok(upload) => command.request.uploads.push(upload),
            Err(why) => {
                let name = code(&file.filename);
                command.line = Err(Card::saying(text!["Nothing was recorded: ", name, " ", why]));
                return;
            }
        }
    }
}

async fn download(ears: &Ears, file: &Attachment) -> Result<Upload, String> {
    if file.size > LARGEST_UPLOAD {
        let most = LARGEST_UPLOAD >> 20;
        return Err(format!("is larger than {most} MB. Send it again with a smaller file."));
    }
    let download =
        tokio::time::timeout(DOWNLOAD_TIMEOUT, patiently(|| ears.rest.download(&file.url)));
    let bytes = download.await.map_err(|_| lost("the download timed out"))?.map_err(lost)?;
    let (files, secrets, name) = (ears.state.files(), ears.secrets.clone(), file.filename.clone());
    let kept = tokio::task::spawn_blocking(move || files.upload(&name, &bytes, &secrets)).await;
    kept.map_err(lost)?.map_err(lost)
}

fn lost(why: impl Display) -> String {
    format!("did not arrive: {why}. Send it again.")
}
