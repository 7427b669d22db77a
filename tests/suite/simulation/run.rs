//! One seed's run, and the checks that hold for every kind of room.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use pactroom::engine::input::{Command, Event, Input, Route};
use pactroom::engine::outbox::Outbox;
use pactroom::engine::{AnyRoom, Engine, Limits, Room, Services};
use pactroom::kernel::card::Card;
use pactroom::kernel::ids::{MessageId, Person, RoomName, UserId};
use pactroom::kernel::input::Request;
use pactroom::kernel::kind::{Kind, Setback};
use pactroom::kernel::offer::Act;
use pactroom::store::matters::Found;
use pactroom::store::{self, Sealer, Store};
use serde::de::IgnoredAny;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::restore::RestoreState;
use super::wiring::{Puppet, Started, Wire};
use super::{Move, Returned, Rows, World, one_in, pick};

const PARALLEL: usize = 3;
/// How many rounds of good will must be enough to bring every matter to an end.
const ROUNDS_TO_FINISH: usize = 300;

type Channel<T> = (mpsc::UnboundedSender<T>, mpsc::UnboundedReceiver<T>);

struct Job<W: World> {
    stop: CancellationToken,
    tell: oneshot::Sender<Returned<W>>,
    outcome: Returned<W>,
    lesson: W::Lesson,
}

pub struct Run<W: World> {
    seed: u64,
    narrates: bool,
    pub(super) rng: Rng,
    pub(super) world: W,
    pub(super) engine: Engine,
    pub(super) services: Services,
    pub(super) wire: Arc<Wire>,
    pub(super) now: Arc<Mutex<Timestamp>>,
    started: Channel<Started<W::Kind>>,
    jobs: Vec<Job<W>>,
    pub(super) sent: Vec<Move>,
    pub(super) unrepeatable_count: usize,
    pub(super) rows: Rows<W>,
    pub(super) dir: tempfile::TempDir,
    pub(super) restores: RestoreState<W>,
}

pub(super) fn room() -> RoomName {
    "simulated".into()
}

impl<W: World> Run<W> {
    pub async fn play(seed: u64, steps: u64, narrates: bool) -> usize {
        let mut run = Self::new(seed, narrates).await;
        run.reopen().await;
        for _ in 0..steps {
            run.step().await;
            run.check().await;
        }
        run.finish_everything().await;
        run.world.achievements()
    }

    async fn new(seed: u64, narrates: bool) -> Self {
        let dir = tempfile::tempdir_in("/dev/shm").unwrap();
        let (mut rng, wire) = (Rng::with_seed(seed), Arc::<Wire>::default());
        let now = Arc::new(Mutex::new("2030-05-04T09:00:00Z".parse().unwrap()));
        let (store, clock) = (Store::open(&dir.path().join("db")).await.unwrap(), now.clone());
        let services = Services {
            outbox: Outbox::start(store.clone(), wire.clone()).await.unwrap(),
            store,
            sealer: Sealer::derived_from(b"made up"),
            clock: Arc::new(move || *clock.lock().unwrap()),
            secrets: Default::default(),
            limits: Limits::default(),
            jobs_dir: dir.path().join("jobs"),
        };
        let (world, engine) =
            (W::new(&mut rng), Engine::new(services.clone(), Vec::new(), PARALLEL));
        let (started, jobs, sent, rows) = (mpsc::unbounded_channel(), vec![], vec![], vec![]);
        Self {
            seed,
            narrates,
            rng,
            world,
            engine,
            services,
            wire,
            now,
            started,
            jobs,
            sent,
            rows,
            dir,
            restores: RestoreState::default(),
            unrepeatable_count: 0,
        }
    }

