// Lays panels out on Grafana's grid. Its own panels are part of its server, so these wrap the components that they wrap.
import { createTheme, dateTime, getFieldDisplayValues, ThemeContext } from "@grafana/data";
import { BigValue, GlobalStyles, PanelChrome, TimeSeries, VizRepeater } from "@grafana/ui";
import { TableNG } from "@grafana/ui/unstable";
import { createRoot } from "react-dom/client";
import { framesOf } from "./frames.js";

const theme = createTheme();
const rowPixels = 38;
const gapPixels = 8;

function Chart({ panel: { options }, frames, view, ...size }) {
  const range = { from: dateTime(view.from * 1000), to: dateTime(view.to * 1000) };
  const timeRange = { ...range, raw: range };
  return <TimeSeries {...size} frames={frames} timeRange={timeRange} timeZone="utc" legend={options.legend} />;
}

function Figures({ panel: { options, fieldConfig }, frames, width, height }) {
  const { reduceOptions, orientation, wideLayout, ...look } = options;
  const values = getFieldDisplayValues({ data: frames, fieldConfig, reduceOptions, theme, replaceVariables: String });
  return (
    <VizRepeater
      {...{ width, height, orientation }}
      source={frames}
      autoGrid
      itemSpacing={3}
      getValues={() => values}
      renderValue={({ value, ...size }) => (
        <BigValue {...look} {...size} value={value.display} theme={theme} disableWideLayout={!wideLayout} />
      )}
    />
  );
}

const Table = ({ panel: { options, fieldConfig }, frames, width, height }) => (
  <TableNG {...options} {...{ width, height }} data={frames[0]} noValue={fieldConfig.defaults.noValue} />
);

const Empty = ({ panel, height }) => (
  <div style={{ height, display: "grid", placeItems: "center", color: theme.colors.text.secondary }}>
    {panel.fieldConfig.defaults.noValue}
  </div>
);

function Panel({ panel, frames, view }) {
  const { x, y, w, h } = panel.gridPos;
  const columnPixels = window.innerWidth / 24;
  const isEmpty = panel.type !== "stat" && frames.every(({ length }) => length === 0);
  const Body = isEmpty ? Empty : { timeseries: Chart, stat: Figures, table: Table }[panel.type];
  return (
    <div style={{ position: "absolute", left: x * columnPixels, top: y * rowPixels }}>
      <PanelChrome title={panel.title} width={w * columnPixels - gapPixels} height={h * rowPixels - gapPixels}>
        {(width, height) => <Body {...{ panel, frames, view, width, height }} />}
      </PanelChrome>
    </div>
  );
}

const root = createRoot(document.querySelector("main"));

window.draw = async ({ name, panels, view }) => {
  const frames = await Promise.all(panels.map(({ panel, answers }) => framesOf(panel, answers, theme)));
  const rows = Math.max(...panels.map(({ panel: { gridPos } }) => gridPos.y + gridPos.h));
  root.render(
    <ThemeContext.Provider value={theme}>
      <GlobalStyles />
      <div key={name} style={{ position: "relative", height: rows * rowPixels }}>
        {panels.map(({ panel }, index) => (
          <Panel key={panel.id} panel={panel} frames={frames[index]} view={view} />
        ))}
      </div>
    </ThemeContext.Provider>,
  );
};
