//! Turns a request's body into a message, for every way of sending and editing one.

use serde_json::Value;

use super::super::limits::{self, id_in, items};
use super::super::message::{File, Message};
use super::super::refusal::{Refusal, require};
use super::super::world::World;

/// The flags that a new message may ask for.
pub(super) fn flags(message: &Message, body: &Value) -> Result<u64, Refusal> {
    let asked = body["flags"].as_u64().unwrap_or(0);
    let ephemeral = if message.interaction.is_some() { Message::EPHEMERAL } else { 0 };
    let allowed = Message::SUPPRESS_EMBEDS | Message::SUPPRESS_NOTIFICATIONS | ephemeral;
    require(asked & !allowed == 0, format_args!("flags {asked} cannot be set here"))?;
    Ok(asked)
}

/// Fills a draft.
pub(super) fn fill(
    world: &mut World,
    message: &mut Message,
    body: &Value,
    uploads: &[File],
) -> Result<(), Refusal> {
    message.flags = flags(message, body)?;
    // A new message gets its uploads whether `attachments` lists them or not.
    let listed = Some(items(&body["attachments"])).filter(|listed| !listed.is_empty());
    write(world, message, body, listed, uploads)
}

/// Changes the fields that the body names, and stores the result.
pub(super) fn edit(
    world: &mut World,
    mut message: Message,
    body: &Value,
    uploads: &[File],
) -> Result<(), Refusal> {
    let listed = body.get("attachments").map(items);
    write(world, &mut message, body, listed, uploads)?;
    if let Some(flags) = body["flags"].as_u64() {
        let changeable = Message::SUPPRESS_EMBEDS;
        message.flags = message.flags & !changeable | flags & changeable;
    }
    if message.is_loading() {
        message.flags &= !Message::LOADING;
    } else {
        message.mark_edited(world.next_id());
    }
    world.revise(message);
    Ok(())
}

fn write(
    world: &mut World,
    message: &mut Message,
    body: &Value,
    listed: Option<&[Value]>,
    uploads: &[File],
) -> Result<(), Refusal> {
    limits::message(body)?;
    if let Some(content) = body.get("content") {
        message.content = content.as_str().unwrap_or_default().trim().into();
    }
    if body.get("content").is_some() || !world.messages.contains_key(&message.id) {
        world.mention(message, &body["allowed_mentions"]);
    }
    if let Some(embeds) = body.get("embeds") {
        message.embeds = items(embeds).to_vec();
    }
    if let Some(components) = body.get("components") {
        message.set_components(items(components));
    }
    message.files = attach(world, &message.files, listed, uploads)?;

    let Message { content, embeds, components, files, .. } = message;
    if content.is_empty() && embeds.is_empty() && components.is_empty() && files.is_empty() {
        return Err(Refusal::EMPTY_MESSAGE.because("the message is empty"));
    }
    Ok(())
}

/// With a list, exactly the files that it names remain. Without one, uploads are appended.
fn attach(
    world: &mut World,
    present: &[File],
    listed: Option<&[Value]>,
    uploads: &[File],
) -> Result<Vec<File>, Refusal> {
    if let Some(file) = uploads.iter().find(|file| file.bytes.len() > limits::FILE_BYTES) {
        return Err(Refusal::TOO_LARGE.because(format!("{} is over 20 MiB", file.name)));
    }
    let mut files = Vec::new();
    if listed.is_none() {
        files.extend_from_slice(present);
        files.extend(uploads.iter().map(|file| world.upload(file)));
    }
    for entry in listed.unwrap_or_default() {
        let named = |file: &&File| Some(file.id) == id_in(&entry["id"]);
        limits::text("attachment description", &entry["description"], 0..=1024)?;
        files.push(match (present.iter().find(named), uploads.iter().find(named)) {
            (Some(kept), _) => kept.clone(),
            (None, Some(new)) => {
                let name = entry["filename"].as_str().unwrap_or(&new.name).into();
                world.upload(&File { name, ..new.clone() })
            }
            (None, None) => {
                let mistake = format!("attachment {} is neither present nor uploaded", entry["id"]);
                return Err(Refusal::INVALID_FORM.because(mistake));
            }
        });
    }
    require(files.len() <= limits::FILES, format_args!("{} files; 10 are allowed", files.len()))?;
    Ok(files)
}
