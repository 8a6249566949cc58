import { join } from "node:path";
import { defineConfig, mergeConfig } from "vitest/config";

const base = defineConfig({
  plugins: [
    {
      name: "ptx-as-text",
      transform: (text, id) => (id.endsWith(".ptx") ? `export default ${JSON.stringify(text)}` : null),
    },
  ],
  test: {
    include: ["test/**/*.test.ts"],
    // Tests start real processes and software GPUs, on machines with as few as two cores.
    testTimeout: 90_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
  },
});

export default base;

export const withFakeCuda = mergeConfig(base, {
  test: { globalSetup: join(import.meta.dirname, "test-support/build-fake-cuda.ts") },
});
