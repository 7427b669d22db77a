//! Reads the report that our own harnesses write: one JSON event a line.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Outcome, Tally, some_of};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Event {
    /// A test that is going to run.
    Found(String),
    Ended {
        id: String,
        outcome: Outcome,
        detail: String,
    },
    /// A fault outside any test, such as a file that does not load.
    Broken(String),
    Finished,
}

pub fn read(report: &str, tally: &mut Tally<'_>) {
    let (mut found, mut ended, mut finished) = (Vec::new(), HashMap::<_, usize>::new(), false);
    for event in serde_json::Deserializer::from_str(report).into_iter() {
        match event {
            Ok(Event::Found(id)) => found.push(id),
            Ok(Event::Ended { id, outcome, detail }) => {
                tally.record(&id, outcome, &detail);
                *ended.entry(id).or_default() += 1;
            }
            Ok(Event::Broken(sentence)) => tally.problem(&sentence),
            Ok(Event::Finished) => finished = true,
            Err(error) => return tally.problem(&format!("The test report is damaged: {error}.")),
        }
    }
    // Tests may share an id, and each needs an outcome of its own.
    found.retain(|id| ended.get_mut(id).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    if !found.is_empty() {
        let ids = some_of(&found, ", ");
        tally.problem(&format!("The run ended early, so these tests have no outcome: {ids}"));
    } else if !finished {
        tally.problem("The run ended early: something made the test runner exit.");
    }
}
