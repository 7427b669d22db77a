//! Whole tasks in which one input is large, each beside one where it is a tenth of that.

use serde_json::json;

use crate::contender::Contender;
use crate::samples::medians;
use crate::support::answers::{self, GREET};
use crate::support::discord::Message;
use crate::support::model::{Model, Turn};
use crate::support::office::Office;
use crate::table::Row;
use crate::{Bench, task};

struct Input {
    name: &'static str,
    a_tenth: &'static str,
    size: usize,
    /// Scripts the next task to have an input of this size.
    script: fn(&Model, usize),
    /// Whether the delivery summary shows that it had.
    shows: fn(&Message, usize) -> bool,
}

const INPUTS: [Input; 3] = [
    Input {
        name: "a 5 MB diff",
        a_tenth: "0.5 MB",
        size: 5_000_000,
        script: long_diff,
        shows: |summary, bytes| {
            let mut files = summary.files.iter();
            files.any(|file| file.name.ends_with(".patch") && file.bytes.len() > bytes)
        },
    },
    Input {
        name: "10,000 tests",
        a_tenth: "1,000",
        size: 10_000,
        script: many_tests,
        shows: |summary, tests| summary.contains(&format!("{tests} tests passed")),
    },
    Input {
        name: "50 requirements",
        a_tenth: "5",
        size: 50,
        script: many_requirements,
        shows: |summary, count| summary.contains(&format!("{count} of {count} requirements")),
    },
];

pub async fn run(bench: &Bench) {
    let office = Office::new().await;
    let _bot = Contender::pactroom(&office).start().await;
    let mut numbers = 1..;
    for Input { name, a_tenth, size, script, shows } in INPUTS {
        let time = async |size: &usize| {
            script(&office.model, *size);
            let task = task::deliver(&office, numbers.next().unwrap()).await;
            assert!(shows(&task.summary, *size), "{name}: {}", task.summary.content);
            task.took()
        };
        let [small, large] = medians(3, &[size / 10, size], time).await;
        let row = Row::new(format!("A whole task with {name}"), large);
        bench.table.add(row.grown_from(a_tenth, small));
    }
}

fn long_diff(model: &Model, bytes: usize) {
    let lines = "seq -f 'Line %.0f of a long table of greetings' 1000000";
    let usual = answers::greeting(GREET);
    let files = usual.files.iter();
    let turn = files.fold(Turn::new(), |turn, (path, text)| turn.write(path, text));
    let turn = turn.run(&format!("{lines} | head -c {bytes} >table.txt"));
    model.script("builder", turn.answer(usual.answer));
}

fn many_tests(model: &Model, count: usize) {
    let more = format!(
        "{}\nfor number in range(1, {count}):\n    \
         setattr(Greeting, f'test_{{number}}', Greeting.test_greets)\n",
        answers::GREET_TEST
    );
    let files = [("greeting.py", GREET), ("test_greeting.py", &more)];
    model.script("builder", answers::build(&files, &["test_greets"]).into());
}

fn many_requirements(model: &Model, count: usize) {
    let ids: Vec<_> = (1..=count).map(|number| format!("R{number}")).collect();
    let rule =
        |id: &String| answers::requirement(id, &format!("Visitors at door {id} are greeted."));
    let plan = answers::plan(&ids.iter().map(rule).collect::<Vec<_>>());
    model.script("planner", answers::answering(plan).into());
    let mut build = answers::greeting(GREET);
    let covered = |id| json!({"requirement": id, "tests": ["test_greets"], "why_untested": null});
    build.answer["coverage"] = ids.iter().map(covered).collect();
    model.script("builder", build.into());
}
