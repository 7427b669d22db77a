//! A room's table in the config file, which remembers where each value stands.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::DeValue;

use crate::app::config::Mistake;
use crate::kernel::ids::ChannelId;
use crate::kernel::text::listed;
use crate::tools::paths::PathResolver;

pub struct Table<'a> {
    pub(in crate::app) value: &'a Spanned<DeValue<'a>>,
    pub paths: &'a PathResolver,
}

impl Table<'_> {
    /// The whole table, which may have the key `kind`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Mistake> {
        parse(self.value)
    }

    /// Points at a key's value, or at the table if it has no such key.
    pub fn mistake(&self, (key, why): (&str, impl Into<String>)) -> Mistake {
        Mistake(self.value.get_ref().get(key).unwrap_or(self.value).span(), why.into())
    }

    pub(super) fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Mistake> {
        self.value.get_ref().get(key).map(parse).transpose()
    }

    pub(super) fn mistake_at_id(&self, id: u64, why: String) -> Mistake {
        Mistake(place_of(id, self.value).unwrap_or(self.value.span()), why)
    }

    /// Checks `roles`, the text that the operator adds to each role's own.
    pub(super) fn check_additions(&self, roles: &[&str]) -> Result<(), Mistake> {
        let additions: BTreeMap<String, String> = self.get("roles")?.unwrap_or_default();
        let Some(unknown) = additions.keys().find(|role| !roles.contains(&role.as_str())) else {
            return Ok(());
        };
        let why = format!("`{unknown}` is no role of this room; its roles are {}", listed(roles));
        Err(self.mistake(("roles", why)))
    }
}

fn parse<T: DeserializeOwned>(value: &Spanned<DeValue>) -> Result<T, Mistake> {
    T::deserialize(value.clone().into_deserializer()).map_err(|error| match error.span() {
        Some(_) => error.into(),
        None => Mistake(value.span(), Mistake::from(error).1),
    })
}

fn place_of(id: u64, value: &Spanned<DeValue>) -> Option<Range<usize>> {
    match value.get_ref().as_table() {
        Some(table) => table.values().find_map(|inner| place_of(id, inner)),
        None => parse(value).is_ok_and(|ChannelId(own)| own == id).then(|| value.span()),
    }
}
