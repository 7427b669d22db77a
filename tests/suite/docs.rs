//! Keeps the manual true.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pactroom::kernel::grammar::Grammar;
use pactroom::rooms::{close, court, delivery};

use crate::support::office::BINARY;

fn path(inside: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(inside)
}

fn printed_by(args: &[&str]) -> String {
    let mut command = Command::new(BINARY);
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).args(args);
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

fn room_reference(kind: &str, grammar: &Grammar) -> String {
    let rows = grammar.verbs.iter().map(|verb| {
        let files = if verb.takes_files { ". Takes files." } else { "" };
        format!("| `{}` | {}{files} |\n", grammar.usage(verb), verb.about)
    });
    format!(
        "## In a [{kind}]({kind}.md) room\n\n| Command | Does |\n|---|---|\n{}\n",
        rows.collect::<String>()
    )
}

#[test]
fn the_command_reference_is_what_the_code_declares() {
    let rooms = [
        room_reference("delivery", &Grammar::of::<delivery::command::Command>()),
        room_reference("court", &Grammar::of::<court::command::Command>()),
        room_reference("close", &Grammar::of::<close::command::Command>()),
    ];
    let expected = format!(
        "# Commands\n\nA test writes this page from the commands' declarations.\n\n{}\
         ## On the host\n\n`pactroom VERB --help` gives each verb's options.\n\n```text\n{}```\n",
        rooms.concat(),
        printed_by(&["-h"])
    );
    let page = path("docs/commands.md");
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        fs::write(&page, &expected).unwrap();
    }
    assert!(fs::read_to_string(page).unwrap() == expected, "run this with INSTA_UPDATE=always");
}

#[test]
fn the_readme_shows_cards_that_the_demo_really_prints() {
    let without_hashes = |line: &str| {
        let is_hash =
            |word: &&str| word.trim_end_matches(':').len() == 12 && word.contains(char::is_numeric);
        line.split_whitespace().filter(|word| !is_hash(word)).collect::<Vec<_>>().join(" ")
    };
    let printed: Vec<_> = printed_by(&["demo"]).lines().map(without_hashes).collect();
    let readme = fs::read_to_string(path("README.md")).unwrap();
    let shown: Vec<_> =
        readme.lines().filter(|line| line.starts_with('│')).map(without_hashes).collect();
    assert!(shown.len() > 20);
    for line in shown {
        assert!(printed.contains(&line), "the demo does not print {line:?}");
    }
}

#[test]
fn install_instructions_include_python3_venv_and_device_login() {
    for file in ["README.md", "docs/agents.md", "src/demo/going_live.txt"] {
        let text = fs::read_to_string(path(file)).unwrap();
        let apt_command = text.lines().find(|line| line.contains("apt install")).unwrap();
        assert!(apt_command.contains("python3-venv"), "{file}: {apt_command}");
        for expected in ["codex login --device-auth", "security settings"] {
            assert!(text.contains(expected), "{file} lacks {expected:?}");
        }
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let pages = fs::read_dir(path("docs")).unwrap().map(|page| page.unwrap().path());
    for page in pages.chain([path("README.md")]) {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(page.with_file_name(target).exists(), "{} links to {target}", page.display());
        }
    }
}
