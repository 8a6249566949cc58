import type { Builder } from "@grafana/grafana-foundation-sdk/cog";
import {
  type Dashboard,
  DashboardBuilder,
  DashboardCursorSync,
  type Panel,
} from "@grafana/grafana-foundation-sdk/dashboard";
import { linksToOthers, tag, uidOf } from "./links.ts";
import { variables } from "./variables.ts";

export interface Board {
  /** Names its file and its address. */
  name: string;
  title: string;
  description: string;
  /** The time range that it opens with, such as `30m`. */
  span: string;
  refresh: string;
  oneCard?: boolean;
  /** Laid out from left to right, so each row's widths add up to 24. */
  panels: Builder<Panel>[];
}

export function dashboardOf({ name, title, description, span, refresh, oneCard = false, panels }: Board): Dashboard {
  const builder = new DashboardBuilder(`burnwatch / ${title}`)
    .uid(uidOf(name))
    .description(description)
    .tags([tag])
    .time({ from: `now-${span}`, to: "now" })
    .refresh(refresh)
    .tooltip(DashboardCursorSync.Crosshair)
    .link(linksToOthers)
    .variables(variables({ oneCard }));
  for (const [index, panel] of panels.entries())
    builder.withPanel({ build: () => ({ ...panel.build(), id: index + 1 }) });
  return builder.build();
}
