import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Panel } from "@grafana/grafana-foundation-sdk/dashboard";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/project.mjs";
import { dashboards } from "../src/boards/index.ts";
import { panelsOf, queriesOf } from "./grafana.ts";

const folder = join(root, "../shared/grafana-schemas");
const hasSchemas = existsSync(folder);
if (!hasSchemas) console.warn("Skipping the tests that need ../shared/grafana-schemas.");

const ajv = new Ajv({ strict: false, validateFormats: false });

function schemaOf(name: string) {
  const schema = JSON.parse(readFileSync(join(folder, `${name}.jsonschema.json`), "utf8"));
  if (name === "dashboard") {
    // These two take any value in Grafana and in its SDK, such as a field's name. The schema has "object" for that.
    schema.definitions.MatcherConfig.properties.options = true;
    schema.definitions.DynamicConfigValue.properties.value = true;
  }
  if (name === "table") {
    // Its kinds of cell all take every `type`, so none with only a type could match exactly one of them.
    schema.definitions.TableCellOptions = { anyOf: schema.definitions.TableCellOptions.oneOf };
  }
  return schema;
}

function complaints(schema: string, definition: string, value: unknown): string[] {
  if (!ajv.getSchema(schema)) ajv.addSchema(schemaOf(schema), schema);
  const reference = `${schema}#/definitions/${definition}`;
  return ajv.validate(reference, JSON.parse(JSON.stringify(value))) ? [] : [`${reference}: ${ajv.errorsText()}`];
}

/** The dashboard's own schema takes any type, options and unit. */
function panelComplaints(panel: Panel): string[] {
  const { defaults, overrides = [] } = panel.fieldConfig ?? {};
  const properties = overrides.flatMap((override) => override.properties);
  const knownUnits = Object.values<{ const: string }>(schemaOf("units").definitions).map((unit) => unit.const);
  const units = [defaults?.unit, ...properties.filter(({ id }) => id === "unit").map(({ value }) => value)];
  const customs = properties
    .filter(({ id }) => id.startsWith("custom."))
    .map(({ id, value }) => ({ ...defaults?.custom, [id.slice("custom.".length)]: value }));
  return [
    ...complaints(panel.type, "Options", panel.options),
    ...[defaults?.custom, ...customs].flatMap((each) => (each ? complaints(panel.type, "FieldConfig", each) : [])),
    ...queriesOf(panel).flatMap((query) => complaints("prometheus", "Dataquery", query)),
    ...units
      .filter((unit) => !knownUnits.includes(unit) && !/^suffix:./.test(unit))
      .map((unit) => `${unit} is no unit`),
  ];
}

describe.runIf(hasSchemas)("Grafana's schemas", () => {
  test.each(Object.entries(dashboards))("accept %s, with its panels' options, queries and units", (_, dashboard) => {
    expect(complaints("dashboard", "Dashboard", dashboard)).toEqual([]);
    for (const panel of panelsOf(dashboard)) expect(panelComplaints(panel), panel.title).toEqual([]);
  });

  test("refuse a wrong unit and a wrong option", () => {
    const [panel] = Object.values(dashboards).flatMap(panelsOf) as [Panel];
    const wrong = {
      ...panel,
      options: { ...panel.options, colorMode: "loud" },
      fieldConfig: { defaults: { unit: "watts" }, overrides: [] },
    };
    expect(panelComplaints(wrong)).toEqual([expect.stringContaining("colorMode"), "watts is no unit"]);
  });
});
