// Clients that no exporter should have to meet, all at once.
import { once, setMaxListeners } from "node:events";
import { Agent, get } from "node:http";
import { connect } from "node:net";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

const scrapers = 200;
const slowClients = 50;
const filler = "a".repeat(4 * 2 ** 20);
const oversizedRequests = [
  `GET /${filler} HTTP/1.1\r\nHost: a\r\n\r\n`,
  `GET /metrics HTTP/1.1\r\nHost: a\r\nCookie: ${filler}\r\n\r\n`,
  `POST /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: ${filler.length}\r\n\r\n${filler}`,
].map((text) => Buffer.from(text));

export interface ScrapeCounts {
  answered: number;
  failed: number;
}

/** Starts the crowd, and counts its scrapes in `counts`. Gives the function that sends it away. */
export function startCrowd(url: string, counts: ScrapeCounts): () => void {
  const { hostname: host, port } = new URL(url);
  const leaving = new AbortController();
  const { signal } = leaving;
  setMaxListeners(0, signal);
  const agent = new Agent({ keepAlive: true });
  // The server may well hang up on these.
  const open = () => connect({ host, port: Number(port), signal }).on("error", () => {});

  async function scrape() {
    const [response] = await once(get(`${url}/metrics`, { agent }), "response");
    await finished(response.resume());
    counts[response.statusCode === 200 ? "answered" : "failed"]++;
  }

  async function scrapeWithoutPause() {
    while (!signal.aborted) await scrape().catch(() => signal.aborted || counts.failed++);
  }

  async function eachSecond(act: () => void) {
    while (!signal.aborted) {
      act();
      await sleep(1000);
    }
  }

  for (let client = 0; client < scrapers; client++) void scrapeWithoutPause();
  for (let client = 0; client < slowClients / 2; client++) {
    const [dribbling, deaf] = [open(), open()];
    dribbling.write("GET /metrics HTTP/1.1\r\nCookie: ");
    void eachSecond(() => dribbling.write("a"));
    deaf.pause().write("GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n");
  }
  for (const request of oversizedRequests) void eachSecond(() => open().resume().end(request));

  return () => {
    leaving.abort();
    agent.destroy();
  };
}
