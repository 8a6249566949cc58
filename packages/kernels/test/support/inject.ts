// Injects faults into silicon by rewriting its PTX. One instrumented module takes the fault as its parameters.
import { randomInt } from "node:crypto";
import type { Location } from "@burnwatch/contract";
import type { Device } from "../../src/device/device.ts";
import type { Kernel } from "../../src/device/kernel.ts";
import { type Load, openDeviceContext } from "../../src/index.ts";
import { cacheDirectory } from "./exercise.ts";

/** A register that one instruction writes. */
export interface Site {
  kernel: string;
  index: number;
  /** The operation that it is part of, as a finding names it. */
  operation: string;
  statement: string;
  /** Where the exponent lies in the top word of its first operand. An integer's is taken to lie where FP32's does. */
  exponent: { shift: number; bits: number };
}

export interface Fault {
  site: Site;
  sm: number;
  lane: number;
  /** The bit of the result that flips, modulo its width. */
  bit: number;
  /** It errs only for operands of this exponent. */
  exponent?: number;
  /** The share of those executions in which it errs. */
  rate: number;
}

const registersIn = (text = ""): string[] => text.match(/%\w+/g) ?? [];
/** `mov` only renames a register, and the others write none. */
const writesNothing = /^(st|red|bra|membar|fence|mov|cvta|bar(?!\.red)|wgmma(?!\.mma))\b/;

function parse(line: string) {
  const [, guard, opcode = "", first = "", rest = ""] =
    /^(@%\w+ )?([a-z][\w.]*) (\{.*?\}|[^,]*)(.*);$/.exec(line) ?? [];
  const writes = !writesNothing.test(opcode) || /^(mov|cvta)/.test(opcode);
  return {
    opcode,
    targets: writes ? registersIn(first) : [],
    sources: registersIn(rest.replace(/\[.*\]/, "")),
    steers: registersIn(`${guard} ${/\[.*\]/.exec(line)}`),
    isMask: /^and\.b32 .*, \w+;$/.test(line),
  };
}

/** The lines whose result becomes an address or a branch's condition. A fault there crashes or hangs, and is not silent. */
function steeringLines(lines: string[]): Set<number> {
  const [found, steering] = [new Set<number>(), new Set<string>()];
  for (const [index, line] of [...lines.entries()].toReversed()) {
    const { targets, sources, steers, isMask } = parse(line);
    if (targets.filter((target) => steering.delete(target)).length > 0) {
      found.add(index);
      if (!isMask) for (const source of sources) steering.add(source);
    }
    for (const register of steers) steering.add(register);
  }
  return found;
}

const exponents: Record<string, Site["exponent"]> = {
  f64: { shift: 20, bits: 11 },
  f16: { shift: 10, bits: 5 },
  bf16: { shift: 7, bits: 8 },
  e5m2: { shift: 2, bits: 5 },
  e4m3: { shift: 3, bits: 4 },
};

function exponentOf(opcode: string): Site["exponent"] {
  const types = opcode.match(/(?<=\.)(bf16|tf32|e\dm\d|[fsub]\d+)/g) ?? [];
  return exponents[types[1] ?? types[0] ?? ""] ?? { shift: 23, bits: 8 };
}

function topWord(register: string): string {
  if (/^%d\d/.test(register)) return `mov.b64 {%faultLow, %faultWord}, ${register};`;
  return `mov.b32 %faultWord, ${/^%h\d/.test(register) ? `{${register}, ${register}}` : register};`;
}

function flip(register: string): string {
  if (/^%p\d/.test(register)) return `not.pred ${register}, ${register};`;
  const bits = /^%d\d/.test(register) ? 64 : /^%h\d/.test(register) ? 16 : 32;
  return `xor.b${bits} ${register}, ${register}, %flip${bits};`;
}

const faultParams = ["faultSite", "faultPlace", "faultMask", "faultMatch", "faultRate", "faultBit", "faultSeed"];

const prologue = `.reg .b32 ${faultParams.map((name) => `%${name}`).join(", ")}, %faultLow, %faultWord, %armed, %flip32;
.reg .b16 %flip16, %spare16;
.reg .b64 %flip64;
.reg .pred %hit, %matches;
${faultParams.map((name) => `ld.param.u32 %${name}, [${name}];`).join("\n")}
mov.u32 %armed, %smid;
mad.lo.u32 %armed, %armed, 32, %lane;
setp.eq.u32 %hit, %armed, %faultPlace;
selp.b32 %faultSite, %faultSite, -1, %hit;
mad.lo.u32 %faultSeed, %thread, 0x9e3779b9, %faultSeed;
shr.u32 %armed, %faultSeed, 15;
xor.b32 %faultSeed, %faultSeed, %armed;
shl.b64 %flip64, 1, %faultBit;
shf.l.wrap.b32 %flip32, 1, 1, %faultBit;
and.b32 %armed, %faultBit, 15;
shl.b32 %armed, 1, %armed;
mov.b32 {%flip16, %spare16}, %armed;`;

