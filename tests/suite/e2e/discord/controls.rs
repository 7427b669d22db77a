//! Forms, suggestions, the message menu, mentions and attachments.

use super::*;
use crate::support::discord::File;

/// One red pixel.
const PNG: &str = "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de0000000c4944\
                   4154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082";

async fn fill_in(office: &Office, card: &Message, (person, button): (u64, &str), text: &str) {
    let form = office.discord.click(card, person, button).answer().await.modal.unwrap();
    assert!(office.discord.submit(&form, text).answer().await.is_silent());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn decisions_objections_and_rework_need_only_buttons_and_forms() {
    let office = Office::new().await;
    let Office { discord, model, lead, client, operations, .. } = &office;
    let mut plan = answers::plan(&[]);
    plan["open_decisions"] = json!([{
        "id": "D1",
        "question": "How formal?",
        "owners": ["client", "operations"],
        "options": ["Stiff", "Breezy"],
    }]);
    model.script("planner", Turn::new().answer(plan));
    let _bot = office.serve().await;
    office.pact(*lead, "start Greet visitors");

    let decision = office.next("Decision D1").await;
    discord.click(&decision, *client, "2: Breezy");
    fill_in(&office, &decision, (*operations, "Something else"), "Polite, and short").await;
    let brief = office.next("/pact confirm T1 v2").await;
    let prompt = &model.turns("planner")[1].prompt;
    assert!(prompt.contains("Breezy") && prompt.contains("Polite, and short"));

    fill_in(&office, &brief, (*client, "Object"), "Too plain.\nTry *harder*").await;
    assert!(office.next("objects to").await.contains("> Too plain.\n> Try \\*harder\\*"));
    discord.click(&brief, *client, "Confirm v2");
    discord.click(&brief, *operations, "Confirm v2");

    let summary = office.next("Delivery of v2").await;
    let reworking = hold(&office, "builder");
    fill_in(&office, &summary, (*lead, "Rework"), "Add a comma").await;
    reworking.reached().await;
    assert!(model.turns("builder")[1].prompt.contains("Add a comma"));
    let withdrawn = office.next("Withdrawn.").await;
    assert_eq!((withdrawn.buttons.len(), withdrawn.files.len()), (0, summary.files.len()));
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn any_message_can_become_a_task_whose_id_is_then_suggested() {
    let office = Office::new().await;
    let Office { discord, team, lead, client, operations, .. } = &office;
    let _bot = office.serve().await;
    let wish = discord.say(*team, *operations, "We should greet visitors");

    discord.message_command(*client, "Make this a task", wish);
    let request = office.next("> We should greet visitors").await;
    let refused = discord.click(&request, *client, "Start").reply("Only the lead").await;
    assert!(refused.is_ephemeral());
    discord.click(&request, *lead, "Start");
    office.next("Brief v1").await;

    let suggested = async |typed| {
        let choices = discord.autocomplete(*team, *client, "pact brief", &[("task", typed)]);
        choices.answer().await.choices.into_iter().map(|(_, id)| id).collect::<Vec<_>>()
    };
    assert_eq!(suggested("GREET").await, ["T1"]);
    assert_eq!(suggested("t").await, ["T1"]);
    assert!(suggested("T2").await.is_empty());
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn the_bots_role_is_the_bot_and_a_namesake_is_not() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    let namesake = discord.user("PactRoom");
    let _bot = office.serve().await;

    discord.say(*team, *client, &format!("<@{namesake}> mine"));
    let asked =
        discord.say(*team, *client, &format!("<@&{}>\u{A0}Mine.", discord.bot_role(office.guild)));

    assert!(reply_to(&office, *team, asked).await.contains("Nothing is waiting"));
    assert_eq!(showing(&office, "Nothing is waiting").len(), 1);
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn typed_and_slash_attachments_reach_the_planner_and_the_builder() {
    let office = Office::new().await;
    let Office { discord, model, team, lead, .. } = &office;
    let image = |name| File::new(name, hex::decode(PNG).unwrap());
    let building = hold(&office, "builder");
    let _bot = office.serve().await;

    discord.say_with_files(*team, *lead, "/pact start Greet", &[File::new("a.pdf", "%PDF-1.7")]);
    office.next("cannot read `a.pdf`").await;
    let files = [File::new("names.txt", "Ada Lovelace"), image("door.png")];
    discord.say_with_files(*team, *lead, "/pact start Greet visitors", &files);
    office.offered("confirm", "T1").await;
    let files = [("file", File::new("more.md", "Grace Hopper")), ("file2", image("hall.png"))];
    discord.slash_with_files(
        *team,
        *lead,
        "pact change",
        &[("task", "T1"), ("text", "More")],
        &files,
    );
    office.confirm("T1").await;
    building.reached().await;

    for seen in [&model.turns("planner")[1], &model.turns("builder")[0]] {
        assert!(seen.prompt.contains("Ada Lovelace") && seen.prompt.contains("Grace Hopper"));
        assert_eq!(seen.images.len(), 2);
    }
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn slash_option_with_a_space_stays_one_value() {
    let office = crate::support::finance::office().await;
    let _bot = office.serve().await;
    let file = crate::support::discord::File::new("close.csv", pactroom::demo::month_end::PACKAGE);
    let Office { discord, team, lead, .. } = &office;
    let check = discord.slash_with_files(
        *team,
        *lead,
        "close check",
        &[("period", "Oct 2026")],
        &[("file", file)],
    );
    let answer = check.answer().await.text();
    assert!(answer.contains("2026-10") && !answer.contains("Nothing was recorded"), "{answer}");
    let export = discord.slash(*team, *lead, "close export", &[("case", "Oct 2026")]);
    export.reply("2026-10").await;
    // The second word must not spill into the next option.
    let spilled = discord.slash(
        *team,
        *lead,
        "close comment",
        &[("case", "EX-003 EX-007"), ("text", "Late")],
    );
    spilled.reply("does not fit there").await;
}

#[tokio::test]
#[ignore = "needs tests/run"]
async fn events_that_serenity_cannot_parse_are_handled() {
    let office = Office::new().await;
    let Office { discord, team, client, .. } = &office;
    [*client, discord.bot_id()].into_iter().for_each(|account| discord.decorate_avatar(account));
    let _bot = office.serve().await;
    let brief = first_brief(&office).await;
    let suggestions = discord.autocomplete(*team, *client, "pact brief", &[("task", "")]);
    assert_eq!(suggestions.answer().await.choices.len(), 1);
    discord.slash(*team, *client, "pact brief", &[("task", "T1")]).reply("Brief v1").await;
    let form = discord.click(&brief, *client, "Object").answer().await.modal.unwrap();
    discord.submit(&form, "Not like that");
    office.next("Not like that").await;

    let talk = discord.say(*team, *client, "Old wording");
    discord.edit(talk, "New wording");
    discord.message_command(*client, "Make this a task", talk);
    assert!(office.next("take Q1").await.contains("New wording"));
    let stale =
        sqlx::query_scalar("SELECT count(*) FROM remarks WHERE remark LIKE '%Old wording%'");
    assert_eq!(stale.fetch_one(&mut database(&office).await).await.ok(), Some(0));
}
