import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasTool } from "./tools.ts";

export const hasPrometheus = () => hasTool("prometheus", spawnSync("prometheus", ["--version"]).status === 0);

/** An instant query gives `value`, and a range query `values`. */
export interface Series {
  metric: Record<string, string>;
  value?: [number, string];
  values?: [number, string][];
}

/** The part of a Prometheus configuration that scrapes these targets each second. */
export const scraping = (...targets: string[]) => ({
  scrape_configs: [{ job_name: "burnwatch", scrape_interval: "1s", static_configs: [{ targets }] }],
});

/** Ways to ask the Prometheus at this address. */
function prometheusAt(url: string) {
  async function api<Data>(path: string, parameters: Record<string, string> = {}): Promise<Data> {
    const response = await fetch(`${url}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const { data, error } = (await response.json()) as { data: Data; error?: string };
    if (error) throw new Error(`${error} in ${JSON.stringify(parameters)}`);
    return data;
  }

  return {
    url,
    api,
    /** The values of an instant query. */
    async values(query: string): Promise<number[]> {
      const { result } = await api<{ result: Series[] }>("query", { query });
      return result.map(({ value }) => Number(value?.[1]));
    },
  };
}

/** Starts a Prometheus on loopback, with its data in `data` under this folder, and waits until it is ready. */
export async function startPrometheus(folder: string, config: object, flags: string[] = []) {
  writeFileSync(join(folder, "prometheus.yml"), JSON.stringify(config));
  const places = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"];
  const server = spawn("prometheus", [...places, ...flags], { cwd: folder });
  const ended = once(server, "close");
  const url = await new Promise<string>((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      log += text;
      const address = /Listening on.*address=(\S+)/.exec(log)?.[1];
      if (address && log.includes("Server is ready")) resolve(`http://${address}`);
    });
    ended.then(() => reject(new Error(`Prometheus ended before it was ready:\n${log}`)), reject);
  });

  return {
    ...prometheusAt(url),
    async stop() {
      server.kill("SIGKILL");
      await ended;
    },
  };
}

export type Prometheus = Awaited<ReturnType<typeof startPrometheus>>;
