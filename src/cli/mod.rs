//! The command line: verbs and exit codes.

mod controls;
mod logging;
mod records;

use std::cell::OnceCell;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing::level_filters::LevelFilter;

use self::logging::Log;
use crate::app::config::Config;
use crate::app::{AppError, doctor, init, serve, service};
use crate::demo;
use crate::kernel::secrets::Secrets;
use crate::tools::environment::{get_host_network_variables, register_credentials};

/// `EX_CONFIG`: systemd is told not to restart on it.
const NEEDS_THE_OPERATOR: u8 = 78;

const GETTING_STARTED: &str = "\
New here?
  pactroom demo                 see a whole task, with no account
  pactroom init                 connect a Discord bot and make a room
  pactroom doctor               check every link
  pactroom service --install    keep it running (or, for now: pactroom serve)

`pactroom help VERB` says more about each.
Exit codes: 0 done, 1 failed, 2 usage, 78 a fault that a restart will not mend.";

const INIT_EXAMPLES: &str = "\
NAMES are Discord names, @usernames or ids, with commas between them. A CHANNEL is a name or an
id; one that does not exist is made, private to the room's people.

Examples:
  pactroom init
  pactroom init --yes --lead Lena
  pactroom init --yes --room shop --lead Lena --seat client=Clara --seat operations=Omar,Olga \\
      --repo git@github.com:studio/shop.git

Without a terminal, or with --yes, the token comes from DISCORD_TOKEN.";

/// Agents propose, people sign, and the gate is code.
///
/// PactRoom is a Discord bot. People confirm an exact brief, Codex agents build and review it,
/// and a person accepts the exact commit. No verb here signs anything: only a person's Discord
/// account does.
#[derive(Parser)]
#[command(name = "pactroom", version, after_help = GETTING_STARTED)]
struct Cli {
    /// The config file [default: ~/.config/pactroom/config.toml, then /etc/pactroom/config.toml]
    #[arg(long, global = true, env = "PACTROOM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Play a scripted story in the terminal, with no account
    Demo(demo::Options),
    /// Connect a Discord bot and make a room; run it again to add another
    ///
    /// Asks for the bot's token and keeps it in a private file beside the config file. Prints the
    /// link that invites the bot, finds people by name, and makes or reuses the room's channels.
    /// A flag answers its question in advance.
    #[command(after_long_help = INIT_EXAMPLES)]
    Init(init::Options),
    /// Check every link, and say how to mend what is broken
    ///
    /// Posts one quiet message in each room, spends one short model turn (and one more for each
    /// role with its own model), and runs each project's tests. It works while the bot runs.
    /// With sudo, it checks the service from within the service's own walls. Exits 1 on a fault.
    Doctor,
    /// Run the bot
    ///
    /// SIGTERM or Ctrl-C stops it, and unfinished jobs resume at the next start. SIGHUP applies a
    /// changed config file; a wrong one leaves the old one in force. `state_dir`, `api_url` and
    /// the bot token change only with a restart. With no config file, this runs `init` first.
    Serve {
        /// Only read the config file, and say what is wrong with it
        #[arg(long)]
        check: bool,
    },
    /// Print the systemd unit, or install it
    Service {
        /// Move the config, secrets and state to a user of their own, and start the service
        ///
        /// Run it without sudo, as the user who ran `init`: it asks for sudo itself. Run it again
        /// from a newer binary to upgrade.
        #[arg(long)]
        install: bool,
        /// Sign Codex in to ChatGPT as the service's user, and restart the service
        ///
        /// First enable device code login in ChatGPT's security settings.
        #[arg(long, conflicts_with = "install")]
        login: bool,
    },
    /// Run the month-end controls on a CSV or XLSX file, without Discord
    ///
    /// Prints the rows that have findings, and the totals. Exits 0 whenever the file could be read.
    Controls(controls::Options),
    #[command(flatten)]
    Records(records::Verb),
    /// Print a script that completes verbs and flags in your shell
    #[command(after_help = "For bash, put this in ~/.bashrc:  source <(pactroom completions bash)")]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    crate::tools::memory::share_one_heap();
    let cli = Cli::parse();
    let secrets = Secrets::default();
    register_credentials(&get_host_network_variables(), &secrets);
    let is_serving = matches!(cli.verb, Verb::Serve { .. });
    let log = Log::start(&secrets, if is_serving { LevelFilter::INFO } else { LevelFilter::WARN });
    match run(&cli, &secrets, &log) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has seen enough.
        Err(AppError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            log.last_words(&error.to_string());
            ExitCode::from(if error.needs_the_operator() { NEEDS_THE_OPERATOR } else { 1 })
        }
    }
}

fn run(cli: &Cli, secrets: &Secrets, log: &Log) -> Result<(), AppError> {
    let (named, state_in_use) = (cli.config.as_deref(), OnceCell::new());
    let config = || {
        Config::find(named).inspect(|config| _ = state_in_use.get_or_init(|| config.state.clone()))
    };
    // The engine has this thread to itself; jobs and mail share the workers.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let done = runtime.block_on(async {
        match &cli.verb {
            Verb::Demo(options) => demo::run(options, config, secrets).await,
            Verb::Init(options) => say(init::init(&Config::place(named), options, secrets).await?),
            Verb::Doctor => match config() {
                Ok(config) if is_roots_visit(&config) => Err(service::doctor()),
                config => doctor::doctor(config, secrets).await,
            },
            Verb::Serve { check: true } => say(config()?.summary()),
            Verb::Serve { check: false } => set_up_and_serve(named, secrets).await,
            Verb::Service { install: true, .. } => service::install(named, secrets).await,
            Verb::Service { login: true, .. } => service::log_in(named).await,
            Verb::Service { .. } => say(service::UNIT.trim_end()),
            Verb::Controls(options) => controls::run(options, config),
            Verb::Records(verb) => records::run(verb, config).await,
            Verb::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "pactroom", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
        }
    });
    log.hush();
    runtime.shutdown_background();
    state_in_use.get().map_or(Ok(()), service::hand_back)?;
    done
}

async fn set_up_and_serve(named: Option<&Path>, secrets: &Secrets) -> Result<(), AppError> {
    let file = Config::place(named);
    if !file.exists() && init::has_terminal() {
        eprintln!("There is no {} yet, so `pactroom init` runs first.", file.display());
        init::init(&file, &init::Options::default(), secrets).await?;
    }
    let config = Config::find(named)?;
    if is_roots_visit(&config) {
        let why = "this config is the service's. Run `sudo systemctl start pactroom`";
        return Err(AppError::Failed(why.into()));
    }
    serve::serve(&config, secrets).await
}

fn is_roots_visit(config: &Config) -> bool {
    service::is_root() && service::owns(config)
}

fn say(text: impl std::fmt::Display) -> Result<(), AppError> {
    Ok(writeln!(io::stdout(), "{text}")?)
}
