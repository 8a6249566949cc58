import { baselineSchema, type Measurement, measurementSchema, messageOf, UsageError } from "@burnwatch/contract";
import type { Configuration } from "./settings/resolve.ts";
import { readSmallText } from "./small-file.ts";

const limitKilobytes = 4096;

const fields = [...baselineSchema.keyof().options, ...measurementSchema.keyof().options];
const fieldsByLowerCase = new Map(fields.map((field) => [field.toLowerCase(), field]));
const lowerCaseFields = ["workload", "variant", "implementation", "mode"];

/** A field or a name that was typed in another case would match no card's work. */
function inOurCase(key: string, value: unknown): unknown {
  if (typeof value === "string")
    return lowerCaseFields.includes(key.toLowerCase()) ? value.trim().toLowerCase() : value;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, each]) => [fieldsByLowerCase.get(name.toLowerCase()) ?? name, each]),
  );
}

/** The measurements in the file that `--baseline` names, if it names one. */
export async function readBaseline(configuration: Configuration): Promise<Measurement[] | undefined> {
  const path = configuration.settings.baseline;
  if (path === undefined) return undefined;
  return configuration.using("baseline", () => readBaselineFile(path));
}

export async function readBaselineFile(path: string): Promise<Measurement[]> {
  const text = await readSmallText(path, limitKilobytes);
  let json: unknown;
  try {
    json = JSON.parse(text, inOurCase);
  } catch (error) {
    throw new UsageError(`${path} is not JSON: ${messageOf(error)}.`);
  }
  const { data, error } = baselineSchema.safeParse(json);
  if (error) {
    const [{ path: field = [], message = "" } = {}] = error.issues;
    throw new UsageError(`${path} is not a baseline file. At ${field.join(".") || "the top"}: ${message}.`);
  }
  if (data.measurements.length === 0) throw new UsageError(`${path} holds no measurements.`);
  return data.measurements;
}
