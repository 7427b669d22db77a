//! The config file: its messages, the ways that people save it, and its page in the docs.

use std::fs;

use pactroom::app::config::Config;
use pactroom::app::kinds::KINDS;

const PAGE: &str = include_str!("../../../../docs/configuration.md");
const ROOM: &str = "[rooms.workshop]\nteam = 1001\nengine = 1002\nleads = [2001]\n\
                    stakeholders = { client = [2002], operations = [2003] }\n";

fn complaint(text: &str) -> String {
    let refused = Config::parse("/etc/pactroom/config.toml".as_ref(), text).err();
    refused.unwrap_or_else(|| panic!("this was accepted:\n{text}")).to_string()
}

#[test]
fn each_mistake_names_its_line_and_the_remedy() {
    let second = ROOM.replace("workshop", "blog");
    let repo = "repo = 'shop'\nbranch = 'main'\n";
    let mistakes = [
        String::new(),
        format!("stat_dir = 'state'\n{ROOM}"),
        format!("[discord]\ntoken = 'a-secret'\n{ROOM}"),
        format!("[discord]\napi_url = 'localhost'\n{ROOM}"),
        format!("[agents]\ntimeout = '45'\n{ROOM}"),
        format!("[limits]\ntokens_per_day = 0\n{ROOM}"),
        ROOM.replace("workshop", "'my room'"),
        ROOM.replace("engine = 1002\n", ""),
        ROOM.replace("1001", "'#general'"),
        ROOM.replace("1001", "“1001”"),
        ROOM.replace("2001", "123456789012345678"),
        ROOM.replace("[2001]", "2001"),
        ROOM.replace("[2001]", "[]"),
        ROOM.replace("1002", "1001"),
        ROOM.replace("2003", "2002"),
        format!("{ROOM}team = 1003"),
        format!("{ROOM}repo = 'shop'"),
        format!("{ROOM}repo = 'https://me:a-secret@example.com/shop.git'\nbranch = 'main'"),
        format!("{ROOM}roles.bulder = 'Be brief.'"),
        format!("{ROOM}{}", second.replace("1001", "1003")),
        format!("{ROOM}{repo}{}{repo}", second.replace("100", "300")),
    ];
    let messages = mistakes.map(|text| complaint(&text)).join("\n\n");
    assert!(!messages.contains("a-secret"));
    insta::assert_snapshot!(messages);
    assert!(complaint(&format!("{ROOM}kind = 'party'")).contains("line 6: `party` is no kind"));
    assert!(complaint(&format!("{ROOM}[agents.bulder]")).contains("line 6: [agents.bulder] names"));
}

#[test]
fn key_pasted_into_api_key_env_is_not_echoed() {
    let message = complaint(&format!("{ROOM}[agents.builder]\napi_key_env = 'sk-canary'"));
    assert!(message.contains("not the key itself") && !message.contains("canary"), "{message}");
}

#[test]
fn the_file_reads_the_same_however_it_was_saved() {
    let windows = ROOM.replace('\n', "\r\n");
    let notepad_unicode =
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let quoted = ROOM.replace("1001", "\"1001\"").replace("2002", "' 2002 '");
    let texts = [format!("\u{feff}{windows}"), windows, quoted, ROOM.trim().replace(' ', "\t")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([notepad_unicode]) {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let (_, room) = Config::find(Some(file.path())).unwrap().rooms.remove(0);
        assert_eq!(room.channels().iter().map(|id| id.0).collect::<Vec<_>>(), [1001, 1002]);
        assert_eq!(room.people().iter().map(|id| id.0).collect::<Vec<_>>(), [2001, 2002, 2003]);
    }
}

#[test]
fn the_examples_in_the_docs_parse() {
    let examples: Vec<_> = PAGE.split("```toml\n").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples.iter().filter_map(|rest| rest.split("```").next()) {
        Config::parse("/etc/pactroom/config.toml".as_ref(), example).unwrap();
    }
}

/// The message for an unknown key lists the known ones.
#[test]
fn the_docs_name_every_key() {
    let tables = ["", "[discord]", "[agents]", "[agents.builder]", "[limits]"].map(String::from);
    let rooms = KINDS.iter().map(|kind| format!("[rooms.a]\nkind = '{}'", kind.name()));
    let inner = ["tests", "github"].map(|table| format!("[rooms.a.{table}]"));
    for table in tables.into_iter().chain(rooms).chain(inner) {
        let message = complaint(&format!("{table}\nunheard_of = 1"));
        let (_, known) = message.split_once("expected").unwrap_or_else(|| panic!("{message}"));
        let keys: Vec<_> = known.split('`').skip(1).step_by(2).collect();
        assert!(!keys.is_empty(), "{message}");
        for key in keys {
            assert!(PAGE.contains(&format!("`{key}`")), "the page lacks `{key}` of {table}");
        }
    }
}
