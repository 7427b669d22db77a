//! A court room's people and jobs, and what its owners have really adopted and signed.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use pactroom::kernel::card::File;
use pactroom::kernel::ids::{ChannelId, Seat};
use pactroom::kernel::kind::Setback;
use pactroom::kernel::record::Row;
use pactroom::rooms::court::Court;
use pactroom::rooms::court::board::{Board, Panel};
use pactroom::rooms::court::hearing::{Detail, Hearing};
use pactroom::rooms::court::job::{Assignment, Outcome, Step};
use pactroom::rooms::court::results::{Drafted, Review};
use serde_json::json;

use super::{Move, Returned, Rows, World, one_in, pick};

/// No two of these clash, so a board can always meet them.
const TERMS: [&str; 4] =
    ["panels 1", "prefer warm", "forbid text \"free\"", "keep it short, please"];

#[derive(Clone)]
pub struct Tribunal {
    seats: BTreeMap<&'static str, Vec<u64>>,
    /// Each hash that a person has named in `adopt`, `allow` or `sign`, and still stands by.
    named: BTreeSet<(u64, String)>,
    signings: usize,
}

impl Tribunal {
    fn seat_of(&self, person: u64) -> Option<&'static str> {
        self.seats.iter().find(|(_, holders)| holders.contains(&person)).map(|(seat, _)| *seat)
    }

    fn has_named(&self, seat: &str, hash: &str) -> bool {
        self.seats[seat].iter().any(|holder| self.named.contains(&(*holder, hash.into())))
    }

    fn require_adoptions(&self, row: &Row<Detail>) {
        for seat in self.seats.keys() {
            let terms = row.detail.terms.get(&Seat::from(*seat)).map(|terms| terms.hash.short());
            let has_adopted = terms.is_some_and(|hash| self.has_named(seat, &hash));
            assert!(has_adopted, "{} goes on under terms that {seat} did not adopt", row.id);
        }
    }
}

impl World for Tribunal {
    type Kind = Court;
    type Lesson = ();
    const WITHDRAWING: &[&str] = &["revoke", "terms", "negotiate"];

    fn new(_: &mut Rng) -> Self {
        let seats = [("lead", vec![1]), ("creator", vec![2, 3])].into();
        Self { seats, named: BTreeSet::new(), signings: 0 }
    }

    fn rules(&self) -> Court {
        let seats = serde_json::from_value(json!(self.seats)).unwrap();
        Court { name: "simulated".into(), team: ChannelId(1), engine: None, seats }
    }

    fn reconfigure(&mut self, rng: &mut Rng, _: &Rows<Self>) {
        if rng.bool() {
            self.seats.insert("creator", pick(rng, &[vec![2], vec![3], vec![2, 3]]));
        } else if self.seats.remove("sponsor").is_none() {
            self.seats.insert("sponsor", vec![4]);
        }
    }

    fn people(&self) -> Vec<u64> {
        vec![1, 1, 2, 3, 4, 9]
    }

    fn any_move(&self, rng: &mut Rng, rows: &Rows<Self>) -> Move {
        let person = pick(rng, &self.people());
        if rows.is_empty() || (rows.len() < 3 && one_in(rng, 4)) {
            return Move::by(if rows.is_empty() { 1 } else { person }, "open A promo");
        }
        let Row { id, revision, detail, .. } = pick(rng, rows);
        let lines = [
            format!("terms {id} {}", pick(rng, &TERMS)),
            format!("decline {id} {}", detail.amendment.unwrap_or("A1".into())),
            format!("freeze {id} {revision}"),
            format!("revoke {id}"),
            format!("negotiate {id}"),
            format!("retry {id}"),
            format!("export {id}"),
            format!("export {id}"),
            format!("{} {id}", if one_in(rng, 4) { "cancel" } else { "board" }),
        ];
        Move::by(person, pick(rng, &lines))
    }

    fn helpful_move(&self, row: &Row<Detail>) -> Option<Move> {
        let (id, person) = (&row.id, row.waiting_on_people.first()?.0);
        let hash = row.hash.map(|hash| hash.short()).unwrap_or_default();
        let own = row.detail.terms.get(&Seat::from(self.seat_of(person)?));
        let line = match (row.phase.as_str(), own) {
            ("awaiting_terms", Some(own)) => {
                format!("adopt {id} {} {}", own.revision, own.hash.short())
            }
            ("awaiting_terms", None) => format!("terms {id} {}", TERMS[person as usize % 4]),
            ("awaiting_owner", _) => {
                format!("allow {id} {} {hash}", row.detail.amendment.as_ref()?)
            }
            ("awaiting_signatures", _) => format!("sign {id} {} {hash}", row.revision),
            ("stopped", _) => format!("negotiate {id}"),
            _ => format!("retry {id}"),
        };
        Some(Move::by(person, line))
    }

    fn make_withdrawal(&self, rng: &mut Rng, row: &Row<Detail>) -> Move {
        let signer = row.signed.first().and_then(|seat| self.seats.get(&*seat.0));
        Move::by(pick(rng, signer.unwrap_or(&self.people())), format!("revoke {}", row.id))
    }