const eachTurn = `mad.lo.u32 %faultSeed, %faultSeed, 747796405, 2891336453;
setp.le.u32 %hit, %faultSeed, %faultRate;
selp.b32 %armed, %faultSite, -1, %hit;`;

/** Lets any instruction of the kernel's loop that computes or loads a value err. */
export function instrument(kernel: string, ptx: string) {
  const [head = "", loop = "", tail] = ptx.split(/^turn:\n.*\n|^\/\/ next turn\n/m);
  const lines = loop.split("\n");
  const steering = steeringLines(lines);
  const sites: Site[] = [];
  // The registers whose value follows from the operands, and not only from the thread's place.
  const data = new Set<string>(loop.match(/%digest\d+/g));
  let operation = "";
  let pending: string[] = [];
  const body = lines.flatMap((statement, line) => {
    if (statement.startsWith("// ")) operation = statement.slice(3);
    // The result of `wgmma` is there only after its wait.
    if (statement.startsWith("wgmma.wait")) return [statement, ...pending];
    const { opcode, targets, sources } = parse(statement);
    const operand = sources.find((source) => data.has(source) && !/^%p\d/.test(source));
    for (const target of targets) data[operand || /^(ld|atom)/.test(opcode) ? "add" : "delete"](target);
    if (targets.length === 0 || writesNothing.test(opcode) || steering.has(line)) return [statement];
    const matching = (register = "0") => [
      topWord(/^%p\d/.test(register) ? "0" : register),
      "lop3.b32 %faultWord, %faultWord, %faultMatch, %faultMask, 0x28;",
      "setp.eq.u32 %matches, %faultWord, 0;",
    ];
    const before = operand && !opcode.startsWith("wgmma") ? matching(operand) : [];
    pending = targets.flatMap((target) => {
      const index = sites.push({ kernel, index: sites.length, operation, statement, exponent: exponentOf(opcode) }) - 1;
      const after = before.length > 0 ? [] : matching(operand ?? target);
      return [...after, `setp.eq.and.u32 %hit, %armed, ${index}, %matches;`, `@%hit ${flip(target)}`];
    });
    return opcode.startsWith("wgmma") ? [statement] : [...before, statement, ...pending];
  });
  const signature = head.replace(/\)$/m, `, ${faultParams.map((name) => `.param .u32 ${name}`).join(", ")})`);
  return { sites, ptx: [signature + prologue, "turn:", '.pragma "nounroll";', eachTurn, ...body, tail].join("\n") };
}

function argumentsFor({ site, sm, lane, bit, exponent, rate }: Fault) {
  const { shift, bits } = site.exponent;
  return {
    faultSite: site.index,
    faultPlace: 32 * sm + lane,
    faultMask: exponent === undefined ? 0 : (2 ** bits - 1) << shift,
    faultMatch: (exponent ?? 0) << shift,
    faultRate: Math.ceil(rate * 2 ** 32) - 1,
    faultBit: bit,
    faultSeed: randomInt(2 ** 32),
  };
}

/** Sets each of these streams up on the card as the product does, with an instrumented twin of each kernel. */
export async function injector(device: Device, streams: string[], seed: number) {
  const { adapter } = device;
  const compile = device.compile.bind(device);
  const sites: Site[] = [];
  let active: Fault | undefined;
  device.compile = (async (kernel: Kernel) => {
    const sound = await compile(kernel);
    if (!kernel.cuda || !("ptx" in kernel.cuda)) return sound;
    const { ptx, sites: own } = instrument(kernel.name, kernel.cuda.ptx);
    sites.push(...own);
    const faulty = await compile({
      ...kernel,
      params: [...kernel.params, ...faultParams],
      cuda: { ...kernel.cuda, ptx },
    });
    return (blocks, args) =>
      active?.site.kernel === kernel.name
        ? faulty(blocks, Object.assign(argumentsFor(active), args))
        : sound(blocks, args);
  }) as Device["compile"];
  const context = openDeviceContext(
    { adapters: [adapter], hardware: adapter.hardware, cacheDirectory },
    async () => device,
  );
  const loads = new Map<string, Load>();
  for (const stream of streams) {
    loads.set(stream, await context.prepare({ workload: "silicon", variant: "", problem: `${stream}:${seed}` }, seed));
  }
  device.compile = compile;

  /** Runs the fault's stream until the fault is caught, or for `mostTurns`. */
  async function trial(fault: Fault, mostTurns: number): Promise<{ turns: number; location?: Location }> {
    const load = loads.get(fault.site.kernel.split("_")[1] as string) as Load;
    const stop = new AbortController();
    let [turns, location]: [number, Location?] = [0];
    active = fault;
    for await (const { amount, mismatches } of load.run(stop.signal)) {
      if (stop.signal.aborted) continue;
      turns += amount / load.work.amountPerRepeat;
      location = mismatches[0]?.location;
      if (location || turns >= mostTurns) stop.abort();
    }
    return { turns, location };
  }
  return { sites, trial };
}