    async fn step(&mut self) {
        // Wild seeds seldom get far, and calm ones seldom meet trouble, so there are both.
        let is_wild = one_in(&mut self.rng, [8, 3, 1][self.seed as usize % 3]);
        let rng = &mut self.rng;
        let roll = rng.u32(..110);
        match if (70..88).contains(&roll) && !is_wild { roll - 50 } else { roll } {
            0..20 => {
                for _ in 0..PARALLEL {
                    self.claim(!is_wild).await;
                }
            }
            20..42 if !self.jobs.is_empty() => {
                let index = rng.usize(..self.jobs.len());
                self.end(index).await;
                self.claim(!is_wild).await;
            }
            20..70 => {
                let helpful = self.rows.iter().filter_map(|row| self.world.helpful_move(row));
                let chosen = match rng.choice(helpful.collect::<Vec<_>>()) {
                    Some(helpful) if one_in(rng, 3) => {
                        near_miss(rng, helpful, &self.world.people())
                    }
                    Some(helpful) => helpful,
                    None if !self.jobs.is_empty() && !is_wild => return self.end(0).await,
                    None => self.world.any_move(rng, &self.rows),
                };
                self.send(chosen).await;
            }
            70..80 => {
                let chosen = self.world.any_move(rng, &self.rows);
                self.send(chosen).await;
            }
            80..88 => {
                let buttons = Vec::from_iter(self.wire.buttons.lock().unwrap().clone());
                let (button, person) = (pick(rng, &buttons), pick(rng, &self.world.people()));
                self.press(person, button).await;
            }
            88..91 => self.repeat().await,
            91..93 => self.wire.outage.store(rng.u64(1..5), Ordering::Relaxed),
            93..95 => {
                let minutes = pick(rng, &[-90, 1, 40, 1500]);
                self.pass(minutes).await;
            }
            95..97 => self.restart().await,
            100..106 => self.play_backlog().await,
            106..108 => self.press_request_button().await,
            108.. => self.back_up_or_restore().await,
            _ => {
                self.world.reconfigure(rng, &self.rows);
                self.say(format_args!("the configuration changes"));
                if self.rng.bool() { self.reload().await } else { self.reopen().await }
            }
        }
    }

    pub(super) async fn send(&mut self, sent: Move) {
        self.say(format_args!("{sent:?}"));
        self.sent.push(sent.clone());
        let before = self.rows.clone();
        let entry_count = self.count_ledger_entries().await;
        let is_answered = self.deliver(self.sent.len()).await;
        // A page or an export is the answer of a job that belongs to no matter.
        let errands = "SELECT count(*) FROM jobs WHERE matter IS NULL";
        assert!(is_answered || self.count(errands).await > 0, "a command got no answer");
        // A button that outlived a restore may be refused, and its sender is then told so.
        let is_from_earlier_era =
            sent.card.as_ref().is_some_and(|card| card.era < self.wire.era.load(Ordering::Relaxed));
        if !is_from_earlier_era || self.count_ledger_entries().await > entry_count {
            self.world.heard(&sent, &before, &self.rows);
        }
    }

    /// Applies the command with this id, which is its place among those sent, and says whether
    /// it was answered. Even ids are typed, and odd ones are slash commands or buttons.
    async fn deliver(&mut self, id: usize) -> bool {
        let is_typed = id.is_multiple_of(2);
        let (command, answered) = self.build_command(id, is_typed);
        let posts = self.wire.posts.load(Ordering::Relaxed);
        self.apply(Event::Command(command.into())).await;
        if is_typed {
            self.wire.posts.load(Ordering::Relaxed) > posts
        } else {
            answered.await.is_ok()
        }
    }

    pub(super) fn build_command(
        &self,
        id: usize,
        is_typed: bool,
    ) -> (Command, oneshot::Receiver<Vec<Card>>) {
        let Move { person, line, about, uploads, card } = self.sent[id - 1].clone();
        let channel = self.world.rules().channels()[0];
        let by = Person { id: UserId(person), name: format!("Person {person}") };
        let act = Act { by, at: *self.now.lock().unwrap(), source: MessageId(id as u64) };
        let request = Request { act, channel, uploads, about };
        let (answer, answered) = oneshot::channel();
        let route = if is_typed { Route::Typed(channel) } else { Route::Interaction(Some(answer)) };
        let mut command = Command::new(request, Ok(line), route);
        command.timeline = card.and_then(|card| card.timeline);
        (command, answered)
    }

