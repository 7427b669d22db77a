//! Discord's limits on messages, modals and choices. Lengths are in code points.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::refusal::{Refusal, require};

pub(super) const FILES: usize = 10;
pub(super) const FILE_BYTES: usize = 20 << 20;
pub(super) const REQUEST_BYTES: usize = 25 << 20;

/// The items of an array; none of anything else.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An id, which may be sent as a string or a number.
pub(super) fn id_in(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

/// A string of an allowed length. An absent one counts as empty.
pub(super) fn text<'a>(
    what: &str,
    value: &'a Value,
    allowed: RangeInclusive<usize>,
) -> Result<&'a str, Refusal> {
    require(value.is_string() || value.is_null(), format_args!("{what} must be a string"))?;
    let text = value.as_str().unwrap_or_default();
    let length = text.chars().count();
    require(
        allowed.contains(&length),
        format_args!("{what} has {length} characters; {allowed:?} are allowed"),
    )?;
    Ok(text)
}

/// An array of an allowed length. An absent one counts as empty.
pub(super) fn list<'a>(
    what: &str,
    value: &'a Value,
    allowed: RangeInclusive<usize>,
) -> Result<&'a [Value], Refusal> {
    require(value.is_array() || value.is_null(), format_args!("{what} must be an array"))?;
    let count = items(value).len();
    require(allowed.contains(&count), format_args!("{count} {what}; {allowed:?} are allowed"))?;
    Ok(items(value))
}

/// The parts of a body that every way of sending or editing a message shares.
pub(super) fn message(body: &Value) -> Result<(), Refusal> {
    text("content", &body["content"], 0..=2000)?;
    list("attachments", &body["attachments"], 0..=FILES)?;
    embeds(&body["embeds"])?;
    components(&body["components"])?;
    allowed_mentions(&body["allowed_mentions"])?;
    if !body["nonce"].is_i64() {
        text("nonce", &body["nonce"], 0..=25)?;
    }
    Ok(())
}

/// Each text of an embed in reading order, with its name and allowed length.
pub(super) fn embed_texts(embed: &Value) -> Vec<(&'static str, &Value, RangeInclusive<usize>)> {
    let mut texts = vec![
        ("embed author", &embed["author"]["name"], 0..=256),
        ("embed title", &embed["title"], 0..=256),
        ("embed description", &embed["description"], 0..=4096),
    ];
    for field in items(&embed["fields"]) {
        texts.push(("embed field name", &field["name"], 0..=256));
        texts.push(("embed field value", &field["value"], 0..=1024));
    }
    texts.push(("embed footer", &embed["footer"]["text"], 0..=2048));
    texts
}

fn embeds(embeds: &Value) -> Result<(), Refusal> {
    let mut total = 0;
    for embed in list("embeds", embeds, 0..=10)? {
        list("embed fields", &embed["fields"], 0..=25)?;
        for (what, value, allowed) in embed_texts(embed) {
            total += text(what, value, allowed)?.chars().count();
        }
    }
    require(total <= 6000, format_args!("embeds have {total} characters; 6000 are allowed"))
}

fn components(rows: &Value) -> Result<(), Refusal> {
    let mut ids = HashSet::new();
    for row in list("action rows", rows, 0..=5)? {
        require(row["type"] == 1, "a top-level component must be an action row")?;
        let row = list("components in a row", &row["components"], 1..=5)?;
        for component in row {
            match component["type"].as_u64() {
                Some(2) => button(component)?,
                Some(3) if row.len() == 1 => select(component)?,
                _ => require(false, "a row holds buttons or one select")?,
            }
            if component["style"] != 5 {
                custom_id(component, &mut ids)?;
            }
        }
    }
    Ok(())
}

fn custom_id<'a>(component: &'a Value, taken: &mut HashSet<&'a str>) -> Result<(), Refusal> {
    let id = text("custom_id", &component["custom_id"], 1..=100)?;
    require(taken.insert(id), format_args!("custom_id {id:?} is used twice"))
}

fn button(button: &Value) -> Result<(), Refusal> {
    let shortest = usize::from(button["emoji"].is_null());
    text("button label", &button["label"], shortest..=80)?;
    match button["style"].as_u64() {
        Some(1..=4) => require(button["url"].is_null(), "only a link button has a url"),
        Some(5) => {
            text("button url", &button["url"], 1..=512)?;
            require(button["custom_id"].is_null(), "a link button has no custom_id")
        }
        _ => require(false, "a button's style must be 1 to 5"),
    }
}

fn select(select: &Value) -> Result<(), Refusal> {
    text("select placeholder", &select["placeholder"], 0..=150)?;
    for option in list("select options", &select["options"], 1..=25)? {
        text("option label", &option["label"], 1..=100)?;
        text("option value", &option["value"], 1..=100)?;
        text("option description", &option["description"], 0..=100)?;
    }
    Ok(())
}

fn allowed_mentions(allowed: &Value) -> Result<(), Refusal> {
    let parse = list("mention types", &allowed["parse"], 0..=3)?;
    let known = |kind: &Value| matches!(kind.as_str(), Some("users" | "roles" | "everyone"));
    require(parse.iter().all(known), "allowed_mentions.parse has an unknown type")?;
    for kind in ["users", "roles"] {
        let ids = list(kind, &allowed[kind], 0..=100)?;
        require(
            ids.is_empty() || !parse.contains(&kind.into()),
            format_args!("allowed_mentions both parses and lists {kind}"),
        )?;
        let distinct: HashSet<_> = ids.iter().filter_map(id_in).collect();
        require(distinct.len() == ids.len(), format_args!("allowed {kind} must be distinct ids"))?;
    }
    Ok(())
}

pub(super) fn modal(modal: &Value) -> Result<(), Refusal> {
    text("modal custom_id", &modal["custom_id"], 1..=100)?;
    text("modal title", &modal["title"], 1..=45)?;
    let mut ids = HashSet::new();
    for row in list("modal rows", &modal["components"], 1..=5)? {
        require(row["type"] == 1, "a modal's component must be an action row")?;
        let input = &list("inputs in a row", &row["components"], 1..=1)?[0];
        require(input["type"] == 4, "a modal's row holds a text input")?;
        require(matches!(input["style"].as_u64(), Some(1 | 2)), "an input's style is 1 or 2")?;
        custom_id(input, &mut ids)?;
        text("input label", &input["label"], 1..=45)?;
        text("input placeholder", &input["placeholder"], 0..=100)?;
        text("input value", &input["value"], 0..=4000)?;
        length_bounds(input, 4000)?;
    }
    Ok(())
}

/// The lengths that an input or option accepts, which may go up to `most`.
pub(super) fn length_bounds(field: &Value, most: usize) -> Result<RangeInclusive<usize>, Refusal> {
    let bound = |key: &str, default| field[key].as_u64().map_or(default, |bound| bound as usize);
    let (min, max) = (bound("min_length", 0), bound("max_length", most));
    require(
        min <= max && (1..=most).contains(&max),
        format_args!("min_length {min} and max_length {max} must be in order, up to {most}"),
    )?;
    Ok(min..=max)
}

pub(super) fn choices(choices: &Value) -> Result<&[Value], Refusal> {
    for choice in list("choices", choices, 0..=25)? {
        text("choice name", &choice["name"], 1..=100)?;
        if !choice["value"].is_number() {
            text("choice value", &choice["value"], 1..=100)?;
        }
    }
    Ok(items(choices))
}
