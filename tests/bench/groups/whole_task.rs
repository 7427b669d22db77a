//! A task with an instant model, beside a shell script that runs the same Codex and tests.

use std::fs;
use std::time::{Duration, Instant};

use crate::Bench;
use crate::contender::{Contender, Running, field};
use crate::samples::{Samples, medians};
use crate::support::model::{Gate, Turn};
use crate::support::office::Office;
use crate::table::{Row, Target};
use crate::task::{self, ROLES};

const ROUNDS: usize = 5;
/// The steps of a task. Each role is a shell function, defined above these lines.
const STEPS: &str = r#"set -e
rm -rf script && mkdir -p script/project script/home script/old && cd script/project
planner
builder
python3 -B -m unittest
cp test_*.py ../old
(cd ../old && ! python3 -B -m unittest)
reviewer
steward
"#;

enum Side {
    Script,
    PactRoom,
}

pub async fn run(bench: &Bench) {
    let office = Office::new().await;
    let bot = Contender::pactroom(&office).start().await;
    let (functions, _) = tokio::join!(roles_as_functions(&office, &bot), task::deliver(&office, 1));
    fs::write(office.path("task.sh"), functions + STEPS).unwrap();

    let (mut numbers, mut to_builder) = (2.., Vec::new());
    let time = async |side: &Side| match side {
        Side::Script => run_script(&office).await,
        Side::PactRoom => {
            let next = office.model.turns("builder").len() + 1;
            let asked = async {
                office.model.started("builder", next).await;
                Instant::now()
            };
            let (task, asked) =
                tokio::join!(task::deliver(&office, numbers.next().unwrap()), asked);
            to_builder.push(asked - task.confirmed);
            task.took()
        }
    };
    let [script, ours] = medians(ROUNDS, &[Side::Script, Side::PactRoom], time).await;
    for role in ROLES {
        assert_eq!(office.model.turns(role).len(), 1 + 2 * ROUNDS, "the {role}'s turns");
    }
    let to_builder = Samples::from_iter(to_builder).median();
    bench.table.add(Row::new("Last confirmation to the builder's first request", to_builder));
    let row = Row::new("A whole task, instant model", ours).beside("shell script", script);
    bench.table.add(row.target(Target::AtMost(1.25)));
}

/// Holds each role's next turn, to copy the very command that PactRoom is running for it.
async fn roles_as_functions(office: &Office, bot: &Running) -> String {
    let mut functions = String::new();
    let gates = ROLES.map(|role| {
        let gate = Gate::default();
        task::precede_turns(office, role, Turn::new().hold(&gate));
        gate
    });
    for (role, gate) in ROLES.into_iter().zip(gates) {
        gate.reached().await;
        functions += &as_function(office, role, &codex_of(bot));
        gate.open();
    }
    functions
}

/// The environment and the command line of the bot's one `codex exec`.
fn codex_of(bot: &Running) -> Vec<String> {
    let mut children = fs::read_dir("/proc").unwrap().flatten().filter_map(|process| {
        let read = |name| fs::read_to_string(process.path().join(name)).ok();
        read("status").filter(|status| field(status, "PPid") == bot.id().to_string())?;
        Some(read("environ")? + &read("cmdline")?)
    });
    let codex = children.find(|words| words.contains("\0exec\0")).expect("Codex is running");
    codex.split_terminator('\0').map(String::from).collect()
}

/// The job's own directories go when it ends, so the script gets others in their place.
fn as_function(office: &Office, role: &str, words: &[String]) -> String {
    let after = |flag: &str| &words[words.iter().position(|word| word == flag).unwrap() + 1];
    let job = after("-C").strip_suffix("/project").unwrap();
    let private = after("--output-schema").strip_suffix("/schema.json").unwrap();
    let [our_job, our_private] = ["script", role].map(|dir| office.path(dir).display().to_string());
    fs::create_dir(&our_private).unwrap();
    fs::copy(after("--output-schema"), format!("{our_private}/schema.json")).unwrap();
    let prompt = format!("{our_private}/prompt");
    fs::write(&prompt, &office.model.turns(role)[0].prompt).unwrap();

    let words = words.iter().map(|word| word.replace(private, &our_private).replace(job, &our_job));
    let quoted = |word: String| shlex::try_quote(&word).unwrap().into_owned();
    let line = words.map(quoted).collect::<Vec<_>>().join(" ");
    format!("{role}() {{ env -i {line} <{}; }}\n", quoted(prompt))
}

async fn run_script(office: &Office) -> Duration {
    let mut shell = tokio::process::Command::new("sh");
    shell.env_clear().envs(office.env.clone()).current_dir(office.path("")).arg("task.sh");
    let began = Instant::now();
    let output = shell.output().await.unwrap();
    let (took, said) = (began.elapsed(), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && said.contains("Ran 1 test"), "{said}");
    took
}
