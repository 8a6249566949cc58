import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { root } from "../../scripts/project.mjs";
import { hasPrometheus } from "../../test-support/prometheus.ts";
import { hasTool } from "../../test-support/tools.ts";

const compose = process.env.TEST_DOCKER_COMPOSE ?? "";
const docker = join(root, "docker");

interface Service {
  image: string;
  command: string[];
  build?: { target?: string };
  environment: Record<string, string>;
  ports: { host_ip: string }[];
  volumes: { type: string; source: string; target: string }[];
}
type Services = Record<"burnwatch" | "prometheus" | "alertmanager" | "grafana", Service>;

function config(variant?: string, env: Record<string, string> = {}) {
  const files = ["-f", "compose.yaml", ...(variant ? ["-f", `compose.${variant}.yaml`] : [])];
  return spawnSync(compose, [...files, "config", "--format=json"], { cwd: docker, env, encoding: "utf8" });
}

function servicesOf(variant?: string): Services {
  const { status, stdout, stderr } = config(variant, { RENDER_GID: "992" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return JSON.parse(stdout).services;
}

const mounted = ({ volumes }: Service, path: string) => volumes.find(({ target }) => target === path)?.source ?? "";

describe.runIf(hasTool("docker-compose", compose))("the compose stack", () => {
  test.for([
    [undefined, "demo"],
    ["nvidia", "run"],
    ["amd-intel", "run"],
  ])("with variant %s does a %s, pinned, on loopback and from files that exist", ([variant, command]) => {
    const services = servicesOf(variant);
    expect(services.burnwatch.command).toEqual([command]);
    for (const { image, build, ports, volumes } of Object.values(services)) {
      if (!build) expect(image).toMatch(/:v?\d+\.\d+\.\d+$/);
      expect(ports.map((port) => port.host_ip)).toEqual(["127.0.0.1"]);
      expect(volumes.filter(({ type, source }) => type === "bind" && !existsSync(source))).toEqual([]);
    }
  });

  test("builds the Dockerfile's target with NVIDIA's libraries for NVIDIA cards", () => {
    const target = servicesOf("nvidia").burnwatch.build?.target;
    expect(target).toBe("cuda");
    expect(readFileSync(join(docker, "Dockerfile"), "utf8")).toContain(` AS ${target}\n`);
  });

  test("asks for the group that may open an AMD or Intel card", () => {
    expect(config("amd-intel").stderr).toContain("set it to the group that owns");
  });

  test("opens Grafana on the provisioned Burn-in dashboard, with no account", () => {
    const { grafana } = servicesOf();
    const home = grafana.environment.GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH ?? "";
    const dashboard = JSON.parse(readFileSync(join(mounted(grafana, dirname(home)), basename(home)), "utf8"));
    expect(dashboard.title).toMatch(/burn-in/i);
    const providers = join(mounted(grafana, "/etc/grafana/provisioning/dashboards"), "burnwatch.yaml");
    expect(parse(readFileSync(providers, "utf8")).providers).toMatchObject([{ options: { path: dirname(home) } }]);
    expect(grafana.environment.GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION).toBe("true");
  });

  test.runIf(hasPrometheus())("gives Prometheus a valid configuration, and the rules that it names", () => {
    const { prometheus } = servicesOf();
    const file = mounted(prometheus, "/etc/prometheus/prometheus.yml");
    expect(spawnSync("promtool", ["check", "config", "--syntax-only", file]).status).toBe(0);
    const [rules] = parse(readFileSync(file, "utf8")).rule_files;
    expect(mounted(prometheus, `/etc/prometheus/${rules}`)).toMatch(/generated\/prometheus\/rules\.yml$/);
    const assets = /--web\.user-assets=(\S+)/.exec(prometheus.command.join(" "))?.[1] ?? "";
    expect(mounted(prometheus, assets)).toMatch(/generated\/prometheus\/assets$/);
  });
});
