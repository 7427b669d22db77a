//! `pactroom log`: a matter's ledger.

use std::io::{self, BufWriter, Write};

use crate::app::records::Matter;
use crate::kernel::text::{excerpt, visible};

pub fn print(matter: &Matter, as_json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for (number, entry) in (1..).zip(&matter.ledger) {
        let (fact, at) = (&entry.fact, entry.at);
        if as_json {
            let mut json = serde_json::json!(entry);
            (json["seq"], json["hash"]) = (number.into(), entry.hash.clone().into());
            writeln!(out, "{json}")?;
        } else if !fact.story.is_empty() {
            let act = fact.act.as_ref();
            let source = act.map(|act| format!(" [account {}, message {}]", act.by.id, act.source));
            let story = visible(&excerpt(&fact.story, 400));
            writeln!(out, "{number:>3}  {at:.0}  {story}{}", source.unwrap_or_default())?;
        }
    }
    if let Some(last) = matter.ledger.last().filter(|_| !as_json) {
        writeln!(
            out,
            "Every seal holds. Entry {} has the hash {}",
            matter.ledger.len(),
            last.hash
        )?;
    }
    out.flush()
}
