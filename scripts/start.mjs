// `npm start` installs, builds and burns every GPU for a minute. `npm start -- FLAGS` passes flags on to `burnwatch run`.
import { installDependencies, run } from "./project.mjs";

const internalError = 4;

try {
  installDependencies();
  run(process.execPath, ["scripts/build.mjs"]);
} catch (error) {
  console.error(`burnwatch: could not be set up, which says nothing about the cards: ${error.message}`);
  process.exit(internalError);
}

// npm runs scripts in the project's root, but a path in a flag is meant from where the user stands.
if (process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
process.argv.splice(2, 0, "run", "--cpu-fallback");
// In this same process, Ctrl-C and the exit status need no forwarding.
await import("../dist/burnwatch.js");
