use serde_json::{Value, json};
use serenity::all::{
    ActionRowComponent, ChannelId, CommandOptionType, CommandType, CreateActionRow,
    CreateAutocompleteResponse, CreateButton, CreateCommand, CreateCommandOption, CreateInputText,
    CreateInteractionResponse as Respond, CreateInteractionResponseFollowup as Followup,
    CreateInteractionResponseMessage as Say, CreateMessage, CreateModal, EditInteractionResponse,
    GuildId, InputTextStyle, ResolvedTarget,
};

use super::super::File;
use super::{Room, next, refusal};

/// A room with `/pact confirm task [file]` and a message command.
async fn room() -> Room {
    let room = Room::new().await;
    let option = |kind, name| CreateCommandOption::new(kind, name, "Described");
    let confirm = option(CommandOptionType::SubCommand, "confirm")
        .add_sub_option(
            option(CommandOptionType::String, "task").required(true).set_autocomplete(true),
        )
        .add_sub_option(option(CommandOptionType::Attachment, "file"));
    let commands = vec![
        CreateCommand::new("pact").description("Described").add_option(confirm),
        CreateCommand::new("Make this a task").kind(CommandType::Message),
    ];
    GuildId::new(room.guild).set_commands(&room.http, commands).await.unwrap();
    room
}

#[tokio::test]
async fn a_deferred_slash_command_keeps_its_visibility() {
    let room = room().await;
    let Room { discord, http, .. } = &room;
    let thread = discord.open_thread(discord.say(room.team, room.ada, "root"), room.ada, "aside");
    let mut bot = room.connect().await;

    let file = [("file", File::new("plan.png", "pixels"))];
    let asked =
        discord.slash_with_files(thread, room.ada, "pact confirm", &[("task", "T1")], &file);
    let command = next!(bot, InteractionCreate).interaction.command().unwrap();
    assert_eq!(command.user.id, room.ada);
    assert_eq!(command.channel.as_ref().unwrap().parent_id.unwrap(), room.team);
    assert_eq!(command.data.options()[0].name, "confirm");
    assert_eq!(command.data.resolved.attachments.values().next().unwrap().filename, "plan.png");

    command.defer_ephemeral(http).await.unwrap();
    assert!(asked.so_far().unwrap().messages[0].is_loading());
    command.create_followup(http, Followup::new().content("@everyone private")).await.unwrap();
    let answer = asked.answer().await;
    assert!(answer.is_ephemeral() && answer.messages[0].pinged.is_empty());
    command.edit_response(http, EditInteractionResponse::new().content("edited")).await.unwrap();
    command.create_followup(http, Followup::new().content("public")).await.unwrap();
    assert_eq!(asked.reply("public").await.text(), "edited\npublic");
    assert_eq!(next!(bot, MessageCreate).message.content, "public");
    assert_eq!(discord.messages(thread).len(), 1);

    assert_eq!(discord.violations(), [""; 0]);
    assert_eq!(refusal(command.defer(http).await), (400, 40060));
}

