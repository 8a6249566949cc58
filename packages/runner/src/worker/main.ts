// The child process in which all native code runs: it surveys one backend, or loads one card, or several with one job.
import { messageOf, UsageError } from "@burnwatch/contract";
import {
  type DeviceContext,
  DeviceLostError,
  EccError,
  KernelFaultError,
  type Load,
  meetingId,
  openDeviceContext,
  SetupError,
  survey,
  UnsupportedError,
} from "@burnwatch/kernels";
import { workloads } from "../registry.ts";
import { SafetyGate } from "./gate.ts";
import { leaveWithParent } from "./lifeline.ts";
import {
  type Answer,
  type Command,
  type Failure,
  heartbeatSeconds,
  type PrepareCommand,
  type Progress,
} from "./protocol.ts";
import { runLoad } from "./run-load.ts";

let context: DeviceContext | undefined;
let load: Load | undefined;
let stop = new AbortController();
/** Undefined while the card owes no answer. */
let waitedSeconds: number | undefined;
const gate = new SafetyGate();

// The callback swallows the error of a closed channel, which "disconnect" deals with.
const tell = (message: Answer | Progress) => process.send?.(message, () => {});

function onWaiting(waitingForCard: boolean): void {
  waitedSeconds = waitingForCard ? 0 : undefined;
}

function prepare({ card, placement, request, seed, unwatchedSeconds }: PrepareCommand): Promise<Load> {
  gate.unwatchedSeconds = unwatchedSeconds;
  context ??= openDeviceContext({ ...card, onWaiting, gate }, undefined, workloads);
  return context.prepare(request, seed, placement);
}

async function obey(command: Exclude<Command, { type: "stop" | "pause" | "watching" }>): Promise<Answer> {
  switch (command.type) {
    case "survey":
      return { type: "surveyed", survey: await survey(command.backend) };
    case "invite":
      return { type: "invited", id: await meetingId() };
    case "prepare":
      load?.dispose();
      load = undefined;
      load = await prepare(command);
      return { type: "prepared", work: load.work, choices: load.choices };
    case "run":
      if (!load) throw new Error("No step has been prepared.");
      stop = new AbortController();
      onWaiting(true);
      return runLoad(load, command, stop.signal, { tell, onWaiting, gate });
  }
}

function failureOf(error: unknown): Failure {
  const failure = { type: "failed", message: messageOf(error) } as const;
  // A profile's workload may lack the implementation that was asked for.
  if (error instanceof UnsupportedError || error instanceof UsageError) return { ...failure, reason: "unsupported" };
  if (error instanceof SetupError) return { ...failure, reason: "set-up" };
  if (error instanceof KernelFaultError) return { ...failure, reason: "kernel-fault", status: error.status };
  if (error instanceof EccError) return { ...failure, reason: "ecc" };
  return { ...failure, reason: error instanceof DeviceLostError ? "lost" : "crashed" };
}

process.on("message", async (command: Command) => {
  gate.unansweredSeconds = 0;
  if (command.type === "watching") return;
  if (command.type === "pause" || command.type === "stop") {
    if (command.type === "stop") stop.abort();
    // After a stop nothing more is queued, and what has run is still to be checked.
    gate.isPaused = command.type === "pause" && command.isPaused;
    return;
  }
  const answer = await obey(command).catch(failureOf);
  onWaiting(false);
  tell(answer);
});

process.on("disconnect", () => {
  try {
    load?.dispose();
    context?.close();
  } finally {
    process.exit();
  }
});

// A service manager signals every process of a job. The parent decides how a run ends.
for (const signal of ["SIGINT", "SIGTERM", "SIGUSR1", "SIGUSR2"]) process.on(signal, () => {});

setInterval(() => {
  if (waitedSeconds !== undefined) waitedSeconds += heartbeatSeconds;
  gate.unansweredSeconds += heartbeatSeconds;
  tell({ type: "heartbeat", waitedSeconds: waitedSeconds ?? 0 });
}, heartbeatSeconds * 1000);

leaveWithParent(Number(process.argv[2]));
