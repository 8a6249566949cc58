import { describe, expect, test } from "vitest";
import { dashboards } from "../src/boards/index.ts";
import { panelsOf, queriesOf } from "./grafana.ts";

describe.each(Object.entries(dashboards))("%s", (name, dashboard) => {
  const panels = panelsOf(dashboard);

  test("takes its data source from a variable, and has no input to resolve", () => {
    const variables = ["datasource", "host", "model", "cards", ...(name === "card" ? ["card"] : [])];
    expect(dashboard.templating.list?.map((each) => each.name)).toEqual(variables);
    const sources = [...panels, ...panels.flatMap(queriesOf)].map(({ datasource }) => datasource?.uid);
    expect(new Set(sources)).toEqual(new Set(["$datasource"]));
    expect(JSON.stringify(dashboard)).not.toContain("DS_");
  });

  test("links to the others, and shares its crosshair", () => {
    expect(dashboard).toMatchObject({ tags: ["burnwatch"], links: [{ tags: ["burnwatch"] }], graphTooltip: 1 });
  });

  test("writes temperatures as the reports do, with no degree sign", () => {
    expect(JSON.stringify(dashboard)).not.toMatch(/°|"celsius"/);
  });

  test("gives each panel a unit, a description, and words for when it has no data", () => {
    const text = expect.stringMatching(/\w/);
    for (const panel of panels) {
      expect(panel).toMatchObject({ description: text, fieldConfig: { defaults: { unit: text, noValue: text } } });
    }
  });

  test("fills its grid, with no panel over another", () => {
    const cells = panels.flatMap(({ gridPos: { x, y, w, h } = { x: 0, y: 0, w: 0, h: 0 } }) =>
      Array.from({ length: w * h }, (_, cell) => (y + Math.floor(cell / w)) * 24 + x + (cell % w)),
    );
    expect(cells.toSorted((a, b) => a - b)).toEqual([...cells.keys()]);
    expect(new Set(panels.map(({ id }) => id)).size).toBe(panels.length);
  });
});
