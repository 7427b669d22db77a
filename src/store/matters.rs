//! Each matter's state, its row, and the sealed hash chain that vouches for both.

use serde::de::DeserializeOwned;

use super::{Db, Result, Sealer, readable, to_json};
use crate::kernel::digest::Digest;
use crate::kernel::ids::{MatterId, RoomName};
use crate::kernel::kind::Data;
use crate::kernel::record::{Entry, Row};

/// How each ledger entry starts, since rooms have had an inventory.
pub(super) const FORMAT_MARK: &str = r#"{"format":2,"#;

/// The end of a matter's chain.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Head {
    pub length: i64,
    pub hash: String,
}

impl Head {
    fn after(&self, room: &RoomName, id: &MatterId, entry: &str, state_hash: &str) -> Self {
        let length = self.length + 1;
        let link = serde_json::json!([room, id, length, self.hash, state_hash, entry]);
        Self { length, hash: Digest::of_bytes(link.to_string()).to_string() }
    }
}

pub enum Found<M> {
    Nothing,
    Sound {
        state: M,
        ledger: Vec<Entry>,
        head: Head,
    },
    /// The seal fails, for this reason.
    Broken(String),
}

/// Reads a matter, and checks its whole chain.
pub async fn load<M: DeserializeOwned>(
    db: &mut Db,
    sealer: &Sealer,
    room: &RoomName,
    id: &MatterId,
) -> Result<Found<M>> {
    // One statement, so that a reader beside `serve` sees state and ledger of the same moment.
    let query = "SELECT version, state, (
                     SELECT json_group_array(json_array(entry, state_hash, hash, seal, seq) ORDER BY seq)
                     FROM ledger WHERE room = ?1 AND matter = ?2)
                 FROM matters WHERE room = ?1 AND id = ?2";
    let found: Option<(i64, Vec<u8>, Vec<u8>)> =
        sqlx::query_as(query).bind(&room.0).bind(&id.0).fetch_optional(db).await?;
    let Some((version, state, links)) = found else { return Ok(Found::Nothing) };

    let links: Vec<(String, String, String, String, i64)> = match serde_json::from_slice(&links) {
        Ok(links) => links,
        Err(_) => return Ok(Found::Broken("its ledger is damaged".into())),
    };
    let mut head = Head::default();
    for (entry, state_hash, hash, seal, seq) in &links {
        head = head.after(room, id, entry, state_hash);
        if (&head.hash, &head.length) != (hash, seq) || sealer.seal(&["ledger", hash]) != *seal {
            return Ok(Found::Broken(format!("ledger entry {} fails its seal", head.length)));
        }
    }
    let state_hash = Digest::of_bytes(&state).to_string();
    if head.length != version || links.last().is_none_or(|link| link.1 != state_hash) {
        return Ok(Found::Broken("its state is not the one that its ledger seals".into()));
    }
    let entry = |json: &str, hash| Ok(Entry { hash, ..serde_json::from_str(json)? });
    let ledger: serde_json::Result<_> =
        links.into_iter().map(|link| entry(&link.0, link.2)).collect();
    Ok(match (serde_json::from_slice(&state), ledger) {
        (Ok(state), Ok(ledger)) => Found::Sound { state, ledger, head },
        (Err(error), _) | (_, Err(error)) => {
            Found::Broken(format!("another version of PactRoom wrote it ({error})"))
        }
    })
}

/// Writes a new state, and chains at least one entry to `head` to vouch for it. Gives each entry
/// its hash, and returns the new head.
pub async fn save<D: Data>(
    db: &mut Db,
    sealer: &Sealer,
    room: &RoomName,
    mut head: Head,
    (state, row): (&impl Data, &Row<D>),
    entries: &mut [Entry],
) -> Result<Head> {
    let state = to_json(state)?;
    let state_hash = Digest::of_bytes(&state).to_string();
    let query =
        "INSERT INTO matters (room, id, version, open, row, state) VALUES (?, ?, ?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET version = excluded.version, open = excluded.open,
                                           row = excluded.row, state = excluded.state";
    let version = head.length + entries.len() as i64;
    let matter = sqlx::query(query).bind(&room.0).bind(&row.id.0).bind(version);
    matter.bind(row.open).bind(to_json(row)?).bind(state).execute(&mut *db).await?;
    for entry in entries {
        let json = to_json(entry)?.replacen('{', FORMAT_MARK, 1);
        head = head.after(room, &row.id, &json, &state_hash);
        entry.hash.clone_from(&head.hash);
        sqlx::query("INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?)")
            .bind(&room.0)
            .bind(&row.id.0)
            .bind(head.length)
            .bind(json)
            .bind(&state_hash)
            .bind(&head.hash)
            .bind(sealer.seal(&["ledger", &head.hash]))
            .execute(&mut *db)
            .await?;
    }
    Ok(head)
}

/// A room's open matters, each with its row if that can be read.
pub async fn open_rows<D: Data>(
    db: &mut Db,
    room: &RoomName,
) -> Result<Vec<(MatterId, Option<Row<D>>)>> {
    let query = "SELECT id, row FROM matters INDEXED BY open_matters WHERE room = ? AND open";
    let rows: Vec<(String, Vec<u8>)> = sqlx::query_as(query).bind(&room.0).fetch_all(db).await?;
    let read = rows.into_iter().map(|(id, row)| {
        let row = read_row(&room.0, &id, &row);
        (MatterId(id), row)
    });
    Ok(read.collect())
}

/// Every room's rows, or only those with this id, in the order that they were made.
pub async fn rows<D: Data>(db: &mut Db, id: Option<&str>) -> Result<Vec<(RoomName, Row<D>)>> {
    let query = match id {
        None => sqlx::query_as("SELECT room, id, row FROM matters ORDER BY rowid"),
        Some(id) => sqlx::query_as(
            "SELECT room, id, row FROM rooms CROSS JOIN matters
             WHERE room = name AND id IN (?1, upper(?1)) ORDER BY room",
        )
        .bind(id),
    };
    let rows: Vec<(String, String, Vec<u8>)> = query.fetch_all(db).await?;
    let read = |(room, id, row): (String, String, Vec<u8>)| {
        read_row(&room, &id, &row).map(|row| (RoomName(room), row))
    };
    Ok(rows.into_iter().filter_map(read).collect())
}

fn read_row<D: Data>(room: &str, id: &str, json: &[u8]) -> Option<Row<D>> {
    readable(format_args!("the row of {id} in `{room}`"), json)
}

/// Every matter that has a state or a ledger.
pub async fn ids(db: &mut Db) -> Result<Vec<(RoomName, MatterId)>> {
    let query = "SELECT room, id FROM matters UNION SELECT room, matter FROM ledger";
    let ids: Vec<(String, String)> = sqlx::query_as(query).fetch_all(db).await?;
    Ok(ids.into_iter().map(|(room, id)| (RoomName(room), MatterId(id))).collect())
}
