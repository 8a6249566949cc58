// What one host of eight H100 gives Prometheus.
import { serveFakeCards } from "../support/fake-host.ts";
import { scrapeOfProbes, scrapesOfSoak } from "./simulated.ts";

/** Each series' value. */
export type Scrape = Map<string, string>;

export const cardsInHost = 8;
export const scrapeSeconds = 15;
/** That of a block in Prometheus. */
export const recordedSeconds = 7200;

/** Fake and simulated cards get one identity, in which `HOST` is yet to be filled in. */
function parsed(body: string): Scrape {
  const renamed = body.replace(
    /uuid="[^"]*",gpu="(\d)",model="[^"]*"/g,
    'uuid="GPU-HOST-0000-4000-8000-00000000000$1",gpu="$1",model="Simulated H100 80GB HBM3"',
  );
  return new Map(
    [...renamed.matchAll(/^(burnwatch_.*) (\S+)$/gm)].map(([, series = "", value = ""]) => [series, value]),
  );
}

async function scrapeOfServe(): Promise<Scrape> {
  const { scrape, stop } = await serveFakeCards(cardsInHost);
  return parsed(await scrape().finally(stop));
}

const only = (scrape: Scrape, pattern: RegExp) => [...scrape].filter(([series]) => pattern.test(series));

/** By kind of host, its scrapes over two hours. The fake NVML gives every reading, and the simulation moves them. */
export async function recordHosts(): Promise<Record<string, Scrape[]>> {
  const idle = await scrapeOfServe();
  const soak = (await scrapesOfSoak(recordedSeconds, scrapeSeconds)).map(parsed);
  const readings = /^burnwatch_gpu_(?!info|verdict|finding|checklist|slow_limit|run_end)/;
  const ofRun = /^burnwatch_(gpu_(?!info)|run_|workload_)/;
  const serve = soak.map((scrape) => new Map([...idle, ...only(scrape, readings)]));
  const probes = only(parsed(await scrapeOfProbes()), /^burnwatch_(probe|workload)_/);
  return {
    "`serve`": serve,
    "`serve` with probes": serve.map((scrape) => new Map([...scrape, ...probes])),
    "During or after a `standard` run": soak.map((scrape) => new Map([...idle, ...only(scrape, ofRun)])),
  };
}
