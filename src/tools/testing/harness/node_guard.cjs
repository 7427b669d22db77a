// Node's runner does not notice a test file that exits half way. Loaded into each file's process,
// this leaves a marker for the reporter, and removes it only when the file has run out of work.
const { rmSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");

if (process.env.NODE_TEST_CONTEXT && process.env.PACTROOM_GUARD) {
  // The processes that a test starts may exit as they like.
  delete process.env.PACTROOM_GUARD;
  const marker = join(__dirname, `${process.pid}.unfinished`);
  writeFileSync(marker, process.argv[1]);
  process.once("beforeExit", () => rmSync(marker));
}
