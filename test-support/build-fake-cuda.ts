import { fakeCudaEnvironment } from "./fake-cuda.ts";
import { hasFakeNvml } from "./fake-nvml.ts";

/** Compiles the fake driver before any test starts. Otherwise each process would, and within its first test's time limit. */
export default function setUp(): void {
  if (hasFakeNvml()) fakeCudaEnvironment();
}
