// A reporter for `node --test` that writes one JSON event a line.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const HERE = new URL(".", import.meta.url);
const OTHER_RUNNERS = ["ava", "jest", "mocha", "vitest"];

function line(event) {
  // A Buffer mends half characters, which are not valid in JSON.
  const mend = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  return `${JSON.stringify(event, mend)}\n`;
}

function fromRoot(file = "") {
  return relative(".", file.startsWith("file:") ? fileURLToPath(file) : file);
}

function describe(error) {
  const cause = error?.cause ?? error;
  return String(cause?.stack ?? cause ?? "");
}

function outcomeOf({ skip, todo, details }) {
  const excuse = [skip, todo].find((reason) => reason !== undefined && reason !== false);
  if (excuse !== undefined) {
    return { outcome: "skipped", detail: excuse === true ? "" : `${excuse}` };
  }
  return { outcome: details.error ? "failed" : "passed", detail: describe(details.error) };
}

export default async function* report(events) {
  const names = [];
  const errorOutput = new Map();
  const faults = new Map();
  for await (const { type, data } of events) {
    const file = fromRoot(data?.file);
    if (type === "test:stderr") {
      errorOutput.set(file, ((errorOutput.get(file) ?? "") + data.message).slice(-65536));
    } else if (type === "test:start") {
      names.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      const id = [file, ...names.slice(0, data.nesting), data.name].join(" > ");
      const { error, type: kind } = data.details;
      if (data.nesting === 0 && resolve(data.name) === resolve(file)) {
        if (error) faults.set(file, "did not load, or failed outside any test");
      } else if (kind !== "suite") {
        yield line({ ended: { id, ...outcomeOf(data) } });
      } else if (error && error.failureType !== "subtestsFailed") {
        yield line({ broken: `${id} failed outside any test:\n${describe(error)}` });
      }
    }
  }
  for (const marker of readdirSync(HERE).filter((name) => name.endsWith(".unfinished"))) {
    const file = fromRoot(readFileSync(new URL(marker, HERE), "utf8"));
    if (!faults.has(file)) faults.set(file, "ended early: something made its process exit");
  }
  const other = OTHER_RUNNERS.find((name) => existsSync(`node_modules/${name}`));
  if (other && faults.size > 0) {
    const fix = "the operator must set `tests.command` and `tests.report`";
    yield line({ broken: `Only node:test is run. To run tests with ${other}, ${fix}.` });
  }
  for (const [file, fault] of faults) {
    yield line({ broken: `${file} ${fault}.\n${errorOutput.get(file) ?? ""}` });
  }
  yield line("finished");
}
