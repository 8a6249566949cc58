// `npm start` installs, builds and burns every GPU for a minute. `npm start -- FLAGS` passes flags on to `burnwatch run`.
import { isatty } from "node:tty";
import { installDependencies, messageOf, run } from "./project.mjs";

const internalError = 4;

// Node undoes nohup's ignoring of SIGHUP, here and in npm. As in the command's stdio.ts, nohup is known by leaving
// no terminal. Set-up then runs in a session of its own, which a hang-up does not reach.
const outlivesTerminal =
  process.platform !== "win32" && !(process.platform === "darwin" ? [1, 2] : [0, 1, 2]).some(isatty);
if (outlivesTerminal) process.on("SIGHUP", () => {});

try {
  installDependencies({ detached: outlivesTerminal });
  run(process.execPath, ["scripts/build.mjs"], { detached: outlivesTerminal });
} catch (error) {
  console.error(`burnwatch: could not be set up, which says nothing about the cards: ${messageOf(error)}`);
  process.exit(internalError);
}

// npm runs scripts in the project's root, but a path in a flag is meant from where the user stands.
if (process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
process.argv.splice(2, 0, "run", "--cpu-fallback");
// In this same process, Ctrl-C and the exit status need no forwarding.
await import(new URL("../dist/burnwatch.js", import.meta.url).href);
