// A real control plane on loopback: etcd, the API server, the scheduler, and the controllers of Jobs and DaemonSets.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually } from "../../../packages/cli/test/command.ts";
import { freePorts, outputOf, Servers } from "../programs.ts";
import { chart, helm, tool } from "./helm.ts";

/** Just enough of the Prometheus operator's kind for the API server to store it. */
const monitoringKind = (kind: string) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.monitoring.coreos.com` },
  spec: {
    group: "monitoring.coreos.com",
    scope: "Namespaced",
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
});

function writeCredentials(folder: string, port?: number): void {
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": "apiserver.crt" };
  const kubeconfig = {
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  writeFileSync(join(folder, "accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
  writeFileSync(join(folder, "tokens.csv"), `${token},admin,admin,system:masters\n`);
  writeFileSync(join(folder, "kubeconfig"), JSON.stringify(kubeconfig), { mode: 0o600 });
}

export async function startControlPlane() {
  const folder = mkdtempSync(join(tmpdir(), "burnwatch-kubernetes-"));
  const [port, ...etcdPorts] = await freePorts(3);
  const [etcd, etcdPeer] = etcdPorts.map((each) => `http://127.0.0.1:${each}`);
  writeCredentials(folder, port);
  const env = { HOME: folder, KUBECONFIG: join(folder, "kubeconfig") };
  const kubectl = (args: string[], input?: unknown) =>
    outputOf(tool("kubectl"), args, { env, input: JSON.stringify(input) });
  const create = (...items: object[]) => kubectl(["create", "--filename=-"], { apiVersion: "v1", kind: "List", items });

  const servers = new Servers(folder);
  async function stop(): Promise<void> {
    await servers.stop();
    rmSync(folder, { recursive: true });
  }
  const etcdAddresses = [`--listen-client-urls=${etcd}`, `--advertise-client-urls=${etcd}`];
  servers.start(tool("etcd"), [...etcdAddresses, `--listen-peer-urls=${etcdPeer}`]);
  servers.start(tool("kube-apiserver"), [
    ...[`--etcd-servers=${etcd}`, `--secure-port=${port}`, "--bind-address=127.0.0.1", "--cert-dir=."],
    ...["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"],
    ...["--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-account-issuer=test"],
    ...["--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key"],
    // These wait for controllers that do not run here.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
  ]);
  await eventually(() => kubectl(["get", "--raw=/readyz"])).catch(async (cause) => {
    const log = readFileSync(join(folder, "servers.log"), "utf8");
    await stop();
    throw new Error(log, { cause });
  });
  const asClient = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"];
  servers.start(tool("kube-scheduler"), asClient);
  servers.start(tool("kube-controller-manager"), [...asClient, "--controllers=job,daemonset"]);
  await create(monitoringKind("PodMonitor"), monitoringKind("PrometheusRule"));
  await kubectl(["wait", "--for=condition=Established", "crd", "--all"]);

  const setStatus = (args: string[], status: object) =>
    kubectl(["patch", ...args, "--subresource=status", "--type=merge", `--patch=${JSON.stringify({ status })}`]);

  return {
    stop,
    /** A cordoned node with tainted GPUs, as new ones are. */
    async addNode(name: string, gpus: number) {
      const allocatable = { cpu: "64", memory: "512Gi", pods: "110", "nvidia.com/gpu": String(gpus) };
      await create({
        apiVersion: "v1",
        kind: "Node",
        metadata: { name, labels: { "kubernetes.io/os": "linux" } },
        spec: { unschedulable: true, taints: [{ key: "nvidia.com/gpu", effect: "NoSchedule" }] },
        status: { allocatable, capacity: allocatable },
      });
    },
    /** Makes a namespace that enforces this Pod Security level, and gives the ways to work in it. */
    async namespace(name: string, level: string) {
      const labels = { "pod-security.kubernetes.io/enforce": level };
      await create({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
      const scope = `--namespace=${name}`;
      return {
        kubectl: (args: string[], input?: unknown) => kubectl([scope, ...args], input),
        list: async <Item>(kind: string): Promise<Item[]> =>
          JSON.parse(await kubectl([scope, "get", kind, "--output=json"])).items,
        setPodStatus: (pod: string, status: object) => setStatus([scope, "pod", pod], status),
        helm: (verb: "install" | "upgrade", values: object) => helm([verb, "burnwatch", chart, scope], values, env),
      };
    },
  };
}

export type ControlPlane = Awaited<ReturnType<typeof startControlPlane>>;
export type Namespace = Awaited<ReturnType<ControlPlane["namespace"]>>;
