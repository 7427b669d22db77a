//! Rooms with a history. Two tasks go through the binary; the rest are sealed copies of them.

use std::time::Duration;

use pactroom::kernel::digest::Digest;
use pactroom::kernel::ids::RoomName;
use pactroom::kernel::record::{Entry, Row};
use pactroom::rooms::delivery::command::task_numbered;
use pactroom::rooms::delivery::task::{Detail, Task};
use pactroom::store::inventory::{self, Inventory, Verdict};
use pactroom::store::matters::{self, Found, Head};
use pactroom::store::{self, Db, Sealer, Store, rooms};
use pactroom::tools::receipt_key::ReceiptKey;
use pactroom::tools::state_dir::StateDir;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::support::office::Office;
use crate::task;

/// What the status card of T1 starts with.
pub const T1_STATUS: &str = "T1 · A greeting";

/// An office with `stored` tasks. T2 and the last `open - 1` await confirmation; the rest have
/// been accepted, and must be two or more. Its bot is not running.
pub async fn office(stored: u32, open: u32) -> Office {
    let office = Office::new().await;
    let bot = office.serve().await;
    let summary = task::deliver(&office, 1).await.summary;
    office.discord.click(&summary, office.lead, "Accept");
    office.next("accepted **T1 ").await;
    task::plan(&office, 2).await;
    // The originals must not still be calling for the base's test run.
    at_rest(&office).await;
    bot.stop().await;
    let state = StateDir::at(office.path("state"));
    let store = Store::open(&state.database()).await.unwrap();
    let db = &mut *store.lock().await;

    let sealer = Sealer::derived_from(ReceiptKey::of(&state).unwrap().secret());
    let name = RoomName("workshop".into());
    let verdict = inventory::verify(db, &sealer, &name).await.unwrap();
    let Verdict::Intact(inventory) = verdict else { panic!("the room's inventory is broken") };
    let mut room = Room { name, sealer, inventory };
    let (accepted, waiting) = (room.original(db, 1).await, room.original(db, 2).await);
    let mut tx = store::begin(db).await.unwrap();
    for number in 3..=stored {
        let original = if number > stored + 1 - open { &waiting } else { &accepted };
        room.copy(&mut tx, original, number).await;
    }
    room.file(&mut tx, "counters/T", &json!({"last": stored, "restores": 0}).to_string()).await;
    room.inventory.save(&mut tx, &room.sealer, &room.name).await.unwrap();
    tx.commit().await.unwrap();
    sqlx::query("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut *db).await.unwrap();

    let last_accepted = room.original(db, stored + 1 - open).await;
    assert_eq!(last_accepted.entries, accepted.entries, "a copy lost part of its ledger");
    let open_rows = matters::open_rows::<Detail>(db, &room.name).await.unwrap();
    assert_eq!(open_rows.len(), open as usize);
    office
}

/// Waits until no job is left to do and no letter to send.
pub async fn at_rest(office: &Office) {
    let store = Store::read_only(&office.path("state/pactroom.db")).await.unwrap();
    let (db, left) = (&mut *store.lock().await, "SELECT 1 FROM jobs UNION SELECT 1 FROM outbox");
    let looking = async {
        while sqlx::query(left).fetch_optional(&mut *db).await.unwrap().is_some() {
            sleep(Duration::from_millis(10)).await;
        }
    };
    timeout(Duration::from_secs(60), looking).await.expect("the room's jobs never ended");
}

struct Room {
    name: RoomName,
    sealer: Sealer,
    inventory: Inventory,
}

struct Original {
    task: Task,
    /// Its state, row and ledger.
    json: String,
    agreements: Option<String>,
    entries: usize,
}

impl Room {
    async fn original(&self, db: &mut Db, number: u32) -> Original {
        let id = task_numbered(number);
        let found = matters::load::<Task>(db, &self.sealer, &self.name, &id).await.unwrap();
        let Found::Sound { state, ledger, .. } = found else { panic!("{id} fails its seal") };
        let (_, row) = matters::rows::<Detail>(db, Some(&id.0)).await.unwrap().remove(0);
        let key = format!("agreements/{id}");
        let papers = rooms::papers(db, &self.sealer, &self.name, (&key, &key)).await.unwrap();
        let agreements = papers.ok().and_then(|mut bodies| bodies.pop());
        assert_eq!(agreements.is_none(), row.open, "only accepted work leaves agreements");
        let json = serde_json::to_string(&(&state, row, &ledger)).unwrap();
        Original { task: state, json, agreements, entries: ledger.len() }
    }

    /// A task's id is part of its brief's digest, and that is part of its evidence's key.
    async fn copy(&mut self, db: &mut Db, original: &Original, number: u32) {
        let (old, id) = (&original.task, task_numbered(number));
        let rename = |text: &str| renamed(text, &old.id.0, &id.0);
        let offer = old.offer().unwrap();
        let digest = Digest::of_bytes(rename(offer.terms().json()));
        let swap =
            |text: &str, old: Digest, new: Digest| text.replace(&old.to_string(), &new.to_string());
        let mut json = swap(&rename(&original.json), offer.digest(), digest);
        if let Some(evidence) = old.evidence() {
            json = swap(
                &json,
                evidence.key,
                evidence.candidate.evidence(digest, old.test_settings).key,
            );
        }
        let (task, row, mut ledger): (Task, Row<Detail>, Vec<Entry>) =
            serde_json::from_str(&json).unwrap();
        assert_eq!(task.phase(), old.phase());
        matters::save(db, &self.sealer, &self.name, Head::default(), (&task, &row), &mut ledger)
            .await
            .unwrap();
        self.inventory.update_matter(&self.sealer, &id.0, 0, ledger.len() as i64);
        if let Some(agreements) = &original.agreements {
            self.file(db, &format!("agreements/{id}"), &rename(agreements)).await;
        }
    }

    async fn file(&mut self, db: &mut Db, key: &str, body: &str) {
        rooms::file(db, (&self.sealer, &mut self.inventory), &self.name, key, Some(body))
            .await
            .unwrap();
    }
}

/// Replaces an id wherever no digit follows it, as one does in `2030-05-04T10:00`.
fn renamed(text: &str, old: &str, new: &str) -> String {
    let mut pieces = text.split(old);
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |text, piece| {
        let is_longer = piece.starts_with(|next: char| next.is_ascii_digit());
        text + if is_longer { old } else { new } + piece
    })
}
