import { join } from "node:path";
import { expect, test } from "vitest";
import { burnwatch, root, scratch } from "./command.ts";

const checkImports = (file: string, source: string) =>
  burnwatch([scratch({ [file]: source })], { entry: join(root, "scripts/check-imports.mjs") });

test.each([
  ["packages/sensors/src/a.ts", 'export { run } from "@burnwatch/runner";', "@burnwatch/runner"],
  ["packages/contract/src/a.ts", 'import type { Load } from "@burnwatch/kernels";', "@burnwatch/kernels"],
  ["packages/cli/src/deep/a.ts", 'await import("@burnwatch/kernels");', "@burnwatch/kernels"],
  ["packages/runner/src/a.ts", 'export * from "../../kernels/src/api.ts";', "../../kernels/src/api.ts"],
  ["dashboards/src/a.ts", 'export * from "@burnwatch/exporter";', "@burnwatch/exporter"],
])("the import check fails when %s has %s", async (file, source, specifier) => {
  expect(await checkImports(file, source)).toMatchObject({ status: 1, stdout: `${file} imports ${specifier}\n` });
});

test("the import check passes an import that goes the right way", async () => {
  const { status } = await checkImports("packages/runner/src/a.ts", 'export * from "@burnwatch/sensors";');
  expect(status).toBe(0);
});
