import { fakeCudaEnvironment } from "../../../test-support/fake-cuda.ts";
import { softwareVulkanEnvironment } from "../../../test-support/tools.ts";

/** The library path is read when a process starts, so it must be set before the test processes are. */
export default function setUp(): void {
  Object.assign(process.env, fakeCudaEnvironment(), softwareVulkanEnvironment());
}
