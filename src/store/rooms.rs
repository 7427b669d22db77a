//! The rooms that this database has served, and their sealed papers.

use super::inventory::Inventory;
use super::{Db, Result, Sealer};
use crate::kernel::digest::Digest;
use crate::kernel::ids::RoomName;
use crate::kernel::restores::{RESTORES, Restores};

pub struct Known {
    pub kind: String,
    /// The digest of the settings that its open matters were last held against.
    pub settings: String,
}

/// What is stored about a room, which is entered if it is new.
pub async fn enter(db: &mut Db, room: &RoomName, kind: &str) -> Result<Known> {
    let query = "SELECT kind, settings FROM rooms WHERE name = ?";
    if let Some((kind, settings)) =
        sqlx::query_as(query).bind(&room.0).fetch_optional(&mut *db).await?
    {
        return Ok(Known { kind, settings });
    }
    sqlx::query("INSERT INTO rooms VALUES (?, ?, '')").bind(&room.0).bind(kind).execute(db).await?;
    Ok(Known { kind: kind.into(), settings: String::new() })
}

pub async fn settings_applied(db: &mut Db, room: &RoomName, settings: Digest) -> Result<()> {
    let update = sqlx::query("UPDATE rooms SET settings = ? WHERE name = ?");
    update.bind(settings.to_string()).bind(&room.0).execute(db).await?;
    Ok(())
}

/// The key of a paper whose seal fails.
pub struct Forged(pub String);

/// The bodies of the papers whose keys lie between `first` and `last`, both included.
pub async fn papers(
    db: &mut Db,
    sealer: &Sealer,
    room: &RoomName,
    (first, last): (&str, &str),
) -> Result<std::result::Result<Vec<String>, Forged>> {
    let query = "SELECT key, body, seal FROM papers WHERE room = ? AND key BETWEEN ? AND ?
                 ORDER BY length(key), key";
    let rows: Vec<(String, Vec<u8>, Vec<u8>)> =
        sqlx::query_as(query).bind(&room.0).bind(first).bind(last).fetch_all(db).await?;
    let checked = rows.into_iter().map(|(key, body, seal)| {
        let is_sound =
            |body: &String| sealer.seal(&["paper", &room.0, &key, body]).as_bytes() == seal;
        String::from_utf8(body).ok().filter(is_sound).ok_or(Forged(key))
    });
    Ok(checked.collect())
}

/// Writes a paper, or removes it if there is no body. The caller saves `inventory`.
pub async fn file(
    db: &mut Db,
    (sealer, inventory): (&Sealer, &mut Inventory),
    room: &RoomName,
    key: &str,
    body: Option<&str>,
) -> Result<()> {
    let delete = sqlx::query_scalar("DELETE FROM papers WHERE room = ? AND key = ? RETURNING seal");
    let old_seals: Vec<Vec<u8>> = delete.bind(&room.0).bind(key).fetch_all(&mut *db).await?;
    old_seals.iter().for_each(|seal| inventory.toggle_paper(sealer, key, seal));
    if let Some(body) = body {
        let seal = sealer.seal(&["paper", &room.0, key, body]);
        inventory.toggle_paper(sealer, key, seal.as_bytes());
        let insert = sqlx::query("INSERT INTO papers VALUES (?, ?, ?, ?)");
        insert.bind(&room.0).bind(key).bind(body).bind(seal).execute(db).await?;
    }
    Ok(())
}

/// Every room, with its kind.
pub async fn all(db: &mut Db) -> Result<Vec<(RoomName, String)>> {
    let rooms: Vec<(String, String)> =
        sqlx::query_as("SELECT name, kind FROM rooms").fetch_all(db).await?;
    Ok(rooms.into_iter().map(|(name, kind)| (RoomName(name), kind)).collect())
}

/// Every name that a room's row, a matter or a paper has.
pub async fn list_names(db: &mut Db) -> Result<Vec<RoomName>> {
    let query =
        "SELECT name FROM rooms UNION SELECT room FROM matters UNION SELECT room FROM papers";
    Ok(sqlx::query_scalar(query).fetch_all(db).await?.into_iter().map(RoomName).collect())
}

pub async fn restores(db: &mut Db, sealer: &Sealer, room: &RoomName) -> Result<Restores> {
    let found = papers(db, sealer, room, (RESTORES, RESTORES)).await?.unwrap_or_default();
    Ok(found.first().map(|json| serde_json::from_str(json)).transpose()?.unwrap_or_default())
}
