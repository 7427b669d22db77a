//! People using the bot's commands, buttons and forms. What Discord's app would not let them do
//! panics.

use serde_json::{Value, json};

use super::Discord;
use super::interactions::{Exchange, Interaction, Kind, Modal};
use super::limits::{items, length_bounds};
use super::message::{File, Message};
use super::world::World;

impl Discord {
    /// `command` is the name and any subcommands, such as `"pact confirm"`.
    pub fn slash(
        &self,
        channel: u64,
        user: u64,
        command: &str,
        options: &[(&str, &str)],
    ) -> Interaction {
        self.slash_with_files(channel, user, command, options, &[])
    }

    /// `files` fill attachment options, by name.
    pub fn slash_with_files(
        &self,
        channel: u64,
        user: u64,
        command: &str,
        options: &[(&str, &str)],
        files: &[(&str, File)],
    ) -> Interaction {
        let data = self.shared.change(|world| {
            let usage = Usage::of(world, channel, command);
            let mut given: Vec<_> =
                options.iter().map(|(name, text)| usage.typed(name, text)).collect();
            let mut attachments = json!({});
            for (name, file) in files {
                assert!(usage.option(name)["type"] == 11, "{name} takes no file");
                let file = world.upload(file);
                given.push(json!({ "name": name, "type": 11, "value": file.id.to_string() }));
                attachments[file.id.to_string()] = world.file_json(channel, &file);
            }
            for option in usage.options().iter().filter(|option| option["required"] == true) {
                let name = &option["name"];
                assert!(
                    given.iter().any(|given| given["name"] == *name),
                    "/{command} needs {name}"
                );
            }
            let mut data = usage.data(given);
            if !files.is_empty() {
                data["resolved"] = json!({ "attachments": attachments });
            }
            data
        });
        self.shared.interact(Kind::Slash, (channel, user), None, data)
    }

    /// The last of `options` is the one being typed.
    pub fn autocomplete(
        &self,
        channel: u64,
        user: u64,
        command: &str,
        options: &[(&str, &str)],
    ) -> Interaction {
        let usage = Usage::of(&self.shared.lock(), channel, command);
        let ((name, text), filled) = options.split_last().expect("an option being typed");
        let focused = usage.option(name);
        assert!(focused["autocomplete"] == true, "{name} has no autocomplete");
        let mut given: Vec<_> = filled.iter().map(|(name, text)| usage.typed(name, text)).collect();
        given
            .push(json!({ "name": name, "type": focused["type"], "value": text, "focused": true }));
        self.shared.interact(Kind::Autocomplete, (channel, user), None, usage.data(given))
    }

    /// Picks a command from a message's Apps menu.
    pub fn message_command(&self, user: u64, name: &str, message: u64) -> Interaction {
        let world = self.shared.lock();
        let target = world.message(message).expect("a message to use the command on");
        let channel = target.channel;
        let mut data = command_data(registered(&world, channel, 3, name));
        data["target_id"] = message.to_string().into();
        data["resolved"] =
            json!({ "messages": { message.to_string(): world.message_json(target, true) } });
        drop(world);
        self.shared.interact(Kind::Menu, (channel, user), None, data)
    }

    /// Clicks a button of this copy of a message, whatever has become of the message since.
    pub fn click(&self, message: &Message, user: u64, label: &str) -> Interaction {
        let button = message.buttons.iter().find(|button| button.label == label);
        let button = button.unwrap_or_else(|| panic!("no {label:?} in {:?}", message.labels()));
        assert!(!button.disabled, "{label:?} is disabled");
        assert!(message.only_for.is_none_or(|viewer| viewer == user), "it is shown to another");
        let custom_id = button.custom_id.as_ref().expect("a button that is no link");
        let data = json!({ "component_type": 2, "custom_id": custom_id });
        self.shared.interact(Kind::Click, (message.channel, user), Some(message), data)
    }

    /// Fills in a form that has one input, as the person who opened it.
    pub fn submit(&self, modal: &Modal, text: &str) -> Interaction {
        self.submit_all(modal, &[text])
    }

