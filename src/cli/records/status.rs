//! `pactroom status`: every matter's stored row.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufWriter, Write};

use jiff::Timestamp;
use serde::Serialize;

use crate::app::AppError;
use crate::app::config::Config;
use crate::app::records::{AnyRow, no_such};
use crate::kernel::ids::RoomName;
use crate::kernel::text::{listed, visible};
use crate::kernel::usage::Usage;
use crate::store::{self, Store};

#[derive(clap::Args)]
pub struct Options {
    /// Only this matter, such as T1
    id: Option<String>,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Status {
    matters: Vec<Matter>,
    /// Why each parked message could not be sent.
    undelivered: Vec<String>,
}

#[derive(Serialize)]
struct Matter {
    room: RoomName,
    #[serde(flatten)]
    row: AnyRow,
    /// By role, when one matter is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<BTreeMap<String, Spent>>,
}

#[derive(Default, Serialize)]
struct Spent {
    turns: u32,
    millis: u64,
    input_tokens: u64,
    cached_tokens: u64,
    output_tokens: u64,
    /// Each program and model that played the role.
    played_by: BTreeSet<String>,
}

pub async fn run(config: &Config, options: &Options) -> Result<(), AppError> {
    let status = read(config, options.id.as_deref()).await?;
    if let (Some(id), []) = (&options.id, &status.matters[..]) {
        return Err(no_such(id));
    }
    let mut out = BufWriter::new(io::stdout().lock());
    match options.json {
        true => writeln!(out, "{}", serde_json::to_string(&status).map_err(io::Error::from)?)?,
        false => print(&mut out, &status)?,
    }
    Ok(out.flush()?)
}

async fn read(config: &Config, id: Option<&str>) -> Result<Status, AppError> {
    let mut status = Status::default();
    if !config.state.database().try_exists()? {
        return Ok(status);
    }
    let store = Store::read_only(&config.state.database()).await?;
    let db = &mut *store.lock().await;
    for (room, row) in store::matters::rows(db, id).await? {
        let usage = match id {
            Some(_) => Some(by_role(store::jobs::usage(db, &room, &row.id).await?)),
            None => None,
        };
        status.matters.push(Matter { room, row, usage });
    }
    status.undelivered = store::outbox::parked(db, None, Timestamp::now()).await?;
    Ok(status)
}

fn by_role(turns: Vec<Usage>) -> BTreeMap<String, Spent> {
    let mut roles = BTreeMap::<_, Spent>::new();
    for turn in turns {
        let spent = roles.entry(turn.role).or_default();
        spent.turns += 1;
        spent.millis += turn.millis;
        spent.input_tokens += turn.input_tokens;
        spent.cached_tokens += turn.cached_tokens;
        spent.output_tokens += turn.output_tokens;
        spent.played_by.insert(
            turn.model.map_or(turn.runner.clone(), |model| format!("{} ({model})", turn.runner)),
        );
    }
    roles
}

fn print(out: &mut impl Write, status: &Status) -> io::Result<()> {
    if status.matters.is_empty() {
        writeln!(out, "Nothing has been started yet. That is done in Discord.")?;
    }
    let matters = status.matters.iter().map(|Matter { room, row, .. }| {
        let waiting =
            if row.waiting_on.is_empty() { "-".into() } else { row.waiting_on.join(", ") };
        [
            room.to_string(),
            row.id.to_string(),
            row.revision.to_string(),
            row.phase.clone(),
            waiting,
            row.title.clone(),
        ]
    });
    table(out, ["ROOM", "ID", "VERSION", "PHASE", "WAITING ON", "TITLE"], matters.collect())?;
    for usage in status.matters.iter().filter_map(|matter| matter.usage.as_ref()) {
        let roles = usage.iter().map(|(role, spent)| {
            let counts = [spent.input_tokens, spent.cached_tokens, spent.output_tokens];
            let [input, cached, output] = counts.map(|count| count.to_string());
            let time = format!("{:.1} s", spent.millis as f64 / 1000.0);
            [
                role.clone(),
                spent.turns.to_string(),
                time,
                input,
                cached,
                output,
                listed(&spent.played_by),
            ]
        });
        writeln!(out)?;
        table(
            out,
            ["ROLE", "TURNS", "TIME", "TOKENS IN", "CACHED", "OUT", "PLAYED BY"],
            roles.collect(),
        )?;
    }
    status.undelivered.iter().try_for_each(|why| writeln!(out, "Could not send a message: {why}"))
}

/// Prints nothing if there are no lines.
fn table<const N: usize>(
    out: &mut impl Write,
    heading: [&str; N],
    mut lines: Vec<[String; N]>,
) -> io::Result<()> {
    if !lines.is_empty() {
        lines.insert(0, heading.map(String::from));
    }
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    lines.iter().try_for_each(|line| {
        let cells = line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(out, "{}", visible(cells.collect::<String>().trim_end()))
    })
}