#[tokio::test]
async fn a_stale_button_opens_a_form_that_updates_the_card() {
    let room = room().await;
    let Room { discord, http, .. } = &room;
    let card =
        CreateMessage::new().content("v1").button(CreateButton::new("object:1").label("Object"));
    ChannelId::new(room.team).send_message(http, card).await.unwrap();
    let card = discord.wait_for(room.team, "v1").await;
    let mut bot = room.connect().await;

    let clicked = discord.click(&card, room.ada, "Object");
    let click = next!(bot, InteractionCreate).interaction.message_component().unwrap();
    let input = CreateInputText::new(InputTextStyle::Paragraph, "Why?", "why");
    let form = |title: &str| {
        let rows = vec![CreateActionRow::InputText(input.clone())];
        Respond::Modal(CreateModal::new("form", title).components(rows))
    };
    assert_eq!(refusal(click.create_response(http, form(&"t".repeat(46))).await), (400, 50035));
    click.create_response(http, form("Object")).await.unwrap();

    let submitted = discord.submit(&clicked.answer().await.modal.unwrap(), "Too soon");
    let submit = next!(bot, InteractionCreate).interaction.modal_submit().unwrap();
    let typed = &submit.data.components[0].components[0];
    assert!(
        matches!(typed, ActionRowComponent::InputText(i) if i.value == Some("Too soon".into()))
    );
    assert_eq!(refusal(submit.create_response(http, form("Again")).await), (400, 50035));
    let update = Respond::UpdateMessage(Say::new().content("v2").components(Vec::new()));
    submit.create_response(http, update).await.unwrap();
    assert!(submitted.answer().await.updated.unwrap().buttons.is_empty());
    next!(bot, MessageUpdate);

    let stale = discord.click(&card, room.ada, "Object");
    let click = next!(bot, InteractionCreate).interaction.message_component().unwrap();
    assert_eq!((click.data.custom_id.as_str(), click.message.content.as_str()), ("object:1", "v2"));
    click.create_response(http, Respond::Acknowledge).await.unwrap();
    assert!(stale.answer().await.is_silent());
}

#[tokio::test]
async fn autocomplete_and_message_commands_take_only_their_own_responses() {
    let room = room().await;
    let Room { discord, http, .. } = &room;
    let wish = discord.say(room.team, room.ada, "a waitlist, please");
    let mut bot = room.connect().await;

    let typing = discord.autocomplete(room.team, room.ada, "pact confirm", &[("task", "T")]);
    let asked = next!(bot, InteractionCreate).interaction.autocomplete().unwrap();
    assert_eq!(asked.data.autocomplete().unwrap().value, "T");
    assert_eq!(refusal(asked.defer(http).await), (400, 50035));
    let choices = CreateAutocompleteResponse::new().add_string_choice("T1 Waitlist", "T1");
    asked.create_response(http, Respond::Autocomplete(choices)).await.unwrap();
    assert_eq!(typing.answer().await.choices, [("T1 Waitlist".into(), "T1".into())]);

    let picked = discord.message_command(room.ada, "Make this a task", wish);
    let command = next!(bot, InteractionCreate).interaction.command().unwrap();
    assert!(matches!(command.data.target(), Some(ResolvedTarget::Message(m)) if m.id == wish));
    assert_eq!(refusal(command.create_response(http, Respond::Acknowledge).await), (400, 50035));
    discord.shared.change(|world| {
        world.exchange_mut(picked.id).sent -= super::super::interactions::FIRST_RESPONSE;
    });
    assert_eq!(refusal(command.defer(http).await), (404, 10062));
}

#[tokio::test]
async fn malformed_commands_are_not_registered() {
    let Room { discord, guild, http, .. } = Room::new().await;
    let option = |name: &str, kind: u8, required: bool| {
        json!({
            "name": name, "description": "d", "type": kind, "required": required,
        })
    };
    let with =
        |options: Vec<Value>| json!({ "name": "pact", "description": "d", "options": options });
    for command in [
        json!({ "name": "Pact", "description": "d" }),
        json!({ "name": "pact", "description": "d".repeat(101) }),
        json!({ "name": "Menu", "type": 3, "description": "d" }),
        with(vec![option("a", 3, false), option("b", 3, true)]),
        with(vec![option("a", 3, false), option("a", 3, false)]),
        with(vec![option("a", 1, false), option("b", 3, false)]),
        with((0..26).map(|n| option(&format!("c{n}"), 1, false)).collect()),
    ] {
        let sent = http.create_guild_commands(guild.into(), &[&command]).await;
        assert_eq!(refusal(sent), (400, 50035), "{command}");
    }
    assert!(discord.look(|world| world.commands(guild).is_empty()));
}

#[tokio::test]
#[should_panic(expected = "/pact confirm needs \"task\"")]
async fn a_person_cannot_leave_out_a_required_option() {
    let room = room().await;
    room.discord.slash(room.team, room.ada, "pact confirm", &[]);
}
