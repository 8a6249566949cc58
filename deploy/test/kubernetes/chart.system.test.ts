import { randomUUID } from "node:crypto";
import { cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { linuxRuntimeDirectory } from "@burnwatch/contract";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { burnwatch, eventually, root, scratch } from "../../../packages/cli/test/command.ts";
import { gpuHost, sensedHost } from "../../../packages/cli/test/hosts.ts";
import { fakeUuid, hasFakeNvml } from "../../../test-support/fake-nvml.ts";
import { startKubelet } from "../../../test-support/kubelet.ts";
import { seriesOf, valuesOf } from "../../../test-support/metrics.ts";
import { hasPrometheus, type Series, startPrometheus } from "../../../test-support/prometheus.ts";
import { outputOf, run, Servers } from "../programs.ts";
import { chart, hasKubernetes, helm, tool } from "./helm.ts";
import { mount, type Pod, startPod } from "./kubelet.ts";

async function rendered(kind: string, values: object, from = chart) {
  const { status, stdout, stderr } = await helm(["template", "burnwatch", from], values);
  expect(status, stderr).toBe(0);
  return parseAllDocuments(stdout)
    .map((document) => document.toJS())
    .filter((object) => object.kind === kind);
}

async function podOf(kind: "Job" | "DaemonSet", values: object): Promise<Pod> {
  const [{ spec }] = await rendered(kind, values);
  return {
    metadata: { ...spec.template.metadata, uid: randomUUID() },
    spec: { ...spec.template.spec, nodeName: "gpu1" },
  };
}

const burning = (burnIn: object = {}) => ({ gpu: { perNode: 1 }, burnIn: { nodes: ["gpu1"], ...burnIn } });

describe.runIf(hasKubernetes() && hasFakeNvml())("the chart", () => {
  test("expects MIG slices of a burn-in, and not of the exporter, which counts boards", async () => {
    const argsOf = async (kind: "Job" | "DaemonSet", resource: string) =>
      JSON.stringify(await podOf(kind, { ...burning(), gpu: { perNode: 7, resource } }));
    expect(await argsOf("Job", "nvidia.com/mig-1g.10gb")).toContain("--expect-gpus=7");
    expect(await argsOf("DaemonSet", "nvidia.com/mig-1g.10gb")).not.toContain("--expect-gpus");
    expect(await argsOf("DaemonSet", "nvidia.com/gpu")).toContain("--expect-gpus=7");
  });

  test.for([
    [{ image: { repository: "" } }, "/image/repository"],
    [{ burnin: {} }, "'burnin' not allowed"],
    [burning({ duration: "forever" }), "/burnIn/duration"],
    [burning({ duration: 900 }), "/burnIn/duration"],
    [burning({ nodes: ["gpu1", "gpu1"] }), "/burnIn/nodes"],
    [burning({ nodes: ["gpu[1-8]"] }), "/burnIn/nodes/0"],
    [burning({ round: "../up" }), "/burnIn/round"],
    [{ burnIn: { nodes: ["gpu1"] } }, "needs gpu.perNode"],
    [{ exporter: { resources: { limits: { "nvidia.com/gpu": 1 } } } }, "nvidia.com/gpu"],
    [{ exporter: { probe: { every: "1h" } }, hostFolders: { enabled: false } }, "needs hostFolders.enabled"],
    [{ exporter: { probe: { every: "1h" } }, gpu: { resource: "amd.com/gpu" } }, "needs NVIDIA cards"],
    [{ hostFolders: { state: "/var/lib" } }, "/hostFolders/state"],
    [{ podMonitor: { interval: "60s" } }, "/podMonitor/interval"],
  ] as const)("refuses %j", async ([values, message]) => {
    const { status, stderr } = await helm(["template", chart], values);
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(message) });
  });

  test("has the product's version and runtime directory", () => {
    const read = (path: string) => parse(readFileSync(path, "utf8"));
    expect(read(join(chart, "Chart.yaml")).appVersion).toBe(read(join(root, "package.json")).version);
    expect(read(join(chart, "values.yaml")).hostFolders.runtime).toBe(linuxRuntimeDirectory);
  });

  test("gives nodes whose long names begin alike a Job each", async () => {
    const nodes = ["a.b", "a-b", ...[1, 2].map((end) => `${"n".repeat(80)}${end}`)];
    const names = (await rendered("Job", burning({ nodes }))).map(({ metadata }) => metadata.name);
    expect(new Set(names).size).toBe(nodes.length);
    for (const name of names) expect(name).toMatch(/^[a-z0-9-]{1,63}$/);
  });

  test("carries the generated files when packed, and says so when a copy lacks them", async () => {
    const folder = scratch();
    const values = { dashboards: { enabled: true } };
    const packed = (await outputOf(tool("helm"), ["package", chart, "--destination", folder])).split(": ").at(-1);
    expect(await rendered("ConfigMap", values, packed)).toEqual(await rendered("ConfigMap", values));
    cpSync(chart, join(folder, "copy"), { recursive: true, filter: (path) => !path.endsWith("generated") });
    expect((await helm(["template", join(folder, "copy")], values)).stderr).toContain("link to dashboards/generated");
  });

  test("opens the folders that the kubelet made to the pods' user", async () => {
    const { command: [, ...script] = [] } = (await podOf("DaemonSet", {})).spec.initContainers?.[0] ?? {};
    const [state, runtime] = [scratch(), scratch()];
    // Only root can give a folder away.
    const user = process.getuid?.() || 1000;
    const group = process.getgid?.() || 1000;
    const args = script.map((text) => text.replace("1000, 1000", `${user}, ${group}`));
    await outputOf(process.execPath, [...args, state, runtime]);
    expect(statSync(state).uid).toBe(user);
    expect(statSync(runtime).mode & 0o7777).toBe(0o1777);
  });

  test("without the host's folders, puts a report into the log that the manual's filter gets out", async () => {
    const pod = await podOf("Job", { ...burning({ duration: "1m" }), hostFolders: { enabled: false } });
    const { stdout, stderr } = await startPod(pod, scratch(), sensedHost().env).finished;
    const filter =
      /\| sed -n '(.*?)'/.exec(readFileSync(join(root, "docs/reference/deployment.md"), "utf8"))?.[1] ?? "";
    // A container's two streams are merged line by line, in any order.
    const log = stdout.replace("\n", () => `\n${stderr}`);
    const folder = scratch({ "report.json": await outputOf("sed", ["-n", filter], { input: log }) });
    expect((await burnwatch(["compare", folder, "--csv"])).stdout).toMatch(/^retest,untested,gpu1,0000:10/m);
  });

  test("probes with a view of the host's processes, and a new pod still has the result", async () => {
    const disk = scratch();
    const { env, nvml } = gpuHost();
    nvml.listWorkers();
    const probed = (body: string) => expect(valuesOf(body, "probe_outcome", { outcome: "ok" })).toEqual([1]);
    const pod = await podOf("DaemonSet", { exporter: { probe: { every: "1s" } } });
    expect([pod.spec.hostPID, (await podOf("DaemonSet", {})).spec.hostPID]).toEqual([true, undefined]);
    const first = startPod(pod, disk, env);
    await first.scrapeUntil(probed);
    first.child.kill();
    await first.finished;

    const vetoed = await podOf("DaemonSet", { exporter: { probe: { every: "1s", veto: "/veto" } } });
    const veto = join(disk, "pods", vetoed.metadata.uid, "burnwatch/veto");
    cpSync("/bin/false", veto);
    await startPod(vetoed, disk, env).scrapeUntil((body) => {
      probed(body);
      expect(valuesOf(body, "probe_skips_total", { reason: "vetoed" })[0]).toBeGreaterThan(0);
    });
  });

  test("with podResources, names each card's pods through a relay, which alone is root", async () => {
    const pod = await podOf("DaemonSet", { podResources: { enabled: true, folder: "/k" } });
    // A socket's path must be short.
    pod.metadata.uid = "p";
    const [exporter, relay = exporter] = pod.spec.containers;
    expect([exporter, relay].map((each) => JSON.stringify(each).includes('"runAsUser":0'))).toEqual([false, true]);
    const disk = scratch();
    const inside = mount(pod, relay, disk);
    const granted = { name: "train-0", namespace: "research", containers: { main: [fakeUuid(1)] } };
    onTestFinished(await startKubelet(join(disk, "k/kubelet.sock"), [granted]));
    const servers = new Servers(disk);
    onTestFinished(() => servers.stop());
    servers.start(process.execPath, [...(relay.command ?? []).slice(1), ...relay.args.map(inside)]);
    await eventually(() => expect(statSync(inside("/run/pod-resources/kubelet.sock")).mode & 0o2).toBe(0o2));

    await startPod(pod, disk, sensedHost({ cards: 2 }).env).scrapeUntil((body) => {
      const labels = { gpu: "1", namespace: "research", pod: "train-0", container: "main" };
      expect(seriesOf(body, "gpu_user_info")).toMatchObject([{ labels }]);
      expect([valuesOf(body, "kubelet_up"), body.match(/train-0/g)?.length]).toEqual([[1], 1]);
    });
  });

  test("gives node-problem-detector a plug-in that finds a problem only while a card fails", async () => {
    expect(await rendered("ClusterRoleBinding", {})).toEqual([]);
    const values = { nodeProblemDetector: { enabled: true } };
    const [{ data }] = await rendered("ConfigMap", values);
    const [{ path, args }] = JSON.parse(data["monitor.json"]).rules;
    const { nvml, env } = sensedHost({ cards: [{}, { answers: { powerLimit: 200_000 } }] });
    const exporter = startPod(await podOf("DaemonSet", values), scratch(), env);
    const { port } = new URL(await exporter.url());
    const inPod = { "/etc/burnwatch": scratch(data), 9480: port };
    const local = args.map((arg: string) =>
      arg.replace(/\/etc\/burnwatch|9480/, (old) => inPod[old as keyof typeof inPod]),
    );
    const gives = (status: number, text: RegExp) =>
      eventually(async () =>
        expect(await run(path, local)).toEqual({ status, stdout: expect.stringMatching(text), stderr: "" }),
      );
    await gives(0, /^warn: GPU 1 .* 200 W/);
    nvml.raiseXid(0, 79);
    await gives(1, /^fail: GPU 0 \(1650000000000\) xid: The driver logged XID 79[^\n]*\n$/);
    exporter.child.kill();
    await gives(2, /does not answer/);
  });

  test.runIf(hasPrometheus())("labels series with their node, and not with their pod", async () => {
    const [monitor] = await rendered("PodMonitor", { podMonitor: { enabled: true } });
    const relabelings: Record<string, unknown>[] = monitor.spec.podMetricsEndpoints[0].relabelings;
    const relabel_configs = relabelings.map(({ sourceLabels, targetLabel, ...rest }) => ({
      ...rest,
      source_labels: sourceLabels,
      target_label: targetLabel,
    }));
    const exporter = startPod(await podOf("DaemonSet", {}), scratch(), sensedHost().env);
    // What the Prometheus operator gives a target before a PodMonitor's own relabelings.
    const labels = { namespace: "gpu", pod: "burnwatch-x7k2p", container: "burnwatch", endpoint: "metrics" };
    const target = {
      targets: [new URL(await exporter.url()).host],
      labels: { ...labels, __meta_kubernetes_pod_node_name: "gpu1" },
    };
    const prometheus = await startPrometheus(scratch(), {
      scrape_configs: [{ job_name: "gpu/monitor", scrape_interval: "1s", static_configs: [target], relabel_configs }],
    });
    onTestFinished(prometheus.stop);
    await eventually(async () => {
      const { result } = await prometheus.api<{ result: Series[] }>("query", { query: "burnwatch_gpus_present" });
      expect(result.map(({ metric }) => metric)).toEqual([
        { __name__: "burnwatch_gpus_present", instance: "gpu1", job: "burnwatch", namespace: "gpu" },
      ]);
    });
  });
});
