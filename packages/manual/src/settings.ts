import {
  defaultThresholds,
  type SettingDefinition,
  settingTable,
  type Thresholds,
  thresholdKeys,
  thresholdsSchema,
} from "@burnwatch/contract";
import { type Cell, code, table } from "./markdown.ts";

function settingRow([name, { value, commands, default: fallback, help }]: [string, SettingDefinition]): Cell[] {
  const meaning = help.replace(/^./, (first) => first.toUpperCase());
  return [code(value ? `--${name} ${value}` : `--${name}`), commands.join(", "), fallback && code(fallback), meaning];
}

function thresholdRow([name, key]: [string, keyof Thresholds]): Cell[] {
  const value = defaultThresholds[key];
  const shown = key.endsWith("Ratio") ? value?.toLocaleString("en", { style: "percent" }) : value;
  return [code(name), shown, thresholdsSchema.shape[key].description];
}

export const settingSections = {
  settings: table(["Flag", "Commands", "Default", "Meaning"], Object.entries(settingTable).map(settingRow)),
  thresholds: table(["Name", "Default", "Meaning"], [...thresholdKeys].map(thresholdRow)),
};
