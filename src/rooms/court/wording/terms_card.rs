//! The cards about terms: the invitation, an owner's version, and a question about one term.

use super::{COURT, after, failures, terms_button};
use crate::kernel::card::{Button, Card, File, Tone};
use crate::kernel::ids::Seat;
use crate::kernel::offer::Offer;
use crate::kernel::text::{Text, code, excerpt, listed, strong};
use crate::kernel::voice::{any_of, with_holders};
use crate::rooms::court::Court;
use crate::rooms::court::hearing::{Hearing, Question};
use crate::rooms::court::term::{OwnTerms, Term};
use crate::text;

pub const EXAMPLE: &str = "panels 4\nseconds 30\nrequire asset logo\nforbid asset portrait\n\
    require text \"early access\"\nforbid text \"free\"\nclosing \"Made together.\"\n\
    credit \"Visuals: Sam\"\nprefer warm, not corporate";

pub fn invitation(room: &Court, hearing: &Hearing, silent: &[&Seat]) -> Card {
    let (id, silent) = (&hearing.id, silent.iter().copied());
    Card::saying(text![with_holders(&room.seats, silent.clone()), ": what are your terms?"])
        .line("Say them in plain words, or one per line like these:")
        .listing("", EXAMPLE)
        .small(text!["To bring images, attach them to: ", COURT.typed(format!("terms {id} LINES"))])
        .button(terms_button("Set my terms", id))
        .pinging(room.seats.holders(silent))
}

pub fn version(hearing: &Hearing, seat: &Seat, offer: &Offer<OwnTerms>) -> Card {
    let OwnTerms { lines, assets, .. } = offer.content();
    let mut card = Card::titled(format!("{} · Terms of {seat}, {}", hearing.id, offer.revision()));
    if let Some(prose) = &hearing.owners[seat].prose {
        card = card
            .line("An agent drafted these from the words below. Check that nothing is missing.")
            .quote(excerpt(&prose.words, 600));
    }
    let (enforced, judged): (Vec<_>, _) = lines.iter().partition(|term| term.is_enforced());
    let images = assets.iter().map(|(name, asset)| {
        let copies =
            hearing.assets.iter().filter(|(other, it)| *other != name && it.stored == asset.stored);
        let copies = Some(listed(copies.map(|(other, _)| other))).filter(|it| !it.is_empty());
        let size = format!(" · {} × {}", asset.picture.width, asset.picture.height);
        text![code(name), size, copies.map(|copies| format!(" · the same picture as {copies}"))]
    });
    // Whoever names another owner's image must see which picture that name stands for.
    let others = assets.iter().filter(|(name, _)| !hearing.owners[seat].brought.contains(*name));
    card.attach(others.map(|(name, asset)| File::stored(asset.file_name(name), asset.stored)))
        .lines(lines.is_empty().then_some("No conditions."))
        .section("Enforced by code", enforced.into_iter().map(explained))
        .section("Only judged by advocates", judged.into_iter().map(explained))
        .section("Images", images)
        .gap()
}

pub fn adoption(room: &Court, seat: &Seat, offer: &Offer<OwnTerms>) -> Card {
    if let Some(signature) = offer.signatures().get(seat) {
        return Card::saying(text!["✅ ", strong("Adopted"), " by ", signature.act.by.id, "."]);
    }
    let (id, revision, holders) =
        (&offer.terms().matter, offer.revision(), room.seats.holders([seat]));
    let line = format!("adopt {id} {revision} {}", offer.digest().short());
    let call = Card::saying(text!["⏳ ", any_of(&holders), ", is this what you mean?"]);
    COURT
        .signing(call, Button::new(format!("Adopt {revision}"), Tone::Agree, line))
        .button(terms_button("Rewrite my terms", id))
        .pinging(holders)
}

pub fn question(hearing: &Hearing, question: &Question) -> Card {
    let Question { number, from, owner, before, reason, .. } = question;
    let asked = match &question.after[..] {
        [] => vec![after(&[]).into()],
        terms => terms.iter().map(explained).collect(),
    };
    let is_weaker = before.is_enforced() && !question.after.iter().any(Term::is_enforced);
    let failed = hearing.proposals.last().map(|latest| failures(hearing, latest));
    Card::titled(format!("{} · A{number} · A question for {owner}", hearing.id))
        .line(format!("The advocate for {from} asks to change one of your terms."))
        .quote(reason)
        .line(text![strong("Now:"), " ", explained(before)])
        .lines(asked.into_iter().map(|term: Text| text![strong("Asked:"), " ", term]))
        .lines(is_weaker.then_some("Code would no longer enforce anything in its place."))
        .section(&format!("What board {} fails", hearing.revision()), failed.unwrap_or_default())
        .gap()
}

pub fn answers(room: &Court, hearing: &Hearing, question: &Question) -> Card {
    let (asked, holders) =
        (format!("{} A{}", hearing.id, question.number), room.seats.holders([&question.owner]));
    let allow = format!("allow {asked} {}", question.offer.digest().short());
    let call = text!["⏳ Only ", any_of(&holders), " can answer. No agent works until then."];
    COURT
        .signing(Card::saying(call), Button::new("Allow", Tone::Agree, allow))
        .button(Button::new("Decline", Tone::Stop, format!("decline {asked}")).asking())
        .pinging(holders)
}

fn explained(term: &Term) -> Text {
    let meaning = match term {
        Term::Panels(_) => "exactly",
        Term::Seconds(_) => "in all",
        Term::RequireAsset(_) => "in at least one panel",
        Term::ForbidAsset(_) => "in no panel, under any name",
        Term::RequireText(_) => "somewhere on the board",
        Term::ForbidText(_) => "nowhere, not even inside a word",
        Term::Closing(_) | Term::Credit(_) => "word for word",
        Term::Prefer(_) => return code(term),
    };
    text![code(term), " · ", meaning]
}