    /// Fills in each input of a form, in order.
    pub fn submit_all(&self, modal: &Modal, texts: &[&str]) -> Interaction {
        assert_eq!(texts.len(), modal.inputs.len(), "one text for each input");
        let rows = modal.inputs.iter().zip(texts).map(|(input, text)| {
            let left_out = text.is_empty() && input["required"] == false;
            assert!(left_out || fits(input, text, 4000), "{} refuses {text:?}", input["label"]);
            let input = json!({ "type": 4, "custom_id": input["custom_id"], "value": text });
            json!({ "type": 1, "components": [input] })
        });
        let data = json!({ "custom_id": modal.custom_id, "components": rows.collect::<Vec<_>>() });
        let world = self.shared.lock();
        let Exchange { channel, user, source, .. } = world.exchanges[&modal.opener];
        let source = source.and_then(|id| world.message(id)).cloned();
        drop(world);
        self.shared.interact(Kind::Submit, (channel, user), source.as_ref(), data)
    }
}

fn registered<'a>(world: &'a World, channel: u64, kind: u8, name: &str) -> &'a Value {
    let channel = world.channel(channel);
    assert!(!channel.archived, "commands do not work in an archived thread");
    let mut commands = world.commands(channel.guild).iter();
    let command = commands.find(|command| command["type"] == kind && command["name"] == name);
    command.unwrap_or_else(|| panic!("the bot has not registered {name:?} in this guild"))
}

fn command_data(command: &Value) -> Value {
    json!({
        "id": command["id"], "name": command["name"], "type": command["type"],
        "guild_id": command["guild_id"],
    })
}

fn fits(field: &Value, text: &str, most: usize) -> bool {
    let allowed = length_bounds(field, most).expect("bounds were checked when they were sent");
    !text.is_empty() && allowed.contains(&text.chars().count())
}

/// A registered slash command, then each subcommand down to the one in use.
struct Usage(Vec<Value>);

impl Usage {
    fn of(world: &World, channel: u64, command: &str) -> Self {
        let mut words = command.split(' ');
        let name = words.next().unwrap_or_default();
        let mut usage = Self(vec![registered(world, channel, 1, name).clone()]);
        let is_subcommand = |option: &Value| option["type"] == 1 || option["type"] == 2;
        for word in words {
            let subcommand = usage.option(word).clone();
            assert!(is_subcommand(&subcommand), "{word} is no subcommand");
            usage.0.push(subcommand);
        }
        assert!(!usage.options().iter().any(is_subcommand), "/{command} needs a subcommand");
        usage
    }

    fn options(&self) -> &[Value] {
        items(&self.0[self.0.len() - 1]["options"])
    }

    fn option(&self, name: &str) -> &Value {
        self.options().iter().find(|option| option["name"] == name).unwrap_or_else(|| {
            let known: Vec<_> = self.options().iter().filter_map(|o| o["name"].as_str()).collect();
            panic!("the bot registered no {name:?} here, only {known:?}")
        })
    }

    /// An option with `text` as a value of its registered type.
    fn typed(&self, name: &str, text: &str) -> Value {
        let option = self.option(name);
        let parsed = serde_json::from_str::<Value>(text).ok();
        let value = match option["type"].as_u64() {
            Some(3) => fits(option, text, 6000).then(|| text.into()),
            Some(4) => parsed.filter(Value::is_i64),
            Some(5) => parsed.filter(Value::is_boolean),
            Some(10) => parsed.filter(Value::is_number),
            _ => None,
        };
        let choices = items(&option["choices"]);
        let offered = |value: &Value| choices.iter().any(|choice| choice["value"] == *value);
        let value = value.filter(|value| choices.is_empty() || offered(value));
        let value = value.unwrap_or_else(|| panic!("{name} does not take {text:?}"));
        json!({ "name": name, "type": option["type"], "value": value })
    }

    fn data(&self, given: Vec<Value>) -> Value {
        let mut data = command_data(&self.0[0]);
        data["options"] = self.0[1..].iter().rev().fold(given.into(), |options: Value, node| {
            json!([{ "name": node["name"], "type": node["type"], "options": options }])
        });
        data
    }
}
