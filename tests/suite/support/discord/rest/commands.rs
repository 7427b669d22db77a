//! Registering a guild's application commands.

use std::collections::HashSet;

use serde_json::Value;

use super::super::limits::{self, items, list, text};
use super::super::refusal::{Refusal, require};
use super::super::world::{BOT, World};
use super::Reply;

const SLASH: u64 = 1;
const SUBCOMMAND: u64 = 1;
const GROUP: u64 = 2;

/// Replaces the whole list. A command that was there before keeps its id.
pub(super) fn replace(world: &mut World, guild: u64, body: &Value) -> Reply {
    require(body.is_array(), "the commands must be an array")?;
    let mut names = HashSet::new();
    let mut commands = Vec::new();
    for command in items(body) {
        let kind = command["type"].as_u64().unwrap_or(SLASH);
        let name = check(command, kind)?;
        require(names.insert((kind, name)), format_args!("command {name:?} is there twice"))?;

        let version = Value::from(world.next_id().to_string());
        let mut earlier = world.guilds[&guild].commands.iter();
        let earlier = earlier.find(|old| old["name"] == name && old["type"] == kind);
        let mut command = command.clone();
        command["id"] = earlier.map_or(&version, |old| &old["id"]).clone();
        command["version"] = version;
        command["type"] = kind.into();
        command["description"] = command["description"].as_str().unwrap_or_default().into();
        command["application_id"] = BOT.to_string().into();
        command["guild_id"] = guild.to_string().into();
        commands.push(command);
    }
    for (kind, most) in [(SLASH, 100), (2, 15), (3, 15)] {
        let count = names.iter().filter(|(of, _)| *of == kind).count();
        require(
            count <= most,
            format_args!("{count} commands of type {kind}; {most} are allowed"),
        )?;
    }
    world.guilds.get_mut(&guild).expect("the guild was found").commands = commands.clone();
    Ok(commands.into())
}

fn check(command: &Value, kind: u64) -> Result<&str, Refusal> {
    let name = text("command name", &command["name"], 1..=32)?;
    if kind == SLASH {
        let size = described(command, None)?;
        require(size <= 8000, format_args!("/{name} has {size} characters; 8000 are allowed"))?;
    } else {
        require(matches!(kind, 2 | 3), "a command's type must be 1, 2 or 3")?;
        text("a menu command's description", &command["description"], 0..=0)?;
        list("options of a menu command", &command["options"], 0..=0)?;
    }
    Ok(name)
}

/// Checks a slash command (no `kind`) or an option, and counts the characters in and below it.
fn described(node: &Value, kind: Option<u64>) -> Result<usize, Refusal> {
    let name = text("name", &node["name"], 1..=32)?;
    let fits = |c: char| (c.is_alphanumeric() && !c.is_uppercase()) || "-_'".contains(c);
    require(name.chars().all(fits), format_args!("{name:?} is no valid name"))?;
    let description = text(&format!("the description of {name}"), &node["description"], 1..=100)?;
    let mut size = name.chars().count() + description.chars().count();

    limits::length_bounds(node, 6000)?;
    let choices = limits::choices(&node["choices"])?;
    let both = node["autocomplete"] == true && !choices.is_empty();
    require(!both, format_args!("{name} has both choices and autocomplete"))?;
    let words = choices.iter().flat_map(|choice| [&choice["name"], &choice["value"]]);
    size += words.filter_map(Value::as_str).map(|word| word.chars().count()).sum::<usize>();

    let options = list(&format!("options of {name}"), &node["options"], 0..=25)?;
    let kind_of = |option: &Value| option["type"].as_u64().unwrap_or(0);
    let mut names = HashSet::new();
    for option in options {
        let allowed = match kind {
            None if kind_of(&options[0]) <= GROUP => SUBCOMMAND..=GROUP,
            None | Some(SUBCOMMAND) => 3..=11,
            Some(GROUP) => SUBCOMMAND..=SUBCOMMAND,
            Some(_) => {
                return Err(Refusal::INVALID_FORM.because(format!("{name} takes no options")));
            }
        };
        let own = &option["name"];
        require(allowed.contains(&kind_of(option)), format_args!("{own} cannot be under {name}"))?;
        require(names.insert(own.as_str()), format_args!("{name} has {own} twice"))?;
        size += described(option, Some(kind_of(option)))?;
    }
    require(
        options.is_sorted_by_key(|option| option["required"] != true),
        format_args!("{name} has a required option after an optional one"),
    )?;
    Ok(size)
}
