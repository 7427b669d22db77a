//! Backups, any number of restores from them, and the buttons that outlive a restore.

use std::path::PathBuf;
use std::sync::atomic::Ordering;

use jiff::Timestamp;
use pactroom::engine::outbox::Outbox;
use pactroom::store::{self, Store};

use super::run::Run;
use super::wiring::PostedButton;
use super::{Move, Rows, World, one_in, pick};

pub struct RestoreState<W: World> {
    backups: Vec<Backup<W>>,
}

struct Backup<W: World> {
    file: PathBuf,
    /// What the model knew, and the matters, when it was made.
    world: W,
    rows: Rows<W>,
}

impl<W: World> Default for RestoreState<W> {
    fn default() -> Self {
        Self { backups: Vec::new() }
    }
}

impl<W: World> Run<W> {
    pub(super) async fn back_up_or_restore(&mut self) {
        let backup_count = self.restores.backups.len();
        if backup_count == 0 || one_in(&mut self.rng, 4) {
            self.say(format_args!("backup {backup_count} is made"));
            let file = self.dir.path().join(format!("backup-{backup_count}"));
            store::upkeep::snapshot(&mut *self.services.store.lock().await, &file).await.unwrap();
            let (world, rows) = (self.world.clone(), self.rows.clone());
            return self.restores.backups.push(Backup { file, world, rows });
        }
        let index = if one_in(&mut self.rng, 4) {
            self.rng.usize(..backup_count)
        } else {
            backup_count - 1
        };
        self.say(format_args!("backup {index} is restored"));
        self.stop().await;
        let era = self.wire.era.fetch_add(1, Ordering::Relaxed) + 1;
        let (backup, file) =
            (&self.restores.backups[index], self.dir.path().join(format!("db-{era}")));
        std::fs::copy(&backup.file, &file).unwrap();
        let store = Store::open(&file).await.unwrap();
        // The worst case: every restore skips to the same numbers.
        let now = Timestamp::from_millisecond(97 * era.cast_signed()).unwrap();
        store::upkeep::after_restore(&mut *store.lock().await, &self.services.sealer, now, now)
            .await
            .unwrap();
        self.services.outbox = Outbox::start(store.clone(), self.wire.clone()).await.unwrap();
        (self.services.store, self.world) = (store, backup.world.clone());
        self.world.note_restore(&backup.rows);
        self.unrepeatable_count = self.sent.len();
        self.reopen().await;
        let sent = self.world.any_move(&mut self.rng, &self.rows);
        self.send(sent).await;
    }

    /// Has person 1, who leads, press Start on any request that was ever posted.
    pub(super) async fn press_request_button(&mut self) {
        let mut buttons = Vec::from_iter(self.wire.buttons.lock().unwrap().clone());
        buttons.retain(|button| button.line.starts_with("take"));
        if !buttons.is_empty() {
            let button = pick(&mut self.rng, &buttons);
            self.press(1, button).await;
        }
    }

    pub(super) async fn press(&mut self, person: u64, button: PostedButton) {
        let sent = Move { about: button.about, ..Move::by(person, &button.line) };
        self.send(Move { card: Some(button), ..sent }).await;
    }
}
