/** What a run's report and the live page need beyond `style.ts`. */
export const pageStyle = `
:root { --heat: #e5482d; --brake: #8f3fd1; --limit: #e0a100; --shared: #2f8fd9; --calm: #c5ccd4; --step: #d3e1f7 }
@media screen and (prefers-color-scheme: dark) {
  :root { --heat: #ff6b4d; --brake: #c08bff; --limit: #f0c43f; --shared: #4da8f0; --calm: #4a535e; --step: #2a4060 }
}
html { scroll-padding-top: 3.2rem }
body { padding-top: 0 }
[hidden], html:not(.has-script) .scripted { display: none !important }
button { padding: .15rem .55rem; border: 1px solid var(--rule); border-radius: .3rem; background: none; color: inherit; font: inherit; cursor: pointer }
html:not(.has-script) button { border: 0; cursor: auto }
button[aria-pressed=true], #chosen { border-color: var(--text); background: var(--panel) }
nav {
  position: sticky; top: 0; z-index: 2; display: flex; align-items: center; gap: .8rem; height: 2.4rem; margin-bottom: .6rem;
  border-bottom: 1px solid var(--rule); background: var(--page); font-size: .875rem; white-space: nowrap;
}
nav .lead { flex: 1; overflow: hidden; color: inherit; text-decoration: none; text-overflow: ellipsis }
#notice { position: sticky; top: 0; z-index: 3; margin: 0 -1rem; padding: .5rem 1rem; background: var(--fail); color: var(--page); font-weight: bold }
[data-state=ended] #notice { position: static; background: var(--panel); color: var(--text); font-weight: normal }
[data-state=stale] main { --testing: var(--untested); opacity: .6 }
[data-state=stale] nav { position: static }
#login { margin-top: 1rem }
header p { margin: .2rem 0 }
.banner { font-size: .875rem }
.progress { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 1rem; font-variant-numeric: tabular-nums }
progress { display: block; width: 100%; height: 1.2rem; accent-color: var(--testing) }

[data-place] { white-space: nowrap }
#answer { margin-top: .5rem }
.beside { display: flex; flex-wrap: wrap; align-items: start; gap: .4rem 1.5rem }
.beside > * { flex: 1 1 32rem }
.beside > .readings { flex-basis: 39rem }
.overview { table-layout: fixed }
.overview :is(th, td), .readings :is(th, td) { height: 1.55rem; padding-block: 0 }
.overview thead th { padding: 0; font-size: .72rem; text-align: center }
.overview thead th:nth-child(-n + 2) { width: 4.6rem; text-align: left }
.overview thead th:nth-child(2) { width: 5.4rem }
.overview a { color: var(--text); font-size: .875rem; text-decoration: none }
.overview .found { width: 42%; padding-left: 1rem; text-align: left; white-space: normal }
.overview .found a { font-size: .8rem }
.sign { padding: 0; color: var(--tone); font-size: .75rem; text-align: center }
.sign:is(.warn, .fail) { border-inline: 2px solid var(--page); background: var(--tone); color: var(--page); font-weight: bold }
.readings:not(.last) table { table-layout: fixed }
.readings td { overflow: hidden; text-overflow: ellipsis }
${[12, 23, 18, 12, 8, 9.5, 17.5].map((width, index) => `.readings th:nth-child(${index + 1}) { width: ${width}% }`).join("\n")}
.answer { display: flex; flex-direction: column; gap: 0 1.5rem; font-size: .9rem }
.answer .checklist { font-size: .83rem }
.results table { font-size: .8rem }
@media screen and (min-width: 70rem) {
  .answer:has(.finding) { display: grid; grid-template-columns: 2fr 3fr; align-items: start }
  .answer.brief { grid-template-columns: 1fr 1fr }
}
div:has(> .overview) { container-type: inline-size }
@container (max-width: 50rem) { .overview .found { display: none } }
@media (hover: none) { .with-keys { display: none } }

.legend:has(button) { gap: .3rem }
#plots { --margins: 66; outline-offset: 4px }
#plots .uplot { position: absolute; top: 0 }
#plots .u-over { touch-action: pan-y pinch-zoom }
#plots .u-cursor-x { border-right: 1px solid var(--text) }
#plots .u-select { background: #8884 }
svg.front { position: absolute; top: 0; z-index: 1; pointer-events: none }
svg .label { color: var(--text); paint-order: stroke; stroke: var(--page); stroke-width: 3; stroke-opacity: .75; stroke-linejoin: round }
svg line.onset { stroke: currentColor; stroke-dasharray: 3 3 }
svg .shade { opacity: .13 }
.heat { color: var(--heat) } .brake { color: var(--brake) } .limit { color: var(--limit) } .shared { color: var(--shared) }
.power-cap { color: var(--calm) } .step, .joint { color: var(--step) } .wrong { color: var(--text) } .broken { color: #8b1a16 }
.key .swatch { border-radius: 0 }
.key, .notes { margin-top: 0 }
.notes ul { padding-left: 50px; list-style: none; font-size: .8rem }
#readout {
  position: fixed; z-index: 2; max-width: 100vw; padding: .3rem .6rem; border: 1px solid var(--faint); border-radius: .3rem;
  background: var(--page); font-size: .85rem; pointer-events: none;
}
#readout :is(th, td) { padding-block: 0; border: 0; font-size: .78rem }
#readout .nearest { font-weight: bold }

@media screen {
  .has-script #still, .other:not(circle) { display: none }
  circle.other { opacity: .08 }
}
@media screen and (max-width: 40rem) {
  .progress { flex-direction: column }
  .overview thead th { vertical-align: bottom }
  .overview thead th:nth-child(n + 3) span { writing-mode: vertical-rl; rotate: 180deg }
  .overview thead th:nth-child(1) { width: 4.2rem }
  .overview thead th:nth-child(2) { width: 4.9rem }
  .overview .sign { border-inline-width: 0; font-size: .64rem }
  .notes ul { padding-left: 0 }
  #readout .wide { display: none }
  .readings :is(table, thead, tbody) { display: block }
  .readings tr { display: grid; grid-template: auto auto / 4.4rem 1fr 4.8rem 3.2rem; border-bottom: 1px solid var(--rule) }
  .readings tr.other { display: none }
  .readings tr > :nth-child(n) { width: auto; height: 1.3rem; padding: 0; border: 0 }
  .readings tr > :nth-child(1) { grid-area: 1 / 1 / 3; height: auto; white-space: normal }
  .readings tr > :nth-child(3) { grid-area: 2 / 2; text-align: left }
  .readings tr > :nth-child(5) { grid-area: 1 / 4 }
  .readings tr > :nth-child(6) { grid-area: 2 / 4 }
  .readings tr > :nth-child(7) { grid-area: 2 / 3; font-size: .75rem; text-align: right }
  #readout { padding-inline: .3rem }
  /* No finger can scroll it, so it shrinks with the screen. */
  #readout :is(th, td) { padding-inline: 0 .3rem; font-size: min(.7rem, 2.7vw) }
}
@media print {
  nav, .scripted, #readout, #files, #notice, .no-paper { display: none !important }
  button { padding: 0 .3rem 0 0; border: 0; background: none !important }
  .card { break-inside: auto }
  .results table { font-size: .66rem }
}
`;
