//! Writes a conversation down as people would see it, with stable names for hashes.

use std::fmt::Write;

use pactroom::engine::outbox::transport::Part;

use super::PEOPLE;

#[derive(Default)]
pub struct Transcript {
    unread: String,
    pub has_unread_reply: bool,
    hashes: Vec<String>,
}

impl Transcript {
    pub fn person(&mut self, heading: &str, text: &str) {
        writeln!(self.unread, "{heading} {}\n", text.replace('\n', "\n    ")).unwrap();
    }

    pub fn bot(&mut self, heading: &str, part: &Part) {
        self.has_unread_reply = true;
        let pings = part.ping.iter().map(|person| format!(", pings <@{person}>"));
        let buttons = part.buttons.iter().map(|button| format!("[{}]", button.label));
        let files = part.files.iter().map(|file| format!("📎{}", file.name));
        let end = buttons.chain(files).collect::<Vec<_>>().join(" ");
        writeln!(self.unread, "{heading}{}:", pings.collect::<String>()).unwrap();
        for line in part.text.lines().chain(end.lines()) {
            writeln!(self.unread, "{}", format!("    {line}").trim_end()).unwrap();
        }
        self.unread.push('\n');
    }

    pub fn read(&mut self) -> String {
        self.has_unread_reply = false;
        let text = std::mem::take(&mut self.unread);
        let named = |text: String, who: &super::Player| {
            text.replace(&format!("<@{}>", who.id), &format!("@{}", who.name))
        };
        let text = PEOPLE.iter().fold(text, named);
        self.stable(text.trim_end())
    }

    /// Commit ids depend on the time, so each hash becomes `hash1`, `hash2` and so on.
    pub fn stable(&mut self, text: &str) -> String {
        let words = text.split_inclusive(|one: char| !one.is_ascii_alphanumeric());
        words.map(|word| self.stable_word(word)).collect()
    }

    fn stable_word(&mut self, word: &str) -> String {
        let digits = word.bytes().take_while(u8::is_ascii_hexdigit).count();
        if ![12, 40, 64].contains(&digits) {
            return word.into();
        }
        if !self.hashes.iter().any(|known| *known == word[..12]) {
            self.hashes.push(word[..12].into());
        }
        let number = self.hashes.iter().position(|known| *known == word[..12]).unwrap() + 1;
        format!("hash{number}{}", &word[digits..])
    }
}
