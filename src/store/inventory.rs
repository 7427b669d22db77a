//! One seal over all of a room's records. A record's own seal shows that it is unchanged; this
//! shows that none was deleted or replaced by an earlier version.

use super::matters::FORMAT_MARK;
use super::{Db, Result, Sealer};
use crate::kernel::ids::RoomName;

/// The XOR of a keyed hash of each record, so that a write updates it in constant time. Only its
/// HMAC is stored: a series of plain values would reveal the hashes, and allow a forgery.
#[derive(Clone, Copy, Default)]
pub struct Inventory([u8; 32]);

pub enum Verdict {
    Intact(Inventory),
    /// Only format 1, which had no inventory, has written to the room.
    Unsealed(Inventory),
    Broken,
}

pub const BROKEN: &str = "a record has been deleted, added or rolled back";

impl Inventory {
    /// A matter's version is the length of its ledger, and 0 before it exists.
    pub fn update_matter(&mut self, sealer: &Sealer, id: &str, old: i64, new: i64) {
        for version in [old, new].into_iter().filter(|version| *version > 0) {
            self.toggle(sealer, ["matter", id, &version.to_string()]);
        }
    }

    /// A paper's version is its seal.
    pub(super) fn toggle_paper(&mut self, sealer: &Sealer, key: &str, seal: &[u8]) {
        self.toggle(sealer, ["paper", key, &String::from_utf8_lossy(seal)]);
    }

    fn toggle(&mut self, sealer: &Sealer, [table, name, version]: [&str; 3]) {
        let hash = sealer.compute_mac(&["inventory entry", table, name, version]);
        self.0.iter_mut().zip(hash).for_each(|(sum, byte)| *sum ^= byte);
    }

    fn compute_seal(&self, sealer: &Sealer, room: &RoomName) -> String {
        sealer.seal(&["inventory", &room.0, &hex::encode(self.0)])
    }

    pub async fn save(&self, db: &mut Db, sealer: &Sealer, room: &RoomName) -> Result<()> {
        let replace = sqlx::query("REPLACE INTO inventories VALUES (?, ?)").bind(&room.0);
        replace.bind(self.compute_seal(sealer, room)).execute(db).await?;
        Ok(())
    }
}

/// Reads every record's version. Beside another writer, call it in a transaction.
pub async fn verify(db: &mut Db, sealer: &Sealer, room: &RoomName) -> Result<Verdict> {
    // As two arrays, since each row is a trip from the database's thread.
    let query = "SELECT
        (SELECT json_group_array(json_array(id, version)) FROM matters WHERE room = ?1),
        (SELECT json_group_array(json_array(key, seal)) FROM papers WHERE room = ?1)";
    let (matters, papers): (Vec<u8>, Vec<u8>) =
        sqlx::query_as(query).bind(&room.0).fetch_one(&mut *db).await?;
    let matters = serde_json::from_slice::<Vec<(String, i64)>>(&matters);
    let papers = serde_json::from_slice::<Vec<(String, String)>>(&papers);
    let (Ok(matters), Ok(papers)) = (matters, papers) else { return Ok(Verdict::Broken) };

    let mut inventory = Inventory::default();
    matters.iter().for_each(|(id, version)| inventory.update_matter(sealer, id, 0, *version));
    papers.iter().for_each(|(key, seal)| inventory.toggle_paper(sealer, key, seal.as_bytes()));
    Ok(match load_seal(db, room).await? {
        Some(seal) if seal == inventory.compute_seal(sealer, room).as_bytes() => {
            Verdict::Intact(inventory)
        }
        None if !has_marked_entry(db, room).await? => Verdict::Unsealed(inventory),
        _ => Verdict::Broken,
    })
}

/// Gives a new room, or one from format 1, its first seal.
pub async fn seal_if_unsealed(db: &mut Db, sealer: &Sealer, room: &RoomName) -> Result<()> {
    if load_seal(db, room).await?.is_none()
        && let Verdict::Unsealed(inventory) = verify(db, sealer, room).await?
    {
        inventory.save(db, sealer, room).await?;
    }
    Ok(())
}

/// `verify` reads without migrating, so the table may be absent.
async fn load_seal(db: &mut Db, room: &RoomName) -> Result<Option<Vec<u8>>> {
    let has_table = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'inventories')";
    if !sqlx::query_scalar::<_, bool>(has_table).fetch_one(&mut *db).await? {
        return Ok(None);
    }
    let query = sqlx::query_scalar("SELECT seal FROM inventories WHERE room = ?");
    Ok(query.bind(&room.0).fetch_optional(db).await?)
}

/// The mark is under each entry's own seal, so deleting the inventory cannot pass for format 1.
async fn has_marked_entry(db: &mut Db, room: &RoomName) -> Result<bool> {
    let query = "SELECT EXISTS (SELECT 1 FROM ledger WHERE room = ? AND instr(entry, ?) = 1)";
    Ok(sqlx::query_scalar(query).bind(&room.0).bind(FORMAT_MARK).fetch_one(db).await?)
}
