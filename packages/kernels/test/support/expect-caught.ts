import assert from "node:assert/strict";
import type { Device } from "../../src/device/device.ts";
import { exercise } from "./exercise.ts";
import { type FaultCase, ownImplementation } from "./fault-cases.ts";
import { withFault } from "./faults.ts";

/** The work is clean on the healthy device, and fails the right check once the fault is there. */
export async function expectCaught(healthy: Device, { request, fault, caughtBy, message }: FaultCase): Promise<void> {
  const own = { ...request, implementation: ownImplementation[healthy.adapter.backend] };
  // This run also tunes, so that the fault counts only the load's own launches.
  assert.deepEqual((await exercise(healthy, own)).mismatches, []);
  const { device, counts } = await withFault(healthy, fault);
  const [first] = (await exercise(device, own, 12)).mismatches;
  assert.ok(counts.injected > 0, "the fault never struck");
  assert.ok(first && caughtBy.includes(first.check), `caught by ${JSON.stringify(first)}`);
  if (message) assert.match(first.message, message);
}
