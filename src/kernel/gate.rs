//! The gate. Every job needs a [`Permit`], and only this module can make one.

use std::collections::BTreeMap;

use super::digest::Digest;
use super::ids::Seat;
use super::offer::Offer;
use super::seats::Seats;

/// Leave to run one job.
#[derive(Debug)]
pub struct Permit {
    signed: Option<Digest>,
}

impl Permit {
    /// Whether people signed for this work. Without that, an agent may read but not write.
    pub fn is_signed(&self) -> bool {
        self.signed.is_some()
    }
}

/// Why the gate stays shut.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shut {
    #[error("the work was ordered for other terms than those on offer now")]
    OtherTerms,
    #[error("{0} has objected")]
    Objection(Seat),
    #[error("{0} has not signed")]
    Unsigned(Seat),
    #[error("the person who signed for {0} no longer holds that seat")]
    Unseated(Seat),
}

/// Opens for work on exactly `digest`, if today's holders of every seat signed it.
pub fn pass<T>(offer: &Offer<T>, seats: &Seats, digest: Digest) -> Result<Permit, Shut> {
    let permit = pass_finished(offer, digest)?;
    for (seat, signature) in offer.signatures() {
        if seats.of(signature.act.by.id) != Some(seat) {
            return Err(Shut::Unseated(seat.clone()));
        }
    }
    Ok(permit)
}

/// Opens for work under terms that each seat sets for itself, if today's holder of every seat
/// signed that seat's own. `digest` is [`joint_digest`] of the terms that the work was ordered for.
pub fn pass_each<T>(
    offers: &BTreeMap<&Seat, &Offer<T>>,
    seats: &Seats,
    digest: Digest,
) -> Result<Permit, Shut> {
    for seat in seats.names() {
        let own = offers.get(&seat).filter(|offer| offer.terms().seats.contains(&seat));
        let own = own.ok_or(Shut::Unsigned(seat))?;
        pass(own, seats, own.digest())?;
    }
    if joint_digest(offers) != digest {
        return Err(Shut::OtherTerms);
    }
    Ok(Permit { signed: Some(digest) })
}

pub fn joint_digest<T>(offers: &BTreeMap<&Seat, &Offer<T>>) -> Digest {
    Digest::of(&Vec::from_iter(offers.iter().map(|(seat, offer)| (seat, offer.digest()))))
}

/// Opens for handing over finished work, whose signatures stand though their authors move on.
pub fn pass_finished<T>(offer: &Offer<T>, digest: Digest) -> Result<Permit, Shut> {
    if offer.digest() != digest {
        return Err(Shut::OtherTerms);
    }
    if let Some(objection) = offer.objections().first() {
        return Err(Shut::Objection(objection.seat.clone()));
    }
    for seat in &offer.terms().seats {
        if offer.signatures().get(seat).is_none_or(|signature| signature.digest != digest) {
            return Err(Shut::Unsigned(seat.clone()));
        }
    }
    Ok(Permit { signed: Some(digest) })
}

/// Opens for work that only informs people, such as drafting what they will be asked to sign.
pub fn advisory() -> Permit {
    Permit { signed: None }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::kernel::ids::{MessageId, Person, Revision, UserId};
    use crate::kernel::offer::{Act, Terms};

    fn seats(client: u64, operations: &[u64]) -> Seats {
        serde_json::from_value(json!({"client": [client], "operations": operations})).unwrap()
    }

    fn act(id: u64) -> Act {
        let by = Person { id: UserId(id), name: "Someone".into() };
        Act { by, at: jiff::Timestamp::UNIX_EPOCH, source: MessageId(1) }
    }

    fn sign(offer: &mut Offer<Value>, person: u64) {
        let hash = offer.digest().short().parse().unwrap();
        offer.sign(&seats(1, &[2, 3]), &act(person), Revision::FIRST, &hash).unwrap();
    }

    fn signed_by(people: &[u64], rule: &str) -> Offer<Value> {
        let (room, matter, revision) = ("room".into(), "T1".into(), Revision::FIRST);
        let (seats, content) = (seats(1, &[2]).names(), json!({"rule": rule}));
        let mut offer = Offer::new(&Terms { room, matter, revision, seats, content });
        people.iter().for_each(|person| sign(&mut offer, *person));
        offer
    }

    fn try_gate(offer: &Offer<Value>) -> Result<bool, Shut> {
        pass(offer, &seats(1, &[2, 3]), offer.digest()).map(|permit| permit.is_signed())
    }

    #[test]
    fn opens_only_when_every_seat_has_signed() {
        assert_eq!(try_gate(&signed_by(&[1], "A")), Err(Shut::Unsigned("operations".into())));
        assert_eq!(try_gate(&signed_by(&[1, 3], "A")), Ok(true));
        assert!(!advisory().is_signed());
    }

    #[test]
    fn opens_only_for_the_terms_that_were_signed() {
        let (offer, other) = (signed_by(&[1, 2], "A"), signed_by(&[], "B"));
        assert_eq!(pass(&offer, &seats(1, &[2]), other.digest()).unwrap_err(), Shut::OtherTerms);

        let mut swapped = json!(offer);
        swapped["terms"] = json!(other)["terms"].take();
        let swapped = serde_json::from_value(swapped).unwrap();
        assert_eq!(try_gate(&swapped), Err(Shut::Unsigned("client".into())));
    }

    #[test]
    fn opens_for_separate_terms_only_when_each_seat_has_signed_its_own() {
        let (client, operations, seats) = ("client".into(), "operations".into(), seats(1, &[2]));
        let (signed, half_signed) = (signed_by(&[1, 2], "A"), signed_by(&[1], "B"));
        let try_each = |offers: &[(&Seat, &Offer<Value>)], digest: Option<Digest>| {
            let offers = offers.iter().copied().collect();
            pass_each(&offers, &seats, digest.unwrap_or(joint_digest(&offers))).map(drop)
        };
        let unsigned = Err(Shut::Unsigned("operations".into()));
        assert_eq!(try_each(&[(&client, &signed)], None), unsigned);
        assert_eq!(try_each(&[(&client, &signed), (&operations, &half_signed)], None), unsigned);
        let both = [(&client, &signed), (&operations, &signed)];
        assert_eq!(try_each(&both, Some(signed.digest())), Err(Shut::OtherTerms));
        assert_eq!(try_each(&both, None), Ok(()));
    }

    #[test]
    fn stays_shut_on_an_objection_though_the_seat_has_signed() {
        let mut offer = signed_by(&[1], "A");
        for person in [2, 3] {
            offer.object(&seats(1, &[2, 3]), &act(person), "No").unwrap();
        }
        sign(&mut offer, 2);
        assert_eq!(try_gate(&offer), Err(Shut::Objection("operations".into())));
    }

    #[test]
    fn stays_shut_once_a_signer_has_left_the_seat_except_for_finished_work() {
        let offer = signed_by(&[1, 2], "A");
        let shut = pass(&offer, &seats(1, &[3]), offer.digest()).unwrap_err();
        assert_eq!(shut, Shut::Unseated("operations".into()));
        assert!(pass_finished(&offer, offer.digest()).is_ok());
    }
}
