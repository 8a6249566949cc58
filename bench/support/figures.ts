// How a benchmark takes its flags and gives its figures. `npm run bench` puts what `publish` prints into RESULTS.md.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { type CardIdentity, sum } from "@burnwatch/contract";
import { type Command, InvalidArgumentError, program } from "commander";

const name = basename(process.argv[1] ?? "", ".js");
const command = `npm run bench -- ${name}`;

export const benchmark = (description: string): Command => program.name(command).description(description);

/** Parses a flag's value. */
export function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError("Give a number above 0.");
  return Number(text);
}

/** The flags that this run was given, without those that name a place on this machine. */
function givenFlags(): string[] {
  const places = program.options.filter(({ flags }) => /<(folder|file)>/.test(flags)).map(({ long }) => long);
  const args = process.argv.slice(2);
  return args.filter((arg, index) => !places.includes(arg.split("=")[0]) && !places.includes(args[index - 1] ?? ""));
}

/** Prints a section of RESULTS.md. A benchmark that has several gives each a `part`. */
export function publish(hardware: string, paragraphs: string[], part?: string): void {
  const origin = `\`${[command, ...givenFlags()].join(" ")}\` on ${hardware}.`;
  console.log(`<!-- ${part ? `${name} ${part}` : name} -->\n${[origin, ...paragraphs].join("\n\n")}\n<!-- end -->`);
}

export type Cell = string | number;

export const figure = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 4 });

/** A figure that is judged by a target. One that misses it stands in bold, and fails the benchmark. */
export function held(figure: Cell, isMet: boolean): string {
  if (!isMet) process.exitCode = 1;
  return isMet ? String(figure) : `**${figure}**`;
}

export function table(heads: Cell[], rows: Cell[][]): string {
  const line = (cells: Cell[]) => `|${cells.map((cell) => ` ${cell} |`.replace(/^ +/, " ")).join("")}`;
  return [line(heads), `|${"---|".repeat(heads.length)}`, ...rows.map(line)].join("\n");
}

/** A table of statements that must each be true. */
export const checks = (results: [text: string, holds: boolean][]): string =>
  table(
    ["Check", "Holds"],
    results.map(([text, holds]) => [text, held(holds ? "Yes" : "No", holds)]),
  );

export const thisHost = (): string =>
  `${cpus().length} cores of ${cpus()[0]?.model}, with Node ${process.versions.node}, at a load average of ${loadavg()[0]?.toFixed(1)}`;

export const describeCard = ({ model, driver }: Pick<CardIdentity, "model" | "driver">): string =>
  driver ? `one ${model} with driver ${driver}` : `one ${model}`;

export const mean = (values: number[]): number => sum(values) / values.length;

export const range = (length: number, first = 0): number[] => Array.from({ length }, (_, index) => first + index);

/** Something that the benchmark cannot go on without. */
export function required<Value>(value: Value | null | undefined, what: string): Value {
  if (value === undefined || value === null) throw new Error(`The benchmark lacks ${what}.`);
  return value;
}

/** A folder that goes when the benchmark ends. */
export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), `burnwatch-${name}-`));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A folder that stays: the one that the user gave, or a new one. */
export function outputFolder(given?: string): string {
  const folder = given ?? mkdtempSync(join(tmpdir(), `burnwatch-${name}-`));
  mkdirSync(folder, { recursive: true });
  console.log(`The raw output goes to ${folder}`);
  return folder;
}
