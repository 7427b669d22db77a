//! Whom a message pings.
//!
//! Where Discord might spare someone (in code, in an edit, or for want of a permission), this
//! does not, so a test that sees no ping can rely on it.

use serde_json::{Value, json};

use super::limits::{id_in, items};
use super::message::Message;
use super::world::World;

/// Stands for `@everyone` and `@here` in [`Message::pinged`].
pub const EVERYONE: u64 = 0;

impl World {
    /// Works out a message's mentions from its content and the request's `allowed_mentions`.
    pub(super) fn mention(&self, message: &mut Message, allowed: &Value) {
        let default;
        let allowed = if allowed.is_null() {
            default = match message.interaction {
                Some(_) => json!({ "parse": ["users"] }),
                None => json!({ "parse": ["users", "roles", "everyone"], "replied_user": true }),
            };
            &default
        } else {
            allowed
        };
        let allows = |kind: &str, id: u64| {
            items(&allowed["parse"]).iter().any(|parsed| parsed == kind)
                || items(&allowed[kind]).iter().any(|listed| id_in(listed) == Some(id))
        };

        let content = &message.content;
        let mut mentions: Vec<u64> =
            tags(content).filter(|&(kind, id)| allows(kind, id)).map(|(_, id)| id).collect();
        if (content.contains("@everyone") || content.contains("@here"))
            && allows("everyone", EVERYONE)
        {
            mentions.push(EVERYONE);
        }
        if allowed["replied_user"] == true {
            let target = message.reply_to.and_then(|id| self.messages.get(&id));
            mentions.extend(target.map(|target| target.author));
        }

        message.pinged.extend(&mentions);
        message.mentions = mentions;
        for ids in [&mut message.pinged, &mut message.mentions] {
            ids.sort_unstable();
            ids.dedup();
        }
    }
}

/// Each `<@1>`, `<@!1>` and `<@&1>`, with the name of its kind in `allowed_mentions`.
fn tags(content: &str) -> impl Iterator<Item = (&'static str, u64)> {
    content.split("<@").skip(1).filter_map(|rest| {
        let (tag, _) = rest.split_once('>')?;
        let (kind, id) = match tag.strip_prefix('&') {
            Some(id) => ("roles", id),
            None => ("users", tag.strip_prefix('!').unwrap_or(tag)),
        };
        Some((kind, id.parse().ok().filter(|&id| id != EVERYONE)?))
    })
}
