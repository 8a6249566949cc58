import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/project.mjs";

async function healthcheck(port: number) {
  const env = { BURNWATCH_LISTEN: `0.0.0.0:${port}` };
  const child = spawn(process.execPath, [join(root, "docker", "healthcheck.mjs")], { env });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { code, stdout, stderr };
}

async function serverAnswering(status: number, body: string) {
  const server = createServer(({ url }, response) => response.writeHead(url === "/healthz" ? status : 404).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, close: () => once(server.close(), "close") };
}

describe("the image's health check", () => {
  test.each([
    [200, "ok", 0],
    [503, "sensors are stale", 1],
  ])("prints an answer of status %i, and exits by it", async (status, body, code) => {
    const server = await serverAnswering(status, body);
    const outcome = await healthcheck(server.port);
    await server.close();
    expect(outcome).toEqual({ code, stdout: `${body}\n`, stderr: "" });
  });

  test("says in one line that nothing listens", async () => {
    const { port, close } = await serverAnswering(200, "ok");
    await close();
    expect(await healthcheck(port)).toEqual({
      code: 1,
      stdout: `burnwatch gave no answer on port ${port}: connect ECONNREFUSED 127.0.0.1:${port}.\n`,
      stderr: "",
    });
  });
});
