//! Reads, exports and keeps what is stored. All but `restore` work while `serve` runs.

pub mod backup;
pub mod exports;

use serde_json::{Map, Value};
use sqlx::Connection;

use super::AppError;
use crate::kernel::ids::RoomName;
use crate::kernel::record::{Entry, Row};
use crate::kernel::text::listed;
use crate::store::inventory::{self, Verdict};
use crate::store::matters::Found;
use crate::store::{self, Sealer, Store};
use crate::tools::receipt_key::ReceiptKey;
use crate::tools::state_dir::StateDir;

pub type AnyRow = Row<Map<String, Value>>;

/// A state directory, opened only to read.
pub struct Records {
    pub state: StateDir,
    pub store: Store,
    pub key: ReceiptKey,
    sealer: Sealer,
}

/// A matter whose seal holds.
pub struct Matter {
    pub room: RoomName,
    pub row: AnyRow,
    pub state: Value,
    pub ledger: Vec<Entry>,
}

/// What checking every seal found.
#[derive(Default)]
pub struct Audit {
    pub matters: usize,
    pub entries: usize,
    pub faults: Vec<String>,
}

impl Records {
    pub async fn open(state: &StateDir) -> Result<Self, AppError> {
        if !state.database().try_exists()? {
            let dir = state.path().display();
            return Err(AppError::Failed(format!(
                "nothing is stored in {dir} yet; `pactroom serve` starts that"
            )));
        }
        let (key, store) = (ReceiptKey::of(state)?, Store::read_only(&state.database()).await?);
        Ok(Self { state: state.clone(), store, sealer: Sealer::derived_from(key.secret()), key })
    }

    /// The one matter with this id, in `room` if several rooms have one.
    pub async fn matter(&self, id: &str, room: Option<&str>) -> Result<Matter, AppError> {
        let db = &mut *self.store.lock().await;
        let mut rows: Vec<(RoomName, AnyRow)> = store::matters::rows(db, Some(id)).await?;
        rows.retain(|(name, _)| room.is_none_or(|room| name.0 == room));
        if rows.len() > 1 {
            let rooms = listed(rows.iter().map(|(room, _)| room));
            return Err(AppError::Failed(format!("{rooms} each have a {id}; choose with --room")));
        }
        let (room, row) = rows.pop().ok_or_else(|| no_such(id))?;
        match store::matters::load(db, &self.sealer, &room, &row.id).await? {
            Found::Sound { state, ledger, .. } => Ok(Matter { room, row, state, ledger }),
            Found::Broken(why) => {
                Err(AppError::Failed(format!("{id} is stopped: {why}; restore a backup")))
            }
            Found::Nothing => Err(no_such(id)),
        }
    }

    pub async fn audit(&self) -> Result<Audit, AppError> {
        let db = &mut *self.store.lock().await;
        let mut audit = Audit { faults: store::upkeep::damage(db).await?, ..Audit::default() };
        for (room, id) in store::matters::ids(db).await? {
            audit.matters += 1;
            match store::matters::load::<serde::de::IgnoredAny>(db, &self.sealer, &room, &id)
                .await?
            {
                Found::Sound { ledger, .. } => audit.entries += ledger.len(),
                Found::Broken(why) => audit.faults.push(format!("{room} {id}: {why}")),
                Found::Nothing => audit.faults.push(format!("{room} {id}: its state is gone")),
            }
        }
        let db = &mut *db.begin().await.map_err(store::StoreError::from)?;
        for room in store::rooms::list_names(db).await? {
            if let Verdict::Broken = inventory::verify(db, &self.sealer, &room).await? {
                audit.faults.push(format!("{room}: {}", inventory::BROKEN));
            }
            let all = ("", &*char::MAX.to_string());
            if let Err(forged) = store::rooms::papers(db, &self.sealer, &room, all).await? {
                audit.faults.push(format!("{room}: the record {} fails its seal", forged.0));
            }
        }
        Ok(audit)
    }
}

pub fn no_such(id: &str) -> AppError {
    AppError::Failed(format!("there is no {id}; `pactroom status` lists all"))
}
