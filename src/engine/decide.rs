//! Runs a pure rule, loading whatever it asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::Room;
use super::recent::Verified;
use crate::kernel::card::Card;
use crate::kernel::ids::MatterId;
use crate::kernel::kind::Kind;
use crate::kernel::turn::{Changes, Halt, Need, Ruling, Shelf, Shelved, Turn};
use crate::store::inventory::{self, Inventory};
use crate::store::matters::Found;
use crate::store::rooms::Forged;
use crate::store::{self, Db, Result};

pub struct Decision<K: Kind> {
    pub now: Timestamp,
    pub changes: Changes<K>,
    /// Each matter that the rule read, as it was.
    pub loaded: BTreeMap<MatterId, Verified<K::Matter>>,
    /// The verified inventory, if the rule read or changed a sealed record.
    pub inventory: Option<Inventory>,
}

impl<K: Kind> Room<K> {
    /// What the rule decided, or its refusal.
    pub(super) async fn decide<T>(
        &self,
        rule: impl Fn(&K, &mut Turn<K>) -> Ruling<T>,
    ) -> Result<std::result::Result<(Decision<K>, T), Card>> {
        let mut decision = self.no_change();
        let mut shelf = Shelf::default();
        loop {
            let mut turn = Turn::new(decision.now, self.restores.count, &self.open, &shelf);
            let ruling = rule(&self.kind, &mut turn);
            let changes = turn.into_changes();
            let uses_records = match ruling {
                Ok(_) => changes.changes_records(),
                Err(Halt::Needs(_)) => true,
                Err(Halt::Refused(_)) => false,
            };
            if uses_records && decision.inventory.is_none() {
                decision.inventory = self.verify_inventory().await?;
                if decision.inventory.is_none() {
                    return Ok(Err(
                        self.tampered(format!("This room is stopped: {}.", inventory::BROKEN))
                    ));
                }
            }
            let need = match ruling {
                Ok(value) => return Ok(Ok((Decision { changes, ..decision }, value))),
                Err(Halt::Refused(refusal)) => return Ok(Err(*refusal)),
                Err(Halt::Needs(need)) => need,
            };
            if let Some(Forged(key)) = self.fetch(need, &mut shelf, &mut decision).await? {
                return Ok(Err(self.tampered(format!("The room's record {key} fails its seal."))));
            }
        }
    }

    pub(super) fn no_change(&self) -> Decision<K> {
        let now = (self.services.clock)();
        Decision { now, changes: Changes::default(), loaded: BTreeMap::new(), inventory: None }
    }

    async fn verify_inventory(&self) -> Result<Option<Inventory>> {
        let db = &mut *self.services.store.lock().await;
        self.recent.lock().await.revalidate(db, &self.services.sealer, &self.name).await
    }

    fn tampered(&self, fault: String) -> Card {
        tracing::error!(room = %self.name, "{fault}");
        Card::saying(fault)
            .line("Something changed PactRoom's database. Ask the operator to restore a backup.")
    }

    /// A matter, if there is one, or the refusal for one whose seal fails.
    async fn verified(
        &self,
        db: &mut Db,
        id: &MatterId,
    ) -> Result<std::result::Result<Option<Verified<K::Matter>>, Card>> {
        let mut recent = self.recent.lock().await;
        if let Some(verified) = recent.get(id) {
            return Ok(Ok(Some(verified)));
        }
        Ok(match store::matters::load(db, &self.services.sealer, &self.name, id).await? {
            Found::Nothing => Ok(None),
            Found::Broken(why) => Err(self.tampered(format!("{id} is stopped: {why}."))),
            Found::Sound { state, ledger, head } => {
                let verified = Verified { matter: Arc::new(Shelved { state, ledger }), head };
                recent.keep(id.clone(), verified.clone());
                Ok(Some(verified))
            }
        })
    }

    /// Puts what is needed on the shelf, or names the paper whose seal fails.
    async fn fetch(
        &self,
        need: Need,
        shelf: &mut Shelf<K>,
        decision: &mut Decision<K>,
    ) -> Result<Option<Forged>> {
        let (room, sealer) = (&self.name, &self.services.sealer);
        let db = &mut *self.services.store.lock().await;
        match need {
            Need::Matters(ids) => {
                for id in ids {
                    let found = self.verified(db, &id).await?;
                    if let Ok(Some(verified)) = &found {
                        decision.loaded.insert(id.clone(), verified.clone());
                    }
                    shelf.matters.insert(id, found.map(|found| found.map(|found| found.matter)));
                }
            }
            Need::Paper(key) => match store::rooms::papers(db, sealer, room, (&key, &key)).await? {
                Ok(mut bodies) => drop(shelf.papers.insert(key, bodies.pop())),
                Err(forged) => return Ok(Some(forged)),
            },
            Need::PapersUnder(folder) => {
                let (first, last) = (format!("{folder}/"), format!("{folder}/{}", char::MAX));
                match store::rooms::papers(db, sealer, room, (&first, &last)).await? {
                    Ok(bodies) => drop(shelf.folders.insert(folder, bodies)),
                    Err(forged) => return Ok(Some(forged)),
                }
            }
            Need::Remarks => shelf.remarks = Some(store::inbox::remarks(db, room).await?),
            Need::Undelivered => {
                shelf.undelivered =
                    Some(store::outbox::parked(db, Some(room), decision.now).await?);
            }
        }
        Ok(None)
    }
}
