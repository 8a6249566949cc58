#!/usr/bin/env node
// Imports next to nothing until the handlers stand, since Node's own crash status, 1, would condemn a healthy card.
import { inspect } from "node:util";
import { exit, exitStatus } from "./exit.ts";
import { interrupt, interruption } from "./interruption.ts";
import { isOnTerminal, outputFlushed, unblockOutput } from "./stdio.ts";

declare const BURNWATCH_OLDEST_NODE: string;

/** The message of a crash waits this long for a terminal that blocks. */
const crashLimitMs = 500;

let hasCrashed = false;
const leave = () => exit(hasCrashed ? exitStatus.internal : undefined);

function crash(error: unknown): void {
  if (hasCrashed) return;
  hasCrashed = true;
  process.stderr.write(`burnwatch: internal error, which says nothing about the cards: ${inspect(error)}\n`, leave);
  setTimeout(leave, crashLimitMs);
}

if (process.versions.node.localeCompare(BURNWATCH_OLDEST_NODE, "en", { numeric: true }) < 0) {
  console.error(`burnwatch: needs Node.js ${BURNWATCH_OLDEST_NODE} or later, and this is ${process.versions.node}.`);
  process.exit(exitStatus.internal);
}

process.on("uncaughtException", crash);
process.on("beforeExit", () => crash("the command stalled with nothing left to wait for"));

unblockOutput();
// A reader that has gone away, or a full disk behind a redirection, must not change the verdict.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
process.stdout.once("error", ({ code, message }: NodeJS.ErrnoException) => {
  if (code !== "EPIPE") process.stderr.write(`burnwatch: the output is incomplete: ${message}\n`);
});

// A command keeps `process.exitCode` up to date, so that one that overruns its time ends with the verdict so far.
const stop = () => interrupt(leave);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, stop);
// These are for `serve` alone. Unheeded, the first would open Node's debugger and the second end the process.
for (const signal of ["SIGUSR1", "SIGUSR2"]) process.on(signal, () => {});
// Node undoes nohup's ignoring of this signal, so nohup is known by its other effect: it leaves no terminal.
process.on("SIGHUP", isOnTerminal() ? stop : () => {});

process.exitCode = exitStatus.untested;
import("./program.ts")
  .then(async ({ runProgram }) => {
    process.exitCode = await runProgram(process.argv.slice(2), interruption);
    await outputFlushed();
    // The last write counts as under way until its callback has returned.
    setImmediate(leave);
  })
  .catch(crash);
