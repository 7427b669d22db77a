//! Reads a slash command, button, form or menu entry as the line that a person could have typed.

use serde::Deserialize;
use serde_json::{Value, json};
use serenity::model::application::Interaction as Parsed;
use serenity::model::id::{ApplicationId, InteractionId};

use super::message::{Attachment, Me, Message, User, reread};
use super::payload::Press;
use super::register::FILE_OPTIONS;
use crate::kernel::card::Card;
use crate::kernel::grammar::{Grammar, first_word};
use crate::kernel::ids::{ChannelId, Revision};
use crate::kernel::restores::Timeline;
use crate::kernel::text::{code, excerpt};
use crate::text;

/// Discord's ceiling for a text box.
const LONGEST_ANSWER: usize = 4000;

/// Only what an answer needs is required, so an interaction with any other oddity still gets one.
pub struct Interaction {
    pub id: InteractionId,
    pub application_id: ApplicationId,
    pub token: String,
    pub kind: InteractionKind,
    json: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum InteractionKind {
    Command,
    Component,
    Autocomplete,
    Modal,
    Other,
}

pub struct Origin {
    pub user: User,
    pub channel: ChannelId,
    pub parent: Option<ChannelId>,
}

pub enum Meaning {
    Line(Line),
    /// Show this form; its answer comes as a new interaction.
    Form(Value),
    /// Suggest matters that fit what has been typed.
    Completion(String),
    Refused(Card),
}

#[derive(Default)]
pub struct Line {
    pub text: String,
    pub options: Option<Vec<String>>,
    pub about: Option<Revision>,
    pub timeline: Option<Timeline>,
    pub attachments: Vec<Attachment>,
}

impl Interaction {
    pub fn from_parsed(parsed: &Parsed) -> Option<Self> {
        let mut json = serde_json::to_value(parsed).ok()?;
        json["type"] = u8::from(parsed.kind()).into();
        Self::from_json(json)
    }

    pub fn from_json(json: Value) -> Option<Self> {
        let kind = match json["type"].as_u64() {
            Some(2) => InteractionKind::Command,
            Some(3) => InteractionKind::Component,
            Some(4) => InteractionKind::Autocomplete,
            Some(5) => InteractionKind::Modal,
            _ => InteractionKind::Other,
        };
        let (id, application_id, token) =
            reread(&["id", "application_id", "token"].map(|field| &json[field]))?;
        Some(Self { id, application_id, token, kind, json })
    }

    pub fn read_origin(&self) -> Option<Origin> {
        let json = &self.json;
        let user = json["member"].get("user").unwrap_or(&json["user"]);
        let parent = ChannelId::deserialize(&json["channel"]["parent_id"]).ok();
        Some(Origin { user: reread(user)?, channel: reread(&json["channel_id"])?, parent })
    }

    pub fn read_meaning(&self, grammar: &Grammar, me: &Me) -> Meaning {
        let data = &self.json["data"];
        let press = || Press::from_id(data["custom_id"].as_str()?);
        let meaning = match self.kind {
            InteractionKind::Autocomplete => {
                let focused = list_options(data).iter().find(|option| option["focused"] == true);
                let typed = focused.and_then(|option| option["value"].as_str());
                Some(Meaning::Completion(typed.unwrap_or_default().into()))
            }
            InteractionKind::Command if data["target_id"].is_string() => {
                read_menu(data, grammar, me)
            }
            InteractionKind::Command => read_slash(data, grammar),
            InteractionKind::Component => press().and_then(|press| read_button(press, grammar)),
            InteractionKind::Modal => press().map(|press| read_form(press, data)),
            InteractionKind::Other => None,
        };
        meaning.unwrap_or_else(|| {
            let help = code(format!("/{} help", grammar.name));
            Meaning::Refused(Card::saying(text!["That does not belong to this room. Try ", help]))
        })
    }
}

/// The options of the chosen subcommand.
fn list_options(data: &Value) -> &[Value] {
    data["options"][0]["options"].as_array().map_or(&[], Vec::as_slice)
}

fn read_slash(data: &Value, grammar: &Grammar) -> Option<Meaning> {
    let verb = data["options"][0]["name"].as_str().filter(|_| data["name"] == grammar.name);
    let verb = grammar.verb(verb?)?;
    let find_value = |name: &str| {
        list_options(data).iter().find(|option| option["name"] == name)?["value"].as_str()
    };
    let options: Vec<_> = verb.params.iter().map_while(|param| find_value(&param.name)).collect();
    let files = FILE_OPTIONS.iter().filter_map(|name| find_value(name));
    Some(Meaning::Line(Line {
        text: [&[verb.name.as_str()], &options[..]].concat().join(" "),
        options: Some(options.into_iter().map(String::from).collect()),
        attachments: files
            .map(|id| reread(&data["resolved"]["attachments"][id]))
            .collect::<Option<_>>()?,
        ..Line::default()
    }))
}

fn read_menu(data: &Value, grammar: &Grammar, me: &Me) -> Option<Meaning> {
    let (_, verb) = grammar.message_menu.filter(|(label, _)| data["name"] == *label)?;
    let message: Message = reread(&data["resolved"]["messages"][data["target_id"].as_str()?])?;
    let text = format!("{verb} {}", message.text(me, None));
    Some(Meaning::Line(Line { text, attachments: message.attachments, ..Line::default() }))
}

fn read_button(press: Press, grammar: &Grammar) -> Option<Meaning> {
    let id = press.id();
    let Press { asks, about, timeline, line } = press;
    if !asks {
        return Some(Meaning::Line(Line { text: line, about, timeline, ..Line::default() }));
    }
    let (verb, subject) = first_word(&line);
    let param = grammar.verb(verb)?.params.last()?;
    let (initial, rest) = verb.split_at(1);
    // serenity reads a text box only inside an action row, though Discord prefers labels now.
    let input = json!({
        "type": 4,
        "style": 2,
        "custom_id": param.name,
        "label": excerpt(&param.about, 45),
        "required": param.required,
        "max_length": LONGEST_ANSWER,
    });
    Some(Meaning::Form(json!({
        "custom_id": id,
        "title": excerpt(&format!("{}{rest} {subject}", initial.to_uppercase()), 45),
        "components": [{"type": 1, "components": [input]}],
    })))
}

fn read_form(Press { about, timeline, line, .. }: Press, data: &Value) -> Meaning {
    let answer = data["components"][0]["components"][0]["value"].as_str().unwrap_or_default();
    Meaning::Line(Line { text: format!("{line} {answer}"), about, timeline, ..Line::default() })
}
