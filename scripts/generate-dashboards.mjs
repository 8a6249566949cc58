// Writes the Grafana dashboards and the Prometheus rules into dashboards/generated.
// With --check it writes nothing, and fails if what is committed differs.
import { join } from "node:path";
import { writeOrCheck } from "./generated-files.mjs";
import { importTypeScript } from "./import-typescript.mjs";
import { root } from "./project.mjs";

const script = "generate-dashboards";
const { outputs } = await importTypeScript("dashboards/src/outputs.ts");
writeOrCheck(join(root, "dashboards/generated"), new Map(Object.entries(outputs)), script);
