import { baselineSchema, type Measurement, messageOf, UsageError } from "@burnwatch/contract";
import type { Configuration } from "./settings/resolve.ts";
import { readSmallText } from "./small-file.ts";

const limitKilobytes = 4096;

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
    json = JSON.parse(text);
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