    async fn repeat(&mut self) {
        // A restore forgets the commands before it, and a backlog may have refused some unread.
        if self.sent.len() > self.unrepeatable_count {
            let (id, before) = (
                self.rng.usize(self.unrepeatable_count + 1..=self.sent.len()),
                self.count_ledger_entries().await,
            );
            self.say(format_args!("command {id} arrives again"));
            let is_answered = self.deliver(id).await;
            // Only an interaction that reads is not remembered, and Discord takes one answer to it.
            assert!(!(is_answered && id.is_multiple_of(2)), "a repeat was answered");
            assert_eq!(self.count_ledger_entries().await, before, "a repeat was applied");
        }
    }

    async fn claim(&mut self, goes_well: bool) {
        let attempts = "SELECT count(*) FROM attempts WHERE result IS NOT 'over_budget'";
        let before = self.count(attempts).await;
        self.engine.step(true).await.unwrap();
        if self.count(attempts).await > before {
            let Started { assignment, is_signed, stop, outcome: tell } =
                self.started.1.recv().await.unwrap();
            let job = (assignment, is_signed);
            let (mut outcome, lesson) =
                self.world.dispatched(&mut self.rng, job, &self.rows, goes_well);
            if !goes_well && one_in(&mut self.rng, 8) {
                let paused = Setback::Paused { cause: "An outage.".into(), until: None };
                outcome = Err(pick(
                    &mut self.rng,
                    &[paused, Setback::Failed("Two invalid answers.".into())],
                ));
            }
            self.say(format_args!("job {before} starts"));
            self.jobs.push(Job { stop, tell, outcome, lesson });
        }
        self.quieten().await;
    }

    async fn end(&mut self, index: usize) {
        let Job { tell, outcome, lesson, .. } = self.jobs.remove(index);
        self.say(format_args!("a job ends: {:?}", outcome.as_ref().map(drop)));
        if outcome.is_ok() {
            self.world.applied(lesson);
        }
        tell.send(outcome).ok();
        assert!(self.engine.conclude_one().await.unwrap());
        self.quieten().await;
    }

    /// Lets stopped jobs answer late, which must change nothing, and lets the mail go out.
    async fn quieten(&mut self) {
        loop {
            while let Some(index) = self.jobs.iter().position(|job| job.stop.is_cancelled()) {
                let (late, before) = (self.jobs.remove(index), self.count_ledger_entries().await);
                late.tell.send(late.outcome).ok();
                assert!(self.engine.conclude_one().await.unwrap());
                assert_eq!(self.count_ledger_entries().await, before, "a late outcome counted");
            }
            if !self.engine.step(false).await.unwrap() {
                break;
            }
        }
        self.services.outbox.flushed().await;
        let rows =
            store::matters::rows(&mut *self.services.store.lock().await, None).await.unwrap();
        self.rows = rows.into_iter().map(|(_, row)| row).collect();
    }

    async fn pass(&mut self, minutes: i64) {
        self.say(format_args!("the clock moves by {minutes} minutes"));
        *self.now.lock().unwrap() += SignedDuration::from_mins(minutes);
        self.quieten().await;
    }

    async fn restart(&mut self) {
        self.say(format_args!("restart"));
        let before = self.rows.clone();
        self.reopen().await;
        assert!(self.rows == before, "a restart changed something");
    }

    pub(super) async fn stop(&mut self) {
        self.jobs.clear();
        self.engine.shut_down().await;
    }

    pub(super) async fn reopen(&mut self) {
        self.stop().await;
        self.engine = Engine::new(self.services.clone(), self.open_room().await, PARALLEL);
        self.apply(Event::CaughtUp).await;
    }

