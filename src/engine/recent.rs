//! What a room has verified, which need not be read again until another program writes.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::kernel::ids::{MatterId, RoomName};
use crate::kernel::record::Entry;
use crate::kernel::turn::Shelved;
use crate::store::inventory::{self, Inventory, Verdict};
use crate::store::matters::Head;
use crate::store::{self, Db, Result, Sealer};

const MOST_KEPT: usize = 16;

/// A matter whose seal holds, and where its ledger ends.
#[derive(Clone)]
pub struct Verified<M> {
    pub matter: Arc<Shelved<M>>,
    pub head: Head,
}

impl<M: Clone> Verified<M> {
    pub fn into_chain(self) -> (Head, Vec<Entry>) {
        (self.head, Arc::unwrap_or_clone(self.matter).ledger)
    }
}

pub struct Recent<M> {
    latest_first: VecDeque<(MatterId, Verified<M>)>,
    /// `None` until it is first needed.
    inventory: Option<Verdict>,
    foreign_writes: i64,
}

impl<M: Clone> Recent<M> {
    pub async fn new(db: &mut Db) -> Result<Self> {
        let foreign_writes = store::foreign_writes(db).await?;
        Ok(Self { latest_first: VecDeque::new(), inventory: None, foreign_writes })
    }

    /// Returns the room's inventory if its seal holds. Forgets everything first if another program
    /// has written to the database, so that the very next command finds what it changed.
    pub async fn revalidate(
        &mut self,
        db: &mut Db,
        sealer: &Sealer,
        room: &RoomName,
    ) -> Result<Option<Inventory>> {
        let foreign_writes = store::foreign_writes(db).await?;
        if std::mem::replace(&mut self.foreign_writes, foreign_writes) != foreign_writes {
            (self.latest_first, self.inventory) = Default::default();
        }
        if self.inventory.is_none() {
            self.inventory = Some(inventory::verify(db, sealer, room).await?);
        }
        Ok(if let Some(Verdict::Intact(inventory)) = self.inventory {
            Some(inventory)
        } else {
            None
        })
    }

    pub fn set_inventory(&mut self, inventory: Inventory) {
        self.inventory = Some(Verdict::Intact(inventory));
    }

    pub fn get(&mut self, id: &MatterId) -> Option<Verified<M>> {
        let verified = self.remove(id)?;
        self.keep(id.clone(), verified.clone());
        Some(verified)
    }

    pub fn keep(&mut self, id: MatterId, verified: Verified<M>) {
        self.remove(&id);
        self.latest_first.truncate(MOST_KEPT - 1);
        self.latest_first.push_front((id, verified));
    }

    pub fn remove(&mut self, id: &MatterId) -> Option<Verified<M>> {
        let index = self.latest_first.iter().position(|(kept, _)| kept == id)?;
        self.latest_first.remove(index).map(|(_, verified)| verified)
    }
}
