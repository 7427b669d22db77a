//! Checking the database, copying it, and making a copy fit to serve from.

use std::path::Path;

use jiff::Timestamp;

use super::inventory::{self, Verdict};
use super::{Db, Result, Sealer, begin, rooms, to_json};
use crate::kernel::ids::RoomName;
use crate::kernel::restores::RESTORES;

/// What SQLite itself finds wrong.
pub async fn damage(db: &mut Db) -> Result<Vec<String>> {
    let query = "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check != 'ok'";
    Ok(sqlx::query_scalar(query).fetch_all(db).await?)
}

/// Writes the database as of one moment into an empty file.
pub async fn snapshot(db: &mut Db, file: &Path) -> Result<()> {
    sqlx::query("VACUUM INTO ?").bind(file.to_string_lossy()).execute(db).await?;
    Ok(())
}

/// Clicks made since the backup cannot be replayed, so nothing may simply go on. This drops what
/// was pending, and leaves each room a note on which its own rules act when it next opens.
/// Returns the rooms that stay stopped, because their inventory is broken.
pub async fn after_restore(
    db: &mut Db,
    sealer: &Sealer,
    backed_up: Timestamp,
    now: Timestamp,
) -> Result<Vec<RoomName>> {
    let (mut tx, mut broken_rooms) = (begin(db).await?, Vec::new());
    let forget = "DELETE FROM jobs; DELETE FROM outbox; DELETE FROM cursors; DELETE FROM remarks;
                  DELETE FROM posted WHERE NOT json_valid(parts);
                  UPDATE rooms SET settings = '';
                  -- The messages may show anything by now, so each must be edited again.
                  UPDATE posted SET parts = (
                      SELECT json_group_array(json_set(value, '$.shows', hex(zeroblob(32))))
                      FROM json_each(parts))";
    sqlx::raw_sql(forget).execute(&mut *tx).await?;
    for (room, _) in rooms::all(&mut tx).await? {
        // A room whose inventory is broken stays stopped: a new seal would hide the damage.
        let (Verdict::Intact(mut inventory) | Verdict::Unsealed(mut inventory)) =
            inventory::verify(&mut tx, sealer, &room).await?
        else {
            broken_rooms.push(room);
            continue;
        };
        let mut restores = rooms::restores(&mut tx, sealer, &room).await?;
        restores.add_restore(backed_up, now);
        for (key, body) in [("board", None), (RESTORES, Some(&*to_json(&restores)?))] {
            rooms::file(&mut tx, (sealer, &mut inventory), &room, key, body).await?;
        }
        inventory.save(&mut tx, sealer, &room).await?;
    }
    tx.commit().await?;
    sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(db).await?;
    Ok(broken_rooms)
}