    async fn reload(&mut self) {
        let rooms = self.open_room().await;
        self.engine.replace_rooms(rooms, PARALLEL).await;
        self.apply(Event::CaughtUp).await;
    }

    async fn open_room(&self) -> Vec<Box<dyn AnyRoom>> {
        let worker = Arc::new(Puppet(self.started.0.clone()));
        vec![Box::new(
            Room::open(room(), self.world.rules(), worker, &self.services).await.unwrap(),
        )]
    }

    pub(super) async fn apply(&mut self, event: Event) {
        self.engine.apply(&mut Input { room: room(), event }).await.unwrap();
        self.quieten().await;
    }

    pub(super) async fn check(&mut self) {
        self.world.check(&self.rows);
        let db = &mut *self.services.store.lock().await;
        let inventory = store::inventory::verify(db, &self.services.sealer, &room()).await.unwrap();
        assert!(
            matches!(inventory, store::inventory::Verdict::Intact(_)),
            "the inventory's seal fails"
        );
        let jobs = store::jobs::pending::<<W::Kind as Kind>::Job>(db, &room()).await.unwrap();
        for row in &self.rows {
            let has_job =
                jobs.iter().any(|(_, job)| job.matter.as_ref().is_none_or(|id| *id == row.id));
            let is_due = !row.waiting_on_people.is_empty() || has_job;
            assert!(is_due || !row.open, "{} is {} and waits for nothing", row.id, row.phase);
            let found =
                store::matters::load::<IgnoredAny>(db, &self.services.sealer, &room(), &row.id)
                    .await;
            assert!(matches!(found.unwrap(), Found::Sound { .. }), "{}'s seal fails", row.id);
        }
    }

    /// No phase is a dead end: with good will from everyone, every matter comes to an end.
    async fn finish_everything(&mut self) {
        for _ in 0..ROUNDS_TO_FINISH {
            let helpful = self.rows.iter().find_map(|row| self.world.helpful_move(row));
            match helpful {
                Some(helpful) => self.send(helpful).await,
                None if self.rows.iter().all(|row| !row.open) => return,
                None => {}
            }
            self.claim(true).await;
            if self.jobs.is_empty() {
                self.pass(61).await
            } else {
                self.end(0).await
            }
            self.check().await;
        }
        let open = self.rows.iter().filter(|row| row.open).map(|row| (&row.id.0, &row.phase));
        panic!("no way forward for {:?}", open.collect::<Vec<_>>());
    }

    pub(super) async fn count_ledger_entries(&self) -> i64 {
        self.count("SELECT count(*) FROM ledger").await
    }

    pub(super) async fn count(&self, query: &'static str) -> i64 {
        sqlx::query_scalar(query).fetch_one(&mut *self.services.store.lock().await).await.unwrap()
    }

    pub(super) fn say(&self, what: std::fmt::Arguments) {
        if self.narrates {
            let phases: Vec<_> = self
                .rows
                .iter()
                .map(|row| format!("{} {} {}", row.id, row.revision, row.phase))
                .collect();
            println!("[{}] {what}", phases.join(", "));
        }
    }
}

/// The right command, but from anyone, or with one of its hashes wrong.
fn near_miss(rng: &mut Rng, right: Move, people: &[u64]) -> Move {
    let is_hash =
        |word: &&str| word.len() == 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let hashes: Vec<_> = right.line.split(' ').filter(is_hash).collect();
    match rng.choice(hashes).filter(|_| !one_in(rng, 3)) {
        Some(hash) => Move { line: right.line.replace(hash, "0123456789ab"), ..right },
        None => Move { person: pick(rng, people), ..right },
    }
}

impl<W: World> Drop for Run<W> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("To replay: SIM_SEED={} cargo test simulation -- --nocapture", self.seed);
        }
    }
}
