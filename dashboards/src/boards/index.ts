import { benchmarks } from "./benchmarks.ts";
import { dashboardOf } from "./board.ts";
import { burnIn } from "./burn-in.ts";
import { card } from "./card.ts";
import { fleet } from "./fleet.ts";

/** Every dashboard, by its name. */
export const dashboards = Object.fromEntries(
  [burnIn, fleet, card, benchmarks].map((board) => [board.name, dashboardOf(board)]),
);

export const dashboardFiles = Object.fromEntries(
  Object.entries(dashboards).map(([name, dashboard]) => [
    `grafana/${name}.json`,
    `${JSON.stringify(dashboard, null, 2)}\n`,
  ]),
);
