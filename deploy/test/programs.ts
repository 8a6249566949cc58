import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";

/** Where Debian keeps this architecture's libraries. */
export const libraryFolder = `usr/lib/${process.arch === "arm64" ? "aarch64" : "x86_64"}-linux-gnu`;

/** Runs a program to its end. */
export async function run(program: string, args: string[], options: SpawnOptions & { input?: string } = {}) {
  const child = spawn(program, args, options);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream]?.setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  // A program that has no use for its input may end before it is written.
  child.stdin?.on("error", () => {}).end(options.input);
  const [status] = await once(child, "close");
  return { status: status as number | null, ...output };
}

/** The output of a program that must succeed. */
export async function outputOf(...call: Parameters<typeof run>): Promise<string> {
  const { status, stdout, stderr } = await run(...call);
  if (status !== 0) throw new Error(`${call[0]} ${call[1].join(" ")} gave ${status}:\n${stderr}`);
  return stdout.trim();
}

/** Ports of loopback that were free a moment ago, for servers that cannot choose their own. */
export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** Servers that run in one folder, log to `servers.log` there, and stop together. */
export class Servers {
  readonly #running: { child: ChildProcess; ended: Promise<unknown> }[] = [];
  readonly #options: SpawnOptions;

  constructor(cwd: string, env: NodeJS.ProcessEnv = {}) {
    const log = openSync(`${cwd}/servers.log`, "a");
    this.#options = { cwd, env, stdio: ["ignore", log, log] };
  }

  start(program: string, args: string[]): void {
    const child = spawn(program, args, this.#options);
    this.#running.push({ child, ended: once(child, "exit") });
  }

  async stop(): Promise<void> {
    for (const { child } of this.#running) child.kill("SIGKILL");
    await Promise.all(this.#running.map(({ ended }) => ended));
  }
}
