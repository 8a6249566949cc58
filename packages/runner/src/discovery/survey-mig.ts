import type { SensorSnapshot } from "@burnwatch/contract";
import type { Survey } from "@burnwatch/kernels";
import { isMigSlice, joinCards, sensedIdentities } from "./join-cards.ts";
import { entriesOf, namedCards } from "./visible-cards.ts";

/** The driver starts processes one after another, so more at once would only run out of time. */
const surveysAtOnce = 8;

/**
 * Completes a survey of CUDA, which may show a process just one MIG slice, and then no whole card. So each card that
 * it should have shown is asked for alone.
 */
export async function completeMigSurvey(
  first: Survey,
  sensed: Promise<SensorSnapshot>,
  surveyAlone: (uuid: string) => Promise<Survey>,
): Promise<Survey> {
  const { cards } = await sensed;
  if (!first.adapters.some(isMigSlice) && !cards.some(({ readings }) => readings.migEnabled)) return first;
  const list = process.env.CUDA_VISIBLE_DEVICES;
  const entries = list === undefined ? [] : entriesOf(list);
  const nvidia = joinCards(sensedIdentities(cards), first.adapters).filter(
    ({ identity }) => identity.vendor === "nvidia",
  );
  const named = list === undefined ? nvidia : namedCards(nvidia, entries);
  // Without sensors, the variable is all that tells of other slices.
  const uuids = new Set([
    ...named.map(({ identity }) => identity.uuid),
    ...entries.filter((uuid) => isMigSlice({ uuid })),
  ]);
  const missing = [...uuids].filter(
    (uuid) => /^(GPU|MIG)-/.test(uuid) && !first.adapters.some((each) => each.uuid === uuid),
  );

  const surveys = [first];
  for (let start = 0; start < missing.length; start += surveysAtOnce) {
    surveys.push(...(await Promise.all(missing.slice(start, start + surveysAtOnce).map(surveyAlone))));
  }
  const adapters = new Map(surveys.flatMap(({ adapters }) => adapters).map((adapter) => [adapter.uuid, adapter]));
  return {
    ...first,
    adapters: [...adapters.values()],
    libraries: surveys.find(({ libraries }) => libraries.length > 0)?.libraries ?? [],
    problems: surveys.flatMap(({ problems }) => problems),
  };
}
