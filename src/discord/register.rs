//! Each room's slash command and menu entry, from its grammar.

use serde_json::{Value, json};
use serenity::http::{LightMethod, Route};
use serenity::model::id::{ApplicationId, GuildId};

use super::rest::{Call, Rest, patiently};
use crate::kernel::grammar::{Grammar, Verb};
use crate::kernel::text::excerpt;

pub const FILE_OPTIONS: [&str; 3] = ["file", "file2", "file3"];

/// Gives a server its [`commands`]. A failure is only logged, since typed commands still work.
pub async fn install(
    rest: Rest,
    application_id: ApplicationId,
    guild_id: GuildId,
    commands: Value,
) {
    let route = Route::GuildCommands { application_id, guild_id };
    let call = Call::new(LightMethod::Put, route).json(commands);
    if let Err(error) = patiently(|| rest.send(call.clone())).await {
        tracing::error!(
            "server {guild_id} has no slash commands: {error}. Invite the bot again with the \
             `applications.commands` scope; typed commands work meanwhile"
        );
    }
}

/// The whole list for one server, which replaces whatever the bot had there.
pub fn commands<'a>(grammars: impl IntoIterator<Item = &'a Grammar>) -> Value {
    let mut grammars: Vec<_> = grammars.into_iter().collect();
    grammars.sort_by_key(|grammar| &grammar.name);
    grammars.dedup_by_key(|grammar| &grammar.name);
    let commands = grammars.into_iter().flat_map(|grammar| {
        let verbs: Vec<_> = grammar.verbs.iter().map(subcommand).collect();
        let about = excerpt(&grammar.about, 100);
        let slash =
            json!({"type": 1, "name": grammar.name, "description": about, "options": verbs});
        let menu = grammar.message_menu.map(|(label, _)| json!({"type": 3, "name": label}));
        [slash].into_iter().chain(menu)
    });
    commands.collect()
}

fn subcommand(verb: &Verb) -> Value {
    let words = verb.params.iter().map(|param| {
        json!({
            "type": 3,
            "name": param.name,
            "description": excerpt(&param.about, 100),
            "required": param.required,
            "autocomplete": param.is_matter(),
        })
    });
    let files = FILE_OPTIONS.iter().filter(|_| verb.takes_files);
    let files =
        files.map(|name| json!({"type": 11, "name": name, "description": "A file to attach"}));
    let options: Vec<_> = words.chain(files).collect();
    json!({"type": 1, "name": verb.name, "description": excerpt(&verb.about, 100), "options": options})
}
