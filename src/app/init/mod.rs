//! `pactroom init`: adds one room to the config file, which it starts if there is none.

mod ask;
mod connect;
mod draft;
mod first_time;
mod interview;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

pub use self::ask::{Asker, Question, has_terminal};
use self::draft::Draft;
use self::first_time::HostOptions;
pub use self::interview::Interview;
use super::config::{self, Config};
use super::credentials::Credentials;
use super::kinds::{self, KINDS, RoomKind};
use super::{AppError, service};
use crate::kernel::secrets::Secrets;

#[derive(Default, clap::Args)]
pub struct Options {
    /// Ask nothing, even in a terminal: take the flags, and defaults for the rest
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    answers: ask::Flags,
    #[command(flatten)]
    host: HostOptions,
}

/// Gives what to do next.
pub async fn init(file: &Path, options: &Options, secrets: &Secrets) -> Result<String, AppError> {
    let asker = Asker { flags: &options.answers, may_ask: !options.yes && has_terminal(), secrets };
    let start = if file.exists() { config::text_of(file)? } else { options.host.text()? };
    let before = Config::parse_so_far(file, &start)?;
    if file.exists() && options.host.contradicts(&before) {
        let file = file.display();
        return Err(AppError::Failed(format!("{file} exists; set Codex, models and URLs there")));
    }
    let credentials = Credentials::beside(file, secrets);
    let bot = connect::sign_in(asker, &credentials, before.api_url.as_deref()).await?;
    let name = async |name: &str| config::room_name(name).map_err(AppError::Failed);
    let room = asker.answer(&Question::ROOM, Some("workshop"), name).await?;
    if before.rooms.iter().any(|(known, _)| *known == room) {
        let file = file.display();
        return Ok(format!("{file} has the room `{room}` already. Another name adds a room."));
    }
    let kind = pick_kind(asker).await?;
    let server = &connect::pick_server(asker, &bot).await?;
    let gone = || AppError::Failed("the bot has just left that server; invite it again".into());
    let me = &bot.member(server, bot.user.id).await?.ok_or_else(gone)?;

    let (draft, other_rooms) = (Draft::new(room.clone()), &before.rooms);
    let mut interview = Interview { asker, bot: &bot, me, server, other_rooms, draft };
    interview.write("kind", kind.name(), "");
    kind.interview(&mut interview).await?;
    let mut draft = interview.draft;
    let whole = |draft: &Draft| format!("{}\n{}", start.trim_end(), draft.text());
    let unfit = |error| AppError::Failed(format!("nothing was written, since it would be {error}"));
    Config::parse(file, &whole(&draft)).map_err(unfit)?;
    if !file.exists() {
        options.host.ask_for_key(asker, &credentials)?;
    }
    draft.make_channels(&bot, me, server).await?;
    save(file, &whole(&draft))?;
    eprintln!("Wrote this to {}:\n{}", file.display(), draft.text());

    let next = match service::owns(&before) {
        true => {
            "  sudo systemctl reload pactroom    opens the room\n  \
                   sudo pactroom doctor              checks every link"
        }
        false => {
            "  pactroom doctor               checks every link, Codex's sign-in too\n  \
                    pactroom serve                runs the bot here, or\n  \
                    pactroom service --install    runs it as a systemd service"
        }
    };
    Ok(format!("Next:\n{next}\nThen type {} in the room.", kind.first_command()))
}

async fn pick_kind(asker: Asker<'_>) -> Result<&'static dyn RoomKind, AppError> {
    let asker = Asker { may_ask: asker.may_ask && KINDS.len() > 1, ..asker };
    if asker.may_ask && asker.given(&Question::KIND).is_none() {
        KINDS.iter().for_each(|kind| eprintln!("  {}: {}", kind.name(), kind.about()));
    }
    let find = async |name: &str| kinds::find(name).map_err(AppError::Failed);
    let kind = asker.answer(&Question::KIND, Some(KINDS[0].name()), find).await?;
    match asker.stray_flag(kind.questions()) {
        Some(flag) => Err(AppError::Failed(format!("a {} room has no --{flag}", kind.name()))),
        None => Ok(kind),
    }
}

/// Replaces the file in one step, with the owner and mode that it had.
fn save(file: &Path, text: &str) -> std::io::Result<()> {
    let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let mut draft = tempfile::NamedTempFile::new_in(file.with_file_name(""))?;
    if let Ok(old) = fs::metadata(&file) {
        fchown(&draft, Some(old.uid()), Some(old.gid()))?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(file)?;
    Ok(())
}
