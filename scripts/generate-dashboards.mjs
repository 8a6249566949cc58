// Writes the Grafana dashboards and the Prometheus rules into dashboards/generated.
// With --check it writes nothing, and fails if what is committed differs.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { bundle } from "./bundle.mjs";
import { writeOrCheck } from "./generated-files.mjs";
import { root } from "./project.mjs";

const built = join(root, "node_modules/.cache/dashboards");
await bundle({ outputs: "dashboards/src/outputs.ts" }, built);
/** @type {typeof import("../dashboards/src/outputs.ts")} */
const { outputs } = await import(pathToFileURL(join(built, "outputs.js")).href);
writeOrCheck(join(root, "dashboards/generated"), new Map(Object.entries(outputs)), "generate-dashboards");
