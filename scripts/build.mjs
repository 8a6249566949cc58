import { rmSync } from "node:fs";
import { bundleCommand } from "./bundle.mjs";
import { root } from "./project.mjs";

rmSync(`${root}/dist`, { recursive: true, force: true });
await bundleCommand("dist");
