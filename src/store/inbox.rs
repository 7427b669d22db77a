//! What has been heard: commands by id, how far each channel is read, and recent talk.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use super::{Db, Result, readable, time, to_json};
use crate::kernel::ids::{ChannelId, MessageId, RoomName};
use crate::kernel::input::Remark;
use crate::kernel::offer::Act;

/// How many of a room's latest messages are kept for agents to read.
pub const REMARKS_KEPT: usize = 60;

pub async fn contains(db: &mut Db, id: MessageId) -> Result<bool> {
    let query = sqlx::query_scalar("SELECT EXISTS (SELECT 1 FROM inbox WHERE id = ?)");
    Ok(query.bind(id.0.cast_signed()).fetch_one(db).await?)
}

/// The commands that the sender of `act` gave in `room` after it, and whether each was applied.
pub async fn list_later_lines(
    db: &mut Db,
    room: &RoomName,
    act: &Act,
) -> Result<Vec<(String, bool)>> {
    let query = sqlx::query_as(
        "SELECT line, was_applied FROM inbox WHERE id > ? AND person = ? AND room = ?",
    );
    let query = query.bind(act.source.0.cast_signed()).bind(act.by.id.0.cast_signed());
    Ok(query.bind(&room.0).fetch_all(db).await?)
}

pub async fn newest(db: &mut Db) -> Result<MessageId> {
    Ok(MessageId(sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM inbox").fetch_one(db).await?))
}

pub async fn record(
    db: &mut Db,
    room: &RoomName,
    act: &Act,
    line: &str,
    was_applied: bool,
) -> Result<()> {
    sqlx::query("INSERT INTO inbox VALUES (?, ?, ?, ?, ?, ?)")
        .bind(act.source.0.cast_signed())
        .bind(&room.0)
        .bind(act.by.id.0.cast_signed())
        .bind(act.at.as_millisecond())
        .bind(line)
        .bind(was_applied)
        .execute(db)
        .await?;
    Ok(())
}

#[derive(Clone, Copy)]
pub struct Cursor {
    pub first: MessageId,
    pub latest: MessageId,
}

pub async fn cursor(db: &mut Db, channel: ChannelId) -> Result<Option<Cursor>> {
    let query = sqlx::query_as("SELECT first, latest FROM cursors WHERE channel = ?");
    let found: Option<(u64, u64)> = query.bind(channel.0.cast_signed()).fetch_optional(db).await?;
    Ok(found.map(|(first, latest)| Cursor { first: MessageId(first), latest: MessageId(latest) }))
}

/// Moves a channel's cursor on, or starts it there.
pub async fn advance(db: &mut Db, channel: ChannelId, to: MessageId) -> Result<()> {
    let query = "INSERT INTO cursors VALUES (?1, ?2, ?2)
                 ON CONFLICT DO UPDATE SET latest = max(latest, ?2)";
    sqlx::query(query).bind(channel.0.cast_signed()).bind(to.0.cast_signed()).execute(db).await?;
    Ok(())
}

/// `is_message` is false for the text of an interaction, which no history holds.
pub async fn remember(
    db: &mut Db,
    room: &RoomName,
    remarks: &[Remark],
    is_message: bool,
) -> Result<()> {
    for remark in &remarks[remarks.len().saturating_sub(REMARKS_KEPT)..] {
        let insert = sqlx::query("REPLACE INTO remarks VALUES (?, ?, ?, ?)").bind(&room.0);
        insert
            .bind(remark.id.0.cast_signed())
            .bind(to_json(remark)?)
            .bind(is_message)
            .execute(&mut *db)
            .await?;
    }
    let trim = "DELETE FROM remarks WHERE room = ?1 AND id <=
                (SELECT id FROM remarks WHERE room = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)";
    sqlx::query(trim).bind(&room.0).bind(REMARKS_KEPT as i64).execute(db).await?;
    Ok(())
}

/// Follows an edit to a remark, or its deletion if there is no text.
pub async fn revise(db: &mut Db, room: &RoomName, id: MessageId, text: Option<&str>) -> Result<()> {
    let edit = "UPDATE remarks SET remark = json_set(remark, '$.text', ?)
                WHERE room = ? AND id = ? AND json_valid(remark)";
    let query = match text {
        Some(text) => sqlx::query(edit).bind(text),
        None => sqlx::query("DELETE FROM remarks WHERE room = ? AND id = ?"),
    };
    query.bind(&room.0).bind(id.0.cast_signed()).execute(db).await?;
    Ok(())
}

pub async fn remarks(db: &mut Db, room: &RoomName) -> Result<Vec<Remark>> {
    let query = sqlx::query_scalar("SELECT remark FROM remarks WHERE room = ? ORDER BY id");
    let remarks: Vec<Vec<u8>> = query.bind(&room.0).fetch_all(db).await?;
    Ok(remarks.iter().filter_map(|json| readable("a recent message", json)).collect())
}

/// The ids of the remarks that can be edited or deleted in Discord.
pub async fn list_message_remarks(db: &mut Db, room: &RoomName) -> Result<BTreeSet<MessageId>> {
    let query = sqlx::query_scalar("SELECT id FROM remarks WHERE room = ? AND is_message");
    Ok(query.bind(&room.0).fetch_all(db).await?.into_iter().map(MessageId).collect())
}

/// How often we signed in to the gateway in the day before `now`, and when last.
pub async fn identifies(db: &mut Db, now: Timestamp) -> Result<(u32, Option<Timestamp>)> {
    let query = sqlx::query_as("SELECT count(*), max(at) FROM identifies WHERE at > ?");
    let (count, last): (u32, Option<i64>) = query.bind(a_day_before(now)).fetch_one(db).await?;
    Ok((count, last.map(time)))
}

/// A sign-in dated after `now`, by a clock that has since been set back, is dated `now`.
pub async fn identified(db: &mut Db, now: Timestamp) -> Result<()> {
    let query =
        "DELETE FROM identifies WHERE at <= ?1; UPDATE identifies SET at = ?2 WHERE at > ?2;
                 INSERT INTO identifies VALUES (?2)";
    sqlx::query(query).bind(a_day_before(now)).bind(now.as_millisecond()).execute(db).await?;
    Ok(())
}

fn a_day_before(now: Timestamp) -> i64 {
    (now - SignedDuration::from_hours(24)).as_millisecond()
}
