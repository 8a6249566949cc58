import { mkdir } from "node:fs/promises";
import {
  baselineSchema,
  type Card,
  groupAlike,
  type Measurement,
  type Report,
  steadyMeasurements,
} from "@burnwatch/contract";
import { fastestFirst, historyDepth } from "@burnwatch/verdict";
import { cardFileOf, readCardFile, saveJson } from "./recording/files.ts";

/** Undefined for a file that is there but cannot be used. */
function readFile(path: string): Measurement[] | undefined {
  try {
    return readCardFile(path, baselineSchema)?.measurements ?? [];
  } catch {
    return undefined;
  }
}

/** The cards' earlier measurements by UUID, and a note for each file that could not be used. */
export function readHistory(directory: string, cards: Card[]) {
  const history: Record<string, Measurement[]> = {};
  const notes: string[] = [];
  for (const card of cards) {
    const path = cardFileOf(directory, card.uuid);
    const measurements = readFile(path);
    if (!measurements) notes.push(`${path} cannot be read, so GPU ${card.gpu} has no history. Repair or delete it.`);
    else if (measurements.length > 0) history[card.uuid] = measurements;
  }
  return { history, notes };
}

/** The best few of each length of run, since a long one is no match for a short one's cool card. */
function worthKeeping(alike: Measurement[]): Measurement[] {
  const lengthOf = ({ seconds = 1 }: Measurement) => Math.floor(Math.log2(seconds) / 2);
  const lengths = [...new Set(alike.map(lengthOf))];
  return lengths.flatMap((length) =>
    fastestFirst(alike.filter((each) => lengthOf(each) === length)).slice(0, historyDepth),
  );
}

/** Adds the cards that passed to their history. A file that cannot be read is left as it is. */
export async function saveHistory(directory: string, report: Report): Promise<void> {
  for (const card of report.cards.filter(({ verdict }) => verdict === "pass" && !report.simulated)) {
    const path = cardFileOf(directory, card.uuid);
    const fresh = steadyMeasurements(card, card.results);
    const earlier = fresh.length > 0 ? readFile(path) : undefined;
    if (!earlier) continue;
    await mkdir(directory, { recursive: true });
    await saveJson(path, { format: 1, measurements: groupAlike([...earlier, ...fresh]).flatMap(worthKeeping) });
  }
}
