// The kinds of panel. Each states its unit, what it means, and what it says when it has no data.
import { rateUnitFor } from "@burnwatch/contract";
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";
import type * as units from "@grafana/grafana-foundation-sdk/units";
import { datasource } from "./variables.ts";

/** Reports, messages and nvidia-smi write `64 C`. Grafana's own unit would add a degree sign. */
export const celsius = "suffix:C";
export type GrafanaUnit = Exclude<Extract<(typeof units)[keyof typeof units], string>, "celsius"> | typeof celsius;

export interface About {
  title: string;
  description: string;
  unit: GrafanaUnit;
  /** Shown in place of "No data". */
  whenEmpty: string;
  /** Of 24 columns. */
  width: number;
  height?: number;
}

type PanelBuilder = Pick<dashboard.PanelBuilder, "build"> &
  Record<"title" | "description" | "unit" | "noValue", (text: string) => unknown> &
  Record<"span" | "height", (cells: number) => unknown> & { datasource(reference: common.DataSourceRef): unknown };

export function described<Builder extends PanelBuilder>(panel: Builder, about: About, usualHeight: number): Builder {
  panel.title(about.title);
  panel.description(about.description);
  panel.unit(about.unit);
  panel.noValue(about.whenEmpty);
  panel.span(about.width);
  panel.height(about.height ?? usualHeight);
  panel.datasource(datasource);
  return panel;
}

/** Grafana's name for a panel's first, second, ... query. */
export const queryName = (index: number) => String.fromCharCode("A".charCodeAt(0) + index);

export const query = (expression: string, index = 0) =>
  new DataqueryBuilder().datasource(datasource).refId(queryName(index)).expr(expression);

/** A base colour, and the values from which others take over. */
export const colours = (base: string, ...steps: [from: number, colour: string][]) =>
  new dashboard.ThresholdsConfigBuilder()
    .mode(dashboard.ThresholdsMode.Absolute)
    .steps([{ value: null, color: base }, ...steps.map(([value, color]) => ({ value, color }))]);

export const redFromOne = colours("text", [1, "red"]);

export interface Line {
  expression: string;
  legend: string;
  /** Where it differs from the chart's. */
  unit?: GrafanaUnit;
  axisLabel?: string;
}

/** Grafana has no unit for training's rates, so their axes and their legends name them. */
export const trainingLines = (lineOf: (unit: "image/s" | "token/s") => Line): Line[] =>
  (["image/s", "token/s"] as const).map((unit) => {
    const [line, { name }] = [lineOf(unit), rateUnitFor(1, unit)];
    return { ...line, legend: `${line.legend}, ${name}`, unit: "short", axisLabel: name };
  });

/** Lines over time. */
export function chart(about: About, ...lines: Line[]) {
  const panel = described(new timeseries.PanelBuilder(), about, 9)
    .targets(lines.map(({ expression, legend }, index) => query(expression, index).legendFormat(legend).range()))
    // A point for each pixel would make a fleet's answer several times as large, and show no more.
    .maxDataPoints(200)
    .colorScheme(new dashboard.FieldColorBuilder().mode(dashboard.FieldColorModeId.PaletteClassic))
    .drawStyle(common.GraphDrawStyle.Line)
    .lineWidth(1)
    .showPoints(common.VisibilityMode.Auto)
    .pointSize(4)
    // Equal axes put the same moment at the same place in charts that stand one above the other.
    .axisWidth(88)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    );
  for (const [index, { unit, axisLabel }] of lines.entries()) {
    const label = axisLabel ? [{ id: "custom.axisLabel", value: axisLabel }] : [];
    if (unit) panel.overrideByQuery(queryName(index), [{ id: "unit", value: unit }, ...label]);
  }
  return panel;
}

/** Whole numbers over time. Grafana would give a line of zeros an axis up to 100. */
export const countChart = (about: Omit<About, "unit">, ...lines: Line[]) =>
  chart({ ...about, unit: "short" }, ...lines)
    .lineInterpolation(common.LineInterpolation.StepAfter)
    .decimals(0)
    .min(0)
    .axisSoftMax(4);

/** Gives the line of this name a colour of its own. */
export const inColour = (legend: string, fixedColor: string) => ({
  matcher: { id: "byName", options: legend },
  properties: [{ id: "color", value: { mode: "fixed", fixedColor } }],
});

/** A large figure for each series. */
export const figure = (about: About, expression: string, legend = about.title) =>
  described(new stat.PanelBuilder(), about, 3)
    .withTarget(query(expression).legendFormat(legend).instant())
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .graphMode(common.BigValueGraphMode.None)
    .textMode(common.BigValueTextMode.Value)
    .text(new common.VizTextDisplayOptionsBuilder().valueSize(26))
    .thresholds(colours("text"));
