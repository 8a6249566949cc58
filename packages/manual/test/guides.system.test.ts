// Runs each `burnwatch` command of the guides on a host with no GPU.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Tokens } from "marked";
import { expect, test } from "vitest";
import { type Options, scratch, start } from "../../cli/test/command.ts";
import { pages, read, tokensOf } from "./pages.ts";

const isCommand = (line: string) => /^(BURNWATCH_\w+=\S+ )?burnwatch /.test(line);
const blocksOf = (page: string) => tokensOf(read(page)).filter((token): token is Tokens.Code => token.type === "code");
const commandsIn = ({ lang, text }: Tokens.Code) => (lang === "sh" ? text.split("\n").filter(isCommand) : []);
const guides = pages.filter((page) => /^docs\/[^/]+$/.test(page) && blocksOf(page).flatMap(commandsIn).length > 0);

/** Simulated runs stand in for what real hosts would have left in the folder. */
const setUp: Record<string, string[]> = {
  "docs/fleet.md": [
    "BURNWATCH_HOSTNAME=gpu01 burnwatch demo healthy --cards 3 --instant --seed 1 --out runs/gpu01",
    "printf 'model: H100\\n' > order.yaml",
  ],
};

/** The first that matches gives what a command must say here. One that needs a GPU must get as far as looking for it. */
const outcomes: [command: RegExp, status: number, output: RegExp][] = [
  [/--as-expected/, 2, /No GPU was found/],
  [/ demo bad-sm/, 1, /^Verdict: FAIL/m],
  [/ compare .*--expect-hosts/, 3, /^retest: gpu08\. It gave no report/m],
  [/ compare .*--prices/, 0, /per TFLOP\/s/],
  [/ (demo|compare) |--device cpu/, 0, /^Verdict: (PASS|WARN)/m],
  [/ devices/, 0, /^No GPU was found/],
  [/--list/, 0, /^gemm-fp32 /m],
  [/ dashboards/, 0, /prometheus\.yml/],
  [/--device \d/, 2, /No device matches "0"/],
  [/--expect-gpus/, 1, /Found 0 GPUs/],
  [/./, 3, /No GPU was found/],
];

/** Starts a line of shell, in which `burnwatch` is the built command. It never listens on the manual's fixed port. */
function startLine(line: string, cwd: string) {
  const script = line.replace(" :9480", " 127.0.0.1:0").replace(/\bburnwatch /, () => 'exec "$0" "$1" ');
  const options: Options = { cwd, launcher: ["bash", "-c", script], env: { BURNWATCH_LISTEN: "127.0.0.1:0" } };
  return start([], options);
}

async function outputOf(line: string, cwd: string): Promise<string> {
  if (line.includes(" serve ")) {
    return startLine(line, cwd).scrapeUntil((body) => expect(body).toContain("burnwatch_daemon_info"));
  }
  // The output is read here, so it goes to no file.
  const { status, stdout, stderr } = await startLine(line.replace(/ > \S+$/, ""), cwd).finished;
  const [, expected, output] = outcomes.find(([command]) => command.test(line)) ?? [];
  expect({ line, status, output: stdout + stderr }).toEqual({
    line,
    status: expected,
    output: expect.stringMatching(output ?? ""),
  });
  return stdout;
}

const doesWork = (line: string) => / (demo|compare) |--device cpu/.test(line);
const unwrapped = (text: string) => text.replace(/\s+/g, " ").trim();

test.each(guides)("the commands of %s work", async (page) => {
  const cwd = scratch();
  for (const line of setUp[page] ?? []) expect(await startLine(line, cwd).finished).toMatchObject({ status: 0 });
  let simulated: string | undefined;
  for (const block of blocksOf(page)) {
    const { lang, text } = block;
    const fileName = /^# (\S+\.yaml)/.exec(text)?.[1] ?? (lang === "csv" && "prices.csv");
    if (fileName) writeFileSync(join(cwd, fileName), text);
    // A block of text after a demo quotes its output, with "..." for each cut.
    if (lang === "text" && simulated !== undefined) {
      for (const part of text.split(/^\.\.\.$/m)) expect(unwrapped(simulated)).toContain(unwrapped(part));
    }
    simulated = undefined;
    for (const line of commandsIn(block).filter(doesWork)) {
      const output = await outputOf(line, cwd);
      simulated = line.includes(" demo ") ? output : undefined;
    }
  }
  // The rest end at once and leave nothing for each other, so they can run together.
  const rest = blocksOf(page).flatMap(commandsIn);
  await Promise.all(rest.filter((line) => !doesWork(line)).map((line) => outputOf(line, cwd)));
});
