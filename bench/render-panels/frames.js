// Turns Prometheus's answers into the data frames that a panel gets, as Grafana's data source and its server would.
import {
  applyFieldOverrides,
  applyNullInsertThreshold,
  cacheFieldDisplayNames,
  createDataFrame,
  FieldConfigOptionsRegistry,
  identityOverrideProcessor,
  standardTransformers,
} from "@grafana/data";
import { lastValueFrom, of } from "rxjs";

const timeField = (points) => ({ name: "Time", type: "time", values: points.map(([time]) => time * 1000) });
const valueField = (name, points) => ({ name, type: "number", values: points.map(([, value]) => Number(value)) });

function tableFrame({ target: { refId }, series }, queries) {
  const labels = [...new Set(series.flatMap(({ metric }) => Object.keys(metric)))].sort();
  const points = series.map(({ value }) => value);
  const fields = [
    timeField(points),
    ...labels.map((name) => ({ name, type: "string", values: series.map(({ metric }) => metric[name] ?? "") })),
    valueField(queries > 1 ? `Value #${refId}` : "Value", points),
  ];
  return createDataFrame({ refId, fields });
}

const lineFrames = ({ target: { refId }, series, step }) =>
  series.map(({ metric, legend, value, values = [value] }) => {
    const time = { ...timeField(values), config: { interval: step * 1000 } };
    const line = { ...valueField("Value", values), labels: metric, config: { displayNameFromDS: legend } };
    return applyNullInsertThreshold({ frame: createDataFrame({ refId, fields: [time, line] }) });
  });

/** Grafana's server registers the options that a panel can set. Here they are those that this panel does set. */
function optionsOf({ defaults: { custom = {}, ...standard }, overrides }) {
  const ids = new Set([
    ...Object.keys(standard),
    ...Object.keys(custom).map((name) => `custom.${name}`),
    ...overrides.flatMap(({ properties }) => properties.map(({ id }) => id)),
  ]);
  return new FieldConfigOptionsRegistry(() =>
    [...ids].map((id) => ({
      id,
      name: id,
      path: id.replace("custom.", ""),
      isCustom: id.startsWith("custom."),
      process: identityOverrideProcessor,
      shouldApply: ({ type }) => type !== "time",
    })),
  );
}

export async function framesOf(panel, answers, theme) {
  let data = answers.flatMap((answer) =>
    answer.target.format === "table" ? tableFrame(answer, answers.length) : lineFrames(answer),
  );
  for (const { id, options } of panel.transformations ?? []) {
    const transformer = Object.values(standardTransformers).find((each) => each.id === id);
    data = await lastValueFrom(of(data).pipe(transformer.operator(options, { interpolate: String })));
  }
  const { fieldConfig } = panel;
  const fieldConfigRegistry = optionsOf(fieldConfig);
  const frames = applyFieldOverrides({ data, fieldConfig, fieldConfigRegistry, theme, replaceVariables: String });
  cacheFieldDisplayNames(frames);
  return frames;
}
