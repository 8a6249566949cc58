// Runs before the other scripts, which an old Node cannot even parse. Its status for that, 1, means a failed card.
const oldest = require("../package.json").engines.node.replace(">=", "");

if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) < 0) {
  console.error(`burnwatch: needs Node.js ${oldest} or later, and this is ${process.versions.node}.`);
  process.exit(4);
}
