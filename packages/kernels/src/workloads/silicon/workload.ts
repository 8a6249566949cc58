// Every warp of every SM runs the same streams of instructions on the same operands, and they must agree bit for bit.
import { counted, type Location, type Mismatch, type Reach, sum, UsageError } from "@burnwatch/contract";
import { measuredOn, models } from "@burnwatch/hardware";
import { type Slice, UnsupportedError } from "../../api.ts";
import { randomWord } from "../../device/mix.ts";
import { type Loop, looping, type Outcome } from "../../device/slices.ts";
import type { Prepared, Setting, Workload } from "../workload.ts";
import { type Launcher, prepareLauncher } from "./launcher.ts";
import { mostTurns, Operands } from "./operands.ts";
import { type Program, programsOf } from "./program.ts";
import { ptxDialect } from "./ptx/dialect.ts";
import { disagreements } from "./reference.ts";
import { placeOf, replay } from "./replay.ts";
import type { Dissent } from "./vote.ts";
import { wgslDialect } from "./wgsl/dialect.ts";

// biome-ignore format: a list
const streamNames = ["fp32", "fp64", "fp16", "bf16", "conversions", "special", "integer", "bits", "mma", "wgmma", "warp",
  "branches", "atomics", "registers", "shared", "l1", "local"];

/** The last quarter of each second comes in bursts with rests between them, so that the card is at its highest clock. */
const bursts = { from: 0.75, restSeconds: 0.02 };

const hostCheckMilliseconds = 50;

/** The host's references have agreed with these designs, so a card of theirs that differs from them is wrong. */
const provenDesigns = new Set(models.filter(measuredOn).map(({ architecture }) => architecture));

function parseProblem(problem: string): { stream: string; seed: number } {
  const [, stream = "", seed = ""] = /^(\w+):(\d{1,10})$/.exec(problem.trim().toLowerCase()) ?? [];
  if (streamNames.includes(stream) && Number(seed) < 2 ** 32) return { stream, seed: Number(seed) };
  throw new UsageError(
    `silicon takes a stream and a seed, such as fp32:7, and not "${problem}"; the streams are ${streamNames.join(", ")}`,
  );
}

/** The SMs and schedulers that every program has run on, and the names of the others. */
function reachOf(reached: Uint32Array[], { sms, schedulers }: { sms: number; schedulers: number }) {
  const inAll = [...(reached[0] ?? [])].map((_, sm) =>
    [...Array(schedulers).keys()].filter((scheduler) => reached.every((masks) => ((masks[sm] ?? 0) >> scheduler) & 1)),
  );
  const seen = inAll.filter(({ length }) => length > 0).length;
  const gaps = inAll.flatMap((own, sm) => {
    // The SMs' numbers need not be consecutive.
    if (own.length === 0) return seen < sms && sm < sms ? `SM ${sm}` : [];
    return own.length < schedulers ? `${counted(schedulers - own.length, "scheduler")} of SM ${sm}` : [];
  });
  return { sms: seen, schedulers: sum(inAll.map(({ length }) => length)), gaps };
}

