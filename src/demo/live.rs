//! `demo --live`: real agents, and you in every seat.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use console::style;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::stage::{Player, Stage};
use crate::app::AppError;
use crate::kernel::grammar::first_word;
use crate::kernel::text::listed;

pub async fn take_commands(mut stage: Stage) -> Result<(), AppError> {
    let (people, opening) = (stage.cast.people, stage.cast.opening);
    let parts = listed(people.iter().map(|player| format!("{} ({})", player.part, player.name)));
    let how = format!(
        "The agents are the real Codex, at your own cost. You play {parts}.\n\n\
         Type a command, such as:  {opening}\n\
         A number presses that button, and `help` lists the commands. Start a line with a part \
         and a colon to speak as someone else, as in `{}: 1`. End a command with `< FILE` to \
         attach that file. Ctrl-D ends.",
        people[people.len() - 1].part
    );
    stage.scene("A live rehearsal", &how).await?;

    let mut who = people[0];
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    loop {
        write!(io::stdout(), "\n{} ", style(format!("{}>", who.part)).blue().bold())?;
        io::stdout().flush()?;
        let Some(line) = lines.next_line().await? else { return Ok(writeln!(io::stdout())?) };
        let (speaker, line) = speaker(people, &line).unwrap_or((who, line.trim()));
        who = speaker;
        let (first, rest) = first_word(line);
        match first.parse().map(|number| stage.terminal.button(number)) {
            _ if line.is_empty() => {}
            Ok(Some(button)) => stage.press(who, &button, rest).await?,
            Ok(None) => stage.narrate(&format!("There is no button {first}.")).await?,
            Err(_) if stage.grammar().verb(first).is_some() => {
                command(&mut stage, who, line).await?;
            }
            Err(_) => stage.send(who, line, &[]).await?,
        }
    }
}

/// Sends a command. If it ends in `< FILE`, and there is such a file, that is attached.
async fn command(stage: &mut Stage, who: Player, line: &str) -> Result<(), AppError> {
    let attached = line.rsplit_once(" < ").and_then(|(line, path)| {
        let path = Path::new(path.trim());
        Some((line, path.file_name()?.to_str()?, fs::read(path).ok()?))
    });
    let line = attached.as_ref().map_or(line, |(line, ..)| line);
    let file = attached.as_ref().map(|(_, name, bytes)| (*name, &bytes[..]));
    stage.send(who, &format!("/{} {line}", stage.grammar().name), file.as_slice()).await
}

fn speaker<'a>(people: &[Player], line: &'a str) -> Option<(Player, &'a str)> {
    let (named, rest) = line.split_once(':')?;
    let is_named = |player: &&Player| {
        [player.part, player.name].iter().any(|name| name.eq_ignore_ascii_case(named.trim()))
    };
    Some((*people.iter().find(is_named)?, rest.trim()))
}
