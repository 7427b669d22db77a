//! Letters that are still to be sent, and the messages that earlier ones became.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Db, Result, readable, time, to_json};
use crate::kernel::digest::Digest;
use crate::kernel::ids::{ChannelId, MessageId, RoomName};
use crate::kernel::letter::Letter;

/// How many parked letters a room keeps for `status` to show.
const PARKED_KEPT: i64 = 20;
const PARKED_SHOWN_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Debug)]
pub struct Envelope {
    pub id: i64,
    pub created: Timestamp,
    pub letter: Letter,
    /// How many of its parts have been posted.
    pub sent: usize,
}

/// One message of a live card, and the digest of what it shows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Posted {
    pub message: MessageId,
    pub shows: Digest,
}

pub async fn last_id(db: &mut Db) -> Result<i64> {
    Ok(sqlx::query_scalar("SELECT coalesce(max(id), 0) FROM outbox").fetch_one(db).await?)
}

/// Parks those that cannot be read.
pub async fn unsent(db: &mut Db) -> Result<Vec<Envelope>> {
    let query = "SELECT id, created, letter, sent FROM outbox WHERE parked IS NULL ORDER BY id";
    let rows: Vec<(i64, i64, Vec<u8>, u32)> = sqlx::query_as(query).fetch_all(&mut *db).await?;
    let mut unsent = Vec::new();
    for (id, created, letter, sent) in rows {
        let (created, sent) = (time(created), sent as usize);
        match readable("an unsent message", &letter) {
            Some(letter) => unsent.push(Envelope { id, created, letter, sent }),
            None => park(db, id, "It was damaged in the database.").await?,
        }
    }
    Ok(unsent)
}

/// In one statement, since each is a trip to the database's thread while somebody waits.
pub async fn add(db: &mut Db, room: &RoomName, envelopes: &[Envelope]) -> Result<()> {
    if envelopes.is_empty() {
        return Ok(());
    }
    let rows = envelopes.iter().map(|one| (one.id, one.created.as_millisecond(), &one.letter));
    let query = "INSERT INTO outbox (id, room, created, letter)
                 SELECT value ->> 0, ?, value ->> 1, value -> 2 FROM json_each(?)";
    sqlx::query(query).bind(&room.0).bind(to_json(&Vec::from_iter(rows))?).execute(db).await?;
    Ok(())
}

/// Notes that `message` is the envelope's latest part, and our last post to `place`.
pub async fn part_sent(
    db: &mut Db,
    envelope: &Envelope,
    place: &str,
    message: MessageId,
) -> Result<()> {
    sqlx::query("UPDATE outbox SET sent = ? WHERE id = ?; REPLACE INTO last_posts VALUES (?, ?)")
        .bind(envelope.sent as i64)
        .bind(envelope.id)
        .bind(place)
        .bind(message.0.cast_signed())
        .execute(db)
        .await?;
    Ok(())
}

pub async fn last_post(db: &mut Db, place: &str) -> Result<Option<MessageId>> {
    let query = sqlx::query_scalar("SELECT message FROM last_posts WHERE place = ?").bind(place);
    Ok(query.fetch_optional(db).await?.map(MessageId))
}

pub async fn remove(db: &mut Db, id: i64) -> Result<()> {
    sqlx::query("DELETE FROM outbox WHERE id = ?").bind(id).execute(db).await?;
    Ok(())
}

pub async fn park(db: &mut Db, id: i64, why: &str) -> Result<()> {
    let query = "UPDATE outbox SET parked = ?1 WHERE id = ?2;
                 DELETE FROM outbox WHERE id IN (
                     SELECT id FROM outbox
                     WHERE parked IS NOT NULL AND room = (SELECT room FROM outbox WHERE id = ?2)
                     ORDER BY id DESC LIMIT -1 OFFSET ?3)";
    sqlx::query(query).bind(why).bind(id).bind(PARKED_KEPT).execute(db).await?;
    Ok(())
}

/// Why each of the last week's letters was parked, in one room or in all.
pub async fn parked(db: &mut Db, room: Option<&RoomName>, now: Timestamp) -> Result<Vec<String>> {
    let query = "SELECT parked FROM outbox
                 WHERE parked IS NOT NULL AND room = coalesce(?, room) AND created > ? ORDER BY id";
    let query = sqlx::query_scalar(query).bind(room.map(|room| &room.0));
    Ok(query.bind((now - PARKED_SHOWN_FOR).as_millisecond()).fetch_all(db).await?)
}

pub async fn posted(db: &mut Db, channel: ChannelId, key: &str) -> Result<Vec<Posted>> {
    let query = sqlx::query_scalar("SELECT parts FROM posted WHERE channel = ? AND key = ?");
    let parts: Option<Vec<u8>> =
        query.bind(channel.0.cast_signed()).bind(key).fetch_optional(db).await?;
    Ok(parts
        .and_then(|json| readable(format_args!("the place of {key}"), &json))
        .unwrap_or_default())
}

pub async fn set_posted(
    db: &mut Db,
    channel: ChannelId,
    key: &str,
    parts: &[Posted],
) -> Result<()> {
    let query = match parts {
        [] => sqlx::query("DELETE FROM posted WHERE channel = ? AND key = ?"),
        _ => sqlx::query("REPLACE INTO posted (parts, channel, key) VALUES (?, ?, ?)")
            .bind(to_json(&parts)?),
    };
    query.bind(channel.0.cast_signed()).bind(key).execute(db).await?;
    Ok(())
}
