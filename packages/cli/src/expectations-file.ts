import {
  didYouMean,
  type ExpectationKey,
  type Expectations,
  expectationKeys,
  type LeastRate,
  rateSchemas,
  UsageError,
} from "@burnwatch/contract";
import { isMap, isSeq } from "yaml";
import { laidAt, parseGiven, quote } from "./settings/given.ts";
import { readYamlFile, textOf, valueText, type YamlFile } from "./settings/yaml-file.ts";

/** Room for the serial numbers of some 50,000 cards. */
const limitKilobytes = 1024;

const keys = new Map<string, ExpectationKey>(Object.entries(expectationKeys));
const keyNames = [...keys.keys(), "rates"];

/** Reads a YAML file of what a host should have. */
export async function readExpectationsFile(path: string): Promise<Expectations> {
  const { pairs, placeOf } = await readYamlFile(path, "count: 8", limitKilobytes);
  if (pairs.length === 0)
    throw new UsageError(`${path} expects nothing. \`burnwatch devices --as-expected\` prints such a file.`);
  const expectations: Record<string, unknown> = {};
  for (const { key, value } of pairs) {
    const name = String(key)
      .trim()
      .toLowerCase()
      .replace(/[\s_]+/g, "-");
    if (!keyNames.includes(name)) {
      const hint = didYouMean(name, keyNames) || ` The keys are ${keyNames.join(", ")}.`;
      throw new UsageError(`${placeOf(key)}: unknown key ${quote(String(key))}.${hint}`);
    }
    const origin = `${placeOf(key)}: ${name}`;
    const { field = name, schema, takesList } = keys.get(name) ?? {};
    if (field in expectations) throw new UsageError(`${origin} is given twice.`);
    expectations[field] = schema
      ? parseGiven<unknown>(schema, { text: valueText(value, origin, takesList), origin })
      : await ratesIn(value, origin, placeOf);
  }
  return expectations;
}

/** Lines of `work: rate`, in a map or a list. */
async function ratesIn(value: unknown, origin: string, placeOf: YamlFile["placeOf"]): Promise<LeastRate[]> {
  const { expandWorkName, workloads } = await import("@burnwatch/runner");
  const maps = isSeq(value) ? value.items : [value];
  const pairs = maps.every(isMap) ? maps.flatMap(({ items }) => items) : [];
  if (pairs.length === 0) {
    throw new UsageError(`${origin} takes an indented line for each workload, such as \`gemm-bf16: 650 TFLOP/s\`.`);
  }
  return pairs.map(({ key, value }) => {
    const work = (textOf(key) ?? "").trim().toLowerCase();
    const [request] = laidAt(`${placeOf(key)}: rates`, () => expandWorkName(work));
    const { unit = "flop/s", traits, multiGpuOnly } = workloads.find(({ name }) => name === request?.workload) ?? {};
    const origin = `${placeOf(key)}: ${work}`;
    if (multiGpuOnly && traits?.kind !== "all-reduce" && traits?.kind !== "across-nodes")
      throw new UsageError(`${origin} takes no expected rate. Give one for all-reduce.`);
    const rate = parseGiven(rateSchemas[unit], { text: valueText(value, origin), origin });
    return { work, unit, rate, ...(multiGpuOnly && { traits }) };
  });
}
