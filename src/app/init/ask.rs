//! Answers come from flags, else from the terminal, else from defaults.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};

use clap::{Arg, ArgAction, ArgMatches, Command};
use dialoguer::{Input, Password};

use crate::app::AppError;
use crate::app::kinds::KINDS;
use crate::kernel::secrets::Secrets;

#[derive(Clone, Copy)]
pub struct Question {
    pub flag: &'static str,
    /// What `--help` calls the flag's value.
    pub value: &'static str,
    pub prompt: &'static str,
}

impl Question {
    pub(super) const SERVER: Self =
        Self { flag: "server", value: "NAME", prompt: "The Discord server" };
    pub(super) const KIND: Self = Self { flag: "kind", value: "KIND", prompt: "The kind of room" };
    pub(super) const ROOM: Self = Self { flag: "room", value: "NAME", prompt: "The room's name" };
    pub const SEATS: Self = Self {
        flag: "seat",
        value: "SEAT=NAMES",
        prompt: "The seats, which are the interests that must each sign, such as client",
    };
    pub const TEAM: Self =
        Self { flag: "team", value: "CHANNEL", prompt: "The channel where people decide" };
    pub const ENGINE: Self =
        Self { flag: "engine", value: "CHANNEL", prompt: "The channel where agents report" };

    fn all() -> Vec<Self> {
        let mut all = vec![Self::SERVER, Self::KIND, Self::ROOM];
        for question in KINDS.iter().flat_map(|kind| kind.questions()) {
            if all.iter().all(|known| known.flag != question.flag) {
                all.push(*question);
            }
        }
        all
    }
}

/// The answers on the command line: one flag for each question of any kind.
#[derive(Clone, Default)]
pub struct Flags(BTreeMap<&'static str, Vec<String>>);

impl clap::Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(Question::all().into_iter().map(|Question { flag, value, prompt }| {
            let arg = Arg::new(flag).long(flag).value_name(value).help(prompt);
            let action = if value.ends_with("NAMES") { ArgAction::Append } else { ArgAction::Set };
            arg.action(action).help_heading("Answers")
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |question: Question| {
            Some((question.flag, matches.get_many(question.flag)?.cloned().collect()))
        };
        Ok(Self(Question::all().into_iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub(super) flags: &'a Flags,
    pub(super) may_ask: bool,
    pub(super) secrets: &'a Secrets,
}

impl Asker<'_> {
    /// Gives what `resolve` makes of the answer. If it fails, a person is told why and asked again.
    pub async fn answer<T>(
        &self,
        question: &Question,
        default: Option<&str>,
        resolve: impl AsyncFn(&str) -> Result<T, AppError>,
    ) -> Result<T, AppError> {
        let Question { flag, value, prompt } = question;
        let given = self.given(question).map(|given| given.join(","));
        if given.is_none() && self.may_ask {
            return self.ask(prompt, default, resolve).await;
        }
        let missing = || AppError::Failed(format!("{prompt}: say so with --{flag} {value}"));
        let answer = given.as_deref().or(default).ok_or_else(missing)?;
        resolve(answer.trim()).await.map_err(|error| match error {
            AppError::Failed(why) => AppError::Failed(format!("--{flag}: {why}")),
            other => other,
        })
    }

    pub(super) fn given(&self, question: &Question) -> Option<&[String]> {
        self.flags.0.get(question.flag).map(Vec::as_slice)
    }

    /// A flag that was given, although only other kinds ask for it.
    pub(super) fn stray_flag(&self, asked: &[Question]) -> Option<&str> {
        let asked = || [Question::SERVER, Question::KIND, Question::ROOM].iter().chain(asked);
        self.flags.0.keys().copied().find(|flag| asked().all(|question| question.flag != *flag))
    }

    pub(super) async fn ask<T>(
        &self,
        prompt: &str,
        default: Option<&str>,
        resolve: impl AsyncFn(&str) -> Result<T, AppError>,
    ) -> Result<T, AppError> {
        loop {
            match resolve(line(prompt, default)?.trim()).await {
                Err(AppError::Failed(why)) => eprintln!("  {}", self.secrets.redact(&why)),
                resolved => return resolved,
            }
        }
    }
}

pub(super) fn line(prompt: &str, default: Option<&str>) -> io::Result<String> {
    let input = Input::<String>::new().with_prompt(prompt);
    let input = match default {
        Some(default) => input.default(default.into()).show_default(!default.is_empty()),
        None => input,
    };
    Ok(input.interact_text()?)
}

pub(super) fn secret(prompt: &str) -> io::Result<String> {
    Ok(Password::new().with_prompt(prompt).allow_empty_password(true).interact()?)
}

/// Lists `choices`, and gives the place of the one whose number is typed.
pub(super) fn choose(prompt: &str, choices: &[String]) -> io::Result<usize> {
    for (number, choice) in (1..).zip(choices) {
        eprintln!("  {number}. {choice}");
    }
    loop {
        match line(prompt, (choices.len() == 1).then_some("1"))?.trim().parse::<usize>() {
            Ok(number) if (1..=choices.len()).contains(&number) => return Ok(number - 1),
            _ => eprintln!("  Type a number from 1 to {}.", choices.len()),
        }
    }
}
