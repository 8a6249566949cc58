// The whole way of an alert: from a demo through Prometheus and Alertmanager to a webhook.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { root } from "../../../scripts/project.mjs";
import { hasPrometheus, scraping, startPrometheus } from "../../../test-support/prometheus.ts";
import { hasTool } from "../../../test-support/tools.ts";
import { ruleFile } from "../../src/rules/index.ts";

const alertmanager = process.env.TEST_ALERTMANAGER ?? "";
const hasAlertmanager = hasTool("Alertmanager", alertmanager);
/** Makes holds of minutes into seconds, and leaves a few scrapes in the shortest window. */
const speedUp = 40;

interface Notice {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  receiver: string;
}

const eventually = <Value>(check: () => Value | Promise<Value>) =>
  vi.waitFor(check, { timeout: 80_000, interval: 200 });

function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-alerts-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Starts a server for the length of the test, and gives the address that it logs. */
function serve(command: string, args: string[], cwd: string, address: RegExp): Promise<string> {
  const server = spawn(command, args, { cwd, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(server, "close");
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await ended;
  });
  let log = "";
  server.stderr.on("data", (text) => {
    log += text;
  });
  return eventually(() => {
    expect(log).toMatch(address);
    return address.exec(log)?.[1] ?? "";
  });
}

function startDemo(scenario: string): Promise<string> {
  const flags = ["--seed=1", "--duration=10m", "--listen=127.0.0.1:0", "--out=run"];
  const args = [join(root, "dist/burnwatch.js"), "demo", scenario, ...flags];
  return serve(process.execPath, args, scratch(), /http:\/\/(\S+)\/metrics/);
}

/** Starts Alertmanager on the committed configuration, with a webhook behind both receivers. */
async function startAlertmanager() {
  const notices: Notice[] = [];
  const webhook = createServer(async (request, response) => {
    const { alerts, receiver } = (await json(request)) as { alerts: Notice[]; receiver: string };
    notices.push(...alerts.map((alert) => ({ ...alert, receiver })));
    response.end();
  }).listen(0, "127.0.0.1");
  await once(webhook, "listening");
  onTestFinished(() => void webhook.close());

  const config = parse(readFileSync(join(root, "dashboards/generated/alertmanager/alertmanager.yml"), "utf8"));
  const url = `http://127.0.0.1:${(webhook.address() as AddressInfo).port}`;
  for (const receiver of config.receivers) receiver.webhook_configs = [{ url, send_resolved: false }];
  Object.assign(config.route, { group_wait: "1s", group_interval: "1s" });
  const folder = scratch();
  writeFileSync(join(folder, "config.yml"), JSON.stringify(config));
  const flags = [
    `--config.file=${folder}/config.yml`,
    `--storage.path=${folder}/data`,
    "--web.listen-address=127.0.0.1:0",
    "--cluster.listen-address=",
  ];
  return { notices, address: await serve(alertmanager, flags, dirname(alertmanager), /Listening on.*address=(\S+)/) };
}

test.runIf(hasPrometheus() && hasAlertmanager)(
  "a slow card opens a ticket, a hot one pages, and healthy cards do neither",
  async () => {
    const [{ notices, address }, slow, hot, healthy] = await Promise.all([
      startAlertmanager(),
      startDemo("slow-card"),
      startDemo("thermal"),
      startDemo("power-capped"),
    ]);
    const folder = scratch();
    writeFileSync(join(folder, "rules.yml"), JSON.stringify(ruleFile(speedUp)));
    const alerting = { alertmanagers: [{ static_configs: [{ targets: [address] }] }] };
    const prometheus = await startPrometheus(
      folder,
      { ...scraping(slow, hot, healthy), rule_files: ["rules.yml"], alerting },
      [`--web.user-assets=${join(root, "dashboards/generated/prometheus/assets")}`],
    );
    onTestFinished(prometheus.stop);

    const noticeOf = (alertname: string, to: string) =>
      notices.find(({ labels, receiver }) => labels.alertname === alertname && receiver === to);
    await eventually(() => {
      expect(noticeOf("BurnwatchSlowAgainstFleet", "ticket")).toMatchObject({
        labels: { instance: slow, gpu: "3" },
      });
      expect(noticeOf("BurnwatchThermalThrottling", "page")).toMatchObject({ labels: { instance: hot } });
    });

    // Prometheus does not put the port that it was dealt into its own address.
    const link = new URL(noticeOf("BurnwatchThermalThrottling", "page")?.annotations.runbook_url ?? "");
    const runbook = await (await fetch(prometheus.url + link.pathname)).text();
    expect(runbook).toContain(`id="${link.hash.slice(1)}"><h2>BurnwatchThermalThrottling</h2><p>The card is throttled`);

    // The healthy cards were compared, and for longer than the hold.
    const compared = `count(burnwatch_workload_comparable_per_second{instance="${healthy}", workload="gemm-fp32"} offset 12s)`;
    await eventually(async () => expect(await prometheus.values(compared)).toEqual([8]));
    const firingCards = 'group by (instance, gpu) (max_over_time(ALERTS{alertstate="firing"}[10m]))';
    expect(await prometheus.values(`count(${firingCards})`)).toEqual([2]);
    expect(new Set(notices.map(({ labels }) => `${labels.instance} ${labels.gpu}`))).toEqual(
      new Set([`${slow} 3`, `${hot} 0`]),
    );
    const { groups } = await prometheus.api<{ groups: { rules: { lastError?: string }[] }[] }>("rules");
    expect(groups.flatMap(({ rules }) => rules.flatMap(({ lastError }) => lastError ?? []))).toEqual([]);
  },
  180_000,
);

test.runIf(hasAlertmanager)("a page silences the tickets of its own card, and no other's", async () => {
  const { notices, address } = await startAlertmanager();
  const alert = (name: string, severity: string, instance: string, uuid?: string) => ({
    labels: { alertname: `Burnwatch${name}`, severity, instance, uuid },
  });
  async function post(alerts: object[]) {
    const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(alerts) };
    expect((await fetch(`http://${address}/api/v2/alerts`, request)).status).toBe(200);
  }
  const causes = [
    alert("ThermalThrottling", "page", "a", "GPU-0"),
    alert("CardLost", "page", "a", "GPU-2"),
    alert("ExporterDown", "page", "b"),
  ];
  const symptoms = [
    alert("SlowAgainstFleet", "ticket", "a", "GPU-0"),
    alert("BurnInFailed", "ticket", "a", "GPU-2"),
    alert("SensorsStale", "page", "a", "GPU-0"),
    alert("CardMissing", "page", "a"),
  ];
  const unrelated = [
    alert("SlowAgainstFleet", "ticket", "a", "GPU-1"),
    alert("SensorsStale", "page", "a", "GPU-3"),
    alert("RunFailed", "ticket", "b"),
    alert("CardMissing", "page", "c"),
  ];
  const labelsOf = (alerts: { labels: object }[]) => new Set(alerts.map(({ labels }) => labels));

  await post(causes);
  await eventually(() => expect(labelsOf(notices)).toEqual(labelsOf(causes)));
  await post([...symptoms, ...unrelated]);
  await eventually(() => expect(labelsOf(notices)).toEqual(labelsOf([...causes, ...unrelated])));
  const inhibited = await fetch(`http://${address}/api/v2/alerts?active=false`);
  expect(labelsOf((await inhibited.json()) as Notice[])).toEqual(labelsOf(symptoms));
});