    fn note_restore(&mut self, rows: &Rows<Self>) {
        for row in rows.iter().filter(|row| row.open) {
            let hashes = row.detail.terms.values().map(|terms| terms.hash).chain(row.hash);
            let hashes: Vec<_> = hashes.map(|hash| hash.short()).collect();
            self.named.retain(|(_, named)| !hashes.contains(named));
        }
    }

    fn heard(&mut self, sent: &Move, before: &Rows<Self>, after: &Rows<Self>) {
        let find = |rows: &Rows<Self>| rows.iter().find(|row| row.id.0 == sent.word(1)).cloned();
        let (Some(row), Some(now)) = (find(before), find(after)) else { return };
        let (seat, hash) = (self.seat_of(sent.person), row.hash.map(|hash| hash.short()));
        for (owner, terms) in row.detail.terms.iter().filter(|(owner, _)| Some(&*owner.0) != seat) {
            let now = now.detail.terms.get(owner).map(|terms| terms.hash);
            let is_kept = now == Some(terms.hash) || !self.seats.contains_key(&*owner.0);
            assert!(is_kept, "{} changed the terms of {owner}", sent.person);
        }
        match (sent.word(0), seat) {
            ("adopt" | "allow" | "sign", Some(_)) => {
                self.named.insert((sent.person, sent.word(3).into()));
            }
            ("revoke", Some(seat)) if row.signed.contains(&seat.into()) => {
                let holders = &self.seats[seat];
                self.named.retain(|(person, named)| {
                    !holders.contains(person) || Some(named) != hash.as_ref()
                });
            }
            _ => {}
        }
        if now.phase == "signed" && row.phase != "signed" {
            let hash = now.hash.unwrap().short();
            assert!(
                sent.word(0) == "sign" && self.seats.keys().all(|seat| self.has_named(seat, &hash))
            );
            self.require_adoptions(&now);
            self.signings += 1;
        }
    }

    fn dispatched(
        &mut self,
        rng: &mut Rng,
        (Assignment { step, hearing, .. }, is_signed): (Assignment, bool),
        rows: &Rows<Self>,
        goes_well: bool,
    ) -> (Returned<Self>, ()) {
        let row = rows.iter().find(|row| row.id == hearing.id).unwrap();
        assert_eq!(is_signed, !matches!(step, Step::Draft { .. } | Step::Page { .. }));
        match step {
            Step::Page { .. } => {}
            Step::Export { bundle, .. } => {
                assert_eq!((row.phase.as_str(), row.hash), ("signed", Some(bundle)))
            }
            Step::Draft { .. } => assert_ne!(row.phase, "awaiting_owner"),
            _ => {
                self.require_adoptions(row);
                assert_eq!(row.detail.amendment, None, "an agent ran while an owner was asked");
                assert!(row.detail.proposals <= 2);
            }
        }
        let is_bad = !goes_well && one_in(rng, 2);
        (
            outcome(rng, step, &hearing, is_bad)
                .map_err(|faults| Setback::Failed(faults.join(" "))),
            (),
        )
    }

    fn applied(&mut self, (): ()) {}

    fn check(&self, rows: &Rows<Self>) {
        let under_way = ["negotiating", "awaiting_owner", "awaiting_signatures"];
        rows.iter()
            .filter(|row| under_way.contains(&&*row.phase))
            .for_each(|row| self.require_adoptions(row));
    }

    fn achievements(&self) -> usize {
        self.signings
    }
}

/// Each agent's answer has to pass the real checks.
fn outcome(
    rng: &mut Rng,
    step: Step,
    hearing: &Hearing,
    is_bad: bool,
) -> Result<Outcome, Vec<String>> {
    Ok(match step {
        Step::Draft { seat, .. } => {
            let lines = vec![if is_bad { "nonsense" } else { "prefer short" }.into()];
            Outcome::Drafted(Drafted { lines }.checked(hearing, &seat, TERMS[3])?)
        }
        Step::Propose { .. } => {
            let caption = if is_bad { "It is free" } else { "It is good" }.into();
            let panels =
                vec![Panel { seconds: 5, visual: "A hill".into(), caption, assets: vec![] }];
            let board =
                Board { title: "Promo".into(), panels, closing: String::new(), credits: vec![] };
            Outcome::Proposed(board.checked(&hearing.assets)?)
        }
        Step::Review { .. } => {
            let (owner, terms) = rng.choice(hearing.terms()).unwrap();
            let term = terms.content().lines.first().map(ToString::to_string);
            let amendment = term.filter(|_| is_bad && !one_in(rng, 3)).map(|term| {
                json!({"owner": owner, "term": term, "replacement": "prefer calm", "reason": "Please."})
            });
            let (verdict, objections) =
                if is_bad { ("object", vec!["No."]) } else { ("recommend", vec![]) };
            let review =
                json!({"verdict": verdict, "objections": objections, "amendment": amendment});
            Outcome::Reviewed(serde_json::from_value::<Review>(review).unwrap().checked(hearing)?)
        }
        Step::Freeze { .. } => Outcome::Frozen(BTreeMap::new()),
        Step::Page { .. } => Outcome::Page(File::text("page.html", "")),
        Step::Export { .. } => Outcome::Exported(Vec::new(), String::new()),
    })
}