/** A repeat is one turn of every program. A mismatch that is `traceable` can be replayed. */
function checkedLoop(launcher: Launcher, seed: number, isProven: boolean, traceable: WeakMap<Mismatch, Dissent>): Loop {
  const { programs, table, dialect } = launcher;
  const amountPerRepeat = launcher.threads * sum(programs.map(({ operations }) => operations.length));
  const unproven = new Set<string>();
  let [first, hostTurns, hostCheckAt] = [0, 0, 0];
  let reach: Reach | undefined;

  function checkOnHost(index: number): () => Mismatch[] {
    const program = programs[index] as Program;
    const row = randomWord(seed, hostTurns++) % table.rows;
    const results = launcher.results(index, row);
    return () => {
      const [wrong] = disagreements(program, table, row, results());
      if (wrong && !isProven) unproven.add(`silicon's ${program.stream.name}`);
      if (!wrong || !isProven) return [];
      const location = { ...wrong, stream: program.stream.name };
      return [{ check: "reference", message: "the whole card agrees on a result that is wrong", location }];
    };
  }

  /** All at first, and then one after another, as often as the host can without keeping the card waiting. */
  function dueForHost(): number[] {
    if (performance.now() < hostCheckAt) return [];
    hostCheckAt = performance.now() + hostCheckMilliseconds;
    return hostTurns === 0 ? [...programs.keys()] : [hostTurns % programs.length];
  }

  function enqueue(repeats: number): () => Outcome {
    const turns = Math.min(repeats, mostTurns);
    for (const program of programs.keys()) launcher.launch({ program, first, turns });
    first = (first + turns) % table.rows;
    const hostChecks = dueForHost().map(checkOnHost);
    const tally = launcher.tally();
    const reached = dialect.geometry && reach?.gaps.length !== 0 ? launcher.reached() : undefined;
    return () => {
      const { earliest, sms, absent } = tally();
      const mismatches: Mismatch[] = [];
      if (earliest) {
        const who = dialect.geometry ? `${counted(sms.length, "SM")} of ${dialect.geometry.sms}` : "a workgroup";
        const mismatch: Mismatch = {
          check: "vote",
          message: `${who} disagreed with the rest`,
          location: placeOf(launcher, earliest),
        };
        traceable.set(mismatch, earliest);
        mismatches.push(mismatch);
      }
      if (absent > 0) mismatches.push({ check: "vote", message: `${counted(absent, "thread")} left no result` });
      else mismatches.push(...hostChecks.flatMap((check) => check()));
      if (dialect.geometry && reached) reach = reachOf(reached(), dialect.geometry);
      const gaps = [...dialect.gaps, ...unproven, ...(reach?.gaps ?? [])];
      const checks = programs.length + hostChecks.length;
      return { amount: turns * amountPerRepeat, checks, mismatches, covered: true, reach: { ...reach, gaps } };
    };
  }

  const restSeconds = () => ((performance.now() / 1000) % 1 < bursts.from ? 0 : bursts.restSeconds);
  return { amountPerRepeat, enqueue, restSeconds };
}

async function prepare(setting: Setting): Promise<Prepared> {
  const { device, hardware, implementation, request, submit } = setting;
  const given = request.problem === undefined ? undefined : parseProblem(request.problem);
  const seed = given?.seed ?? setting.seed >>> 0;
  const { kind, memoryBytes = 2 ** 30 } = device.adapter;
  const table = new Operands(seed, kind === "gpu" && memoryBytes >= 2 ** 28 ? 2 ** 17 : 2 ** 10);
  const dialect = (implementation === "ptx" ? ptxDialect : wgslDialect)(device, table, hardware?.sms);
  const streams = dialect.streams.filter(({ name }) => name === (given?.stream ?? name));
  const programs = streams.flatMap((stream) => programsOf(stream, dialect));
  if (programs.length === 0) throw new UnsupportedError(`this card and backend have no ${given?.stream} stream`);
  const launcher = await prepareLauncher(setting, table, dialect, programs);
  const traceable = new WeakMap<Mismatch, Dissent>();
  const loop = looping(device, checkedLoop(launcher, seed, provenDesigns.has(hardware?.architecture ?? 0), traceable));

  const withCommand = (location: Location): Location => ({
    ...location,
    command: `burnwatch bench silicon --implementation ${implementation} --size ${location.stream}:${seed} --duration 30s`,
  });

  /** Only the first dissent is replayed, since a card that errs all the time would otherwise do nothing else. */
  async function* run(stop: AbortSignal): AsyncGenerator<Slice, void> {
    let hasReplayed = false;
    for await (const slice of loop.run(stop)) {
      for (const mismatch of slice.mismatches) {
        const dissent: Dissent | undefined = hasReplayed ? undefined : traceable.get(mismatch);
        const location = dissent ? await replay(launcher, submit, dissent) : mismatch.location;
        hasReplayed ||= dissent !== undefined;
        if (location) mismatch.location = withCommand(location);
      }
      yield slice;
    }
  }

  return { ...loop, run, problem: given ? `${given.stream}:${seed}` : "all" };
}

export const silicon: Workload = {
  name: "silicon",
  description: "Every kind of instruction on every SM, which must all agree bit for bit",
  unit: "op/s",
  variants: [""],
  comparable: false,
  inStep: false,
  sweep: [],
  implementations: ["ptx", "wgsl"],
  checkProblem: parseProblem,
  prepare,
};
