import { conditionsOf, hostName, readingsOf } from "@burnwatch/contract";
import { formatLiveView, html, htmlDocument, type LiveView } from "@burnwatch/report";
import { health } from "./health.ts";
import { liveScript } from "./live-script.ts";
import { present } from "./present.ts";
import type { ExporterState } from "./state.ts";

/** People point Grafana straight at an exporter, so the page says what goes between. */
const explanation = html`<section>
<h2>Keeping these figures takes three parts</h2>
<ol>
  <li><b>This exporter</b> tells the present at <a href="metrics">/metrics</a>, and at <a href="healthz">/healthz</a>
    whether the drivers answer and every card is there. The charts on this page end with its process.</li>
  <li><b>Prometheus</b> scrapes this address every few seconds and stores what it reads.</li>
  <li><b>Grafana</b> draws charts from Prometheus. Give it Prometheus's address, usually on port 9090, not this one.</li>
</ol>
<p>In <code>prometheus.yml</code>, with this page's host and port as the target:</p>
<pre>scrape_configs:
  - job_name: burnwatch
    scrape_interval: 5s
    static_configs:
      - targets: ["localhost:9480"]</pre>
</section>`;

const releasedNotice = "burnwatch has let go of the driver, and reads nothing until it gets SIGUSR2.";

const tokenForm = html`<form id="login" hidden><h1>burnwatch</h1>
<p><label>Token <input type="password" name="token" autocomplete="off" required></label> <button>Show</button></p></form>`;

/** What a browser gets at `/`. It holds no data: its script fetches that, with the token if one is needed. */
export const livePage = (): string =>
  htmlDocument(
    "burnwatch",
    html`<p id="notice" class="banner fail" role="alert" hidden></p>${tokenForm}<main id="view"></main>
<noscript><p>The charts need JavaScript.</p></noscript>${explanation}`,
    liveScript,
  );

function cardsNow(state: ExporterState): LiveView["cards"] {
  const { cards, host } = present(state);
  return cards.map(({ card, state: cardState, readings }) => {
    const line = state.history.recent.cards.get(card.uuid);
    const isWorking = line?.running && line.running.work === line.rate?.work;
    const own = card.kind === "gpu" ? readings : readingsOf(card, { sources: [], cards: [], host });
    return { card, state: cardState, rate: isWorking ? line.rate : undefined, conditions: conditionsOf(own) };
  });
}

export const spans = ["recent", "all"] as const;
export type Span = (typeof spans)[number];

/** The page's changing part. A run that has ended shows all of itself, unless `span` says otherwise. */
export function liveView(state: ExporterState, span: Span | undefined): string {
  const { run, history } = state;
  const showsAll = span === "all" || (span !== "recent" && run?.ended);
  const link = (name: string, text: string, isShown: boolean | undefined) =>
    isShown ? html`<b>${text}</b>` : html`<a href="#${name}">${text}</a>`;
  return formatLiveView({
    hostname: run?.report?.host?.hostname ?? hostName(),
    cards: cardsNow(state),
    problems: state.daemon?.driver === "released" ? [releasedNotice] : health(state).problems,
    run: run?.report && {
      report: run.report,
      ended: run.judged,
      seconds: run.elapsedSeconds,
      durationSeconds: run.header.plan.durationSeconds,
    },
    timeline: showsAll ? history.whole : history.recent,
    spans: html`<div class="key">${link("recent", "Last 10 minutes", !showsAll)}${link("all", "From the start", showsAll)}</div>`,
  });
}
