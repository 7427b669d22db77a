//! Scripted agents' turns for a task of one requirement: a function that greets.

use pactroom::demo::script::Scripted;
use serde_json::{Value, json};

pub const GREET: &str = "def greet(name):\n    return f'Hello, {name}'\n";
pub const GREET_WRONGLY: &str = "def greet(name):\n    return 'Go away'\n";
pub const GREET_TEST: &str = "import unittest\nfrom greeting import greet\n\n\
    class Greeting(unittest.TestCase):\n    def test_greets(self):\n        \
    self.assertEqual(greet('Ada'), 'Hello, Ada')\n";

pub fn answering(answer: Value) -> Scripted {
    Scripted { files: Vec::new(), answer }
}

pub fn requirement(id: &str, rule: &str) -> Value {
    json!({"id": id, "rule": rule, "owners": ["client"], "examples": ["Ada gets: Hello, Ada"]})
}

pub fn plan(requirements: &[Value]) -> Value {
    json!({
        "objective": "A greeting for visitors.",
        "requirements": requirements,
        "out_of_scope": [],
        "open_decisions": [],
        "replaces": [],
    })
}

/// A finished build that cites `tests` for R1.
pub fn build(files: &[(&str, &str)], tests: &[&str]) -> Scripted {
    let coverage = json!([{"requirement": "R1", "tests": tests, "why_untested": null}]);
    Scripted {
        files: files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect(),
        answer: json!({"status": "done", "summary": "Built it.", "blocker": null, "coverage": coverage}),
    }
}

pub fn greeting(code: &str) -> Scripted {
    build(&[("greeting.py", code), ("test_greeting.py", GREET_TEST)], &["test_greets"])
}

/// A builder that stops with `blocked` or `needs_packages`.
pub fn stopped(status: &str, why: &str, files: &[(&str, &str)]) -> Scripted {
    let answer = json!({"status": status, "summary": "Stopped.", "blocker": why, "coverage": []});
    Scripted { answer, ..build(files, &[]) }
}

pub fn request_changes(note: &str) -> Value {
    json!({
        "verdict": "request_changes",
        "summary": "One case is wrong.",
        "findings": [{"requirement": "R1", "met": false, "note": note}],
        "defects": [{"file": "greeting.py", "line": 2, "note": "The name is not checked."}],
    })
}

/// What each role does when all goes well. The reviewer approves whatever brief it is shown.
pub fn usual(role: &str, prompt: &str) -> Option<Scripted> {
    let records = prompt.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let findings = records.filter(|record| record.get("examples").is_some());
    let findings =
        findings.map(|one| json!({"requirement": one["id"], "met": true, "note": "It does."}));
    Some(match role {
        "planner" => answering(plan(&[requirement("R1", "Visitors are greeted by name.")])),
        "builder" => greeting(GREET),
        "reviewer" => answering(json!({
            "verdict": "approve",
            "summary": "It meets the brief.",
            "findings": findings.collect::<Vec<_>>(),
            "defects": [],
        })),
        "steward" => answering(json!({
            "summary": "Visitors are greeted.",
            "how_to_try": "Run the tests.",
            "limitations": [],
        })),
        "facilitator" => answering(json!({
            "reply": "Nothing is in dispute.",
            "positions": [],
            "conflicts": [],
            "proposed_policy": null,
        })),
        _ => return None,
    })
}
