//! Reads JUnit XML. Its totals are unreliable, so only its elements count.

use std::path::Path;

use roxmltree::{Document, Node};

use super::{Outcome, Tally};

/// How many of the elements around a test may lend their names to its id.
const MOST_ENCLOSING: usize = 32;

pub fn read(report: &str, workspace: &Path, tally: &mut Tally<'_>) {
    let document = match Document::parse(report) {
        Ok(document) => document,
        Err(error) => return tally.problem(&format!("The test report is not XML: {error}.")),
    };
    if !is_suite(&document.root_element()) {
        return tally.problem("The test report is not JUnit XML: it holds no `testsuite`.");
    }
    for node in document.descendants() {
        if tally.is_full() {
            return;
        } else if node.has_tag_name("testcase") {
            read_case(node, workspace, tally);
        } else if let Some(fault) = fault_in(node).filter(|_| is_suite(&node)) {
            did_not_load(node, fault, tally);
        }
    }
}

fn read_case(case: Node<'_, '_>, workspace: &Path, tally: &mut Tally<'_>) {
    let name = attribute(case, "name");
    let fault = fault_in(case);
    // Node and Vitest report a file as a test; pytest does so for one that it cannot import.
    let is_file = name.contains('.') && workspace.join(name).is_file();
    let uncollected = fault.is_some_and(|it| attribute(it, "message") == "collection failure");
    if is_file || uncollected {
        return fault.map_or((), |fault| did_not_load(case, fault, tally));
    }
    let skipped = case.children().find(|child| child.has_tag_name("skipped"));
    let (outcome, cause) = match (skipped, fault) {
        // Node marks a failing todo as both.
        (Some(skipped), _) if attribute(skipped, "type") == "todo" => {
            (Outcome::Skipped, Some(skipped))
        }
        (_, Some(_)) => (Outcome::Failed, fault),
        (Some(_), None) => (Outcome::Skipped, skipped),
        _ if matches!(attribute(case, "status"), "notrun" | "disabled" | "skipped") => {
            (Outcome::Skipped, None)
        }
        _ => (Outcome::Passed, None),
    };
    tally.record(&id(case), outcome, &cause.map(words).unwrap_or_default());
}

/// `classname::name`, with the enclosing suites in place of a class name that says nothing.
fn id(case: Node<'_, '_>) -> String {
    let mut parts = vec![attribute(case, "name")];
    match attribute(case, "classname") {
        "" | "test" => {
            let around = case.ancestors().skip(1).take(MOST_ENCLOSING);
            let suites = around.filter(|node| node.has_tag_name("testsuite"));
            parts.extend(suites.map(|suite| attribute(suite, "name")));
        }
        class => parts.push(class),
    }
    parts.retain(|part| !part.is_empty());
    parts.reverse();
    parts.join("::")
}

fn did_not_load(node: Node<'_, '_>, fault: Node<'_, '_>, tally: &mut Tally<'_>) {
    tally.problem(&format!("{} did not load:\n{}", attribute(node, "name"), words(fault)));
}

fn is_suite(node: &Node<'_, '_>) -> bool {
    node.has_tag_name("testsuite") || node.has_tag_name("testsuites")
}

fn fault_in<'a, 'text>(node: Node<'a, 'text>) -> Option<Node<'a, 'text>> {
    node.children().find(|child| child.has_tag_name("failure") || child.has_tag_name("error"))
}

fn attribute<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    node.attribute(name).unwrap_or_default().trim()
}

fn words(node: Node<'_, '_>) -> String {
    format!("{}\n{}", attribute(node, "message"), node.text().unwrap_or_default().trim())
}
