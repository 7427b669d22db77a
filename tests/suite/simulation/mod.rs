//! Seeded simulation of the real engine, rules and store under random people, stale buttons,
//! late and failing jobs, changes of configuration, repeats, outages, restarts, edited messages,
//! overflowing queues and repeated restores.
//!
//! A failure names its seed. `SIM_SEED=7 cargo test simulation -- --nocapture` replays it step by
//! step, and `SIM_STEPS=334000 cargo test --release simulation` runs that many for each kind.

mod backlog;
mod close;
mod court;
mod delivery;
mod restore;
mod run;
mod wiring;

use fastrand::Rng;
use pactroom::kernel::ids::Revision;
use pactroom::kernel::input::Upload;
use pactroom::kernel::kind::{Kind, Setback};
use pactroom::kernel::record::Row;

use self::wiring::PostedButton;

const STEPS_PER_SEED: u64 = 250;
const USUAL_STEPS: u64 = 1500;

type Rows<W> = Vec<Row<<<W as World>::Kind as Kind>::Detail>>;
type Returned<W> = Result<<<W as World>::Kind as Kind>::Outcome, Setback>;

#[derive(Clone, Debug)]
pub struct Move {
    person: u64,
    line: String,
    /// The revision on the card, if this is a button.
    about: Option<Revision>,
    uploads: Vec<Upload>,
    /// The card, if this is a button.
    card: Option<PostedButton>,
}

impl Move {
    fn by(person: u64, line: impl Into<String>) -> Self {
        Self { person, line: line.into(), about: None, uploads: Vec::new(), card: None }
    }

    fn word(&self, index: usize) -> &str {
        self.line.split_whitespace().nth(index).unwrap_or_default()
    }
}

/// A kind of room's people and jobs, with a model of what they have really agreed to. The model
/// learns from what people sent and jobs returned, never from what the engine says was signed.
pub trait World: Clone {
    type Kind: Kind;
    /// What the model learns if a job's outcome is applied.
    type Lesson;
    /// The verbs with which a person takes consent back.
    const WITHDRAWING: &[&str];

    fn new(rng: &mut Rng) -> Self;
    fn rules(&self) -> Self::Kind;
    fn reconfigure(&mut self, rng: &mut Rng, rows: &Rows<Self>);
    fn people(&self) -> Vec<u64>;
    fn any_move(&self, rng: &mut Rng, rows: &Rows<Self>) -> Move;
    /// What brings an open matter nearer to its end, if it waits for a person.
    fn helpful_move(&self, row: &Row<<Self::Kind as Kind>::Detail>) -> Option<Move>;

    /// A command that takes consent to this matter back.
    fn make_withdrawal(&self, rng: &mut Rng, row: &Row<<Self::Kind as Kind>::Detail>) -> Move;
    /// The state has just been restored to that of `self`, in which the matters were `rows`.
    fn note_restore(&mut self, rows: &Rows<Self>);
    /// Checks a command's effect, and learns from it.
    fn heard(&mut self, sent: &Move, before: &Rows<Self>, after: &Rows<Self>);
    /// Checks that this job may run, and makes up its outcome: a good one if `goes_well`.
    fn dispatched(
        &mut self,
        rng: &mut Rng,
        job: (<Self::Kind as Kind>::Assignment, bool),
        rows: &Rows<Self>,
        goes_well: bool,
    ) -> (Returned<Self>, Self::Lesson);
    fn applied(&mut self, lesson: Self::Lesson);
    /// Checks what must hold after every step.
    fn check(&self, rows: &Rows<Self>);
    /// How often the thing that the gate guards has happened, to show that runs get that far.
    fn achievements(&self) -> usize;
}

async fn simulate<W: World>() {
    let number = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let seeds = match number("SIM_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..number("SIM_STEPS").unwrap_or(USUAL_STEPS).div_ceil(STEPS_PER_SEED),
    };
    let mut achievements = 0;
    for seed in seeds.clone() {
        achievements +=
            run::Run::<W>::play(seed, STEPS_PER_SEED, number("SIM_SEED").is_some()).await;
    }
    println!("seeds {seeds:?}: the gate opened all the way {achievements} times");
    assert!(achievements > 0 || number("SIM_SEED").is_some());
}

fn pick<T: Clone>(rng: &mut Rng, among: &[T]) -> T {
    among[rng.usize(..among.len())].clone()
}

fn one_in(rng: &mut Rng, chances: u32) -> bool {
    rng.u32(..chances) == 0
}

#[tokio::test]
async fn delivery() {
    simulate::<delivery::Studio>().await;
}

#[tokio::test]
async fn court() {
    simulate::<court::Tribunal>().await;
}

#[tokio::test]
async fn close() {
    simulate::<close::Finance>().await;
}
