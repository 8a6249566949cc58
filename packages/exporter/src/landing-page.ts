/** What a browser gets at `/`. People point Grafana straight at an exporter, so it says what goes between. */
export const landingPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>burnwatch</title>
<style>body { font: 1rem/1.5 system-ui, sans-serif; max-width: 40rem; margin: 2rem auto; padding: 0 1rem }</style>
<h1>burnwatch</h1>
<ul>
  <li><a href="metrics">/metrics</a>: the cards' readings now, and a run's throughput and verdicts</li>
  <li><a href="healthz">/healthz</a>: whether the drivers answer and every card is there</li>
</ul>
<h2>Charts take three parts</h2>
<ol>
  <li><b>This exporter</b> tells the present and keeps no history.</li>
  <li><b>Prometheus</b> scrapes this address every few seconds and stores what it reads.</li>
  <li><b>Grafana</b> draws charts from Prometheus. Give it Prometheus's address, usually on port 9090, not this one.</li>
</ol>
<p>In <code>prometheus.yml</code>, with this page's host and port as the target:</p>
<pre>scrape_configs:
  - job_name: burnwatch
    scrape_interval: 5s
    static_configs:
      - targets: ["localhost:9480"]</pre>
</html>
`;
