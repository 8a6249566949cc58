import { mayHideGpu, noGpuMessage, sensorsOf } from "@burnwatch/contract";
import { formatTable, plainText } from "@burnwatch/report";
import { countGpus } from "@burnwatch/runner";
import { type Found, findCards } from "../cards.ts";
import { exitStatus } from "../exit.ts";
import { interrupted } from "../interruption.ts";
import { print, printJson } from "../output.ts";
import { withSensors } from "../sensing.ts";
import type { Configuration } from "../settings/resolve.ts";

/** Lists cards, backends and sensors, and explains what is missing. */
export async function devices(configuration: Configuration, interruption: AbortSignal): Promise<number> {
  const found = await withSensors(configuration, { pace: "idle" }, (sensors) =>
    Promise.race([findCards(configuration, sensors.first), interrupted(interruption)]),
  );
  if (!found) return exitStatus.untested;
  if (configuration.settings["as-expected"]) return printAsExpected(found, configuration);
  const listing = listingOf(found);
  if (configuration.settings.json) printJson(listing);
  else print(formatListing(listing));
  return exitStatus.ok;
}

/** A file from a host that lacks a card would excuse that on every host. */
async function printAsExpected(found: Found, configuration: Configuration): Promise<number> {
  const { cards, leftOut, snapshot, problems } = found;
  const gpus = cards.filter(({ card, spare }) => card.kind === "gpu" && !spare).map(({ card }) => card);
  const isLost = snapshot.cards.some(({ state }) => state === "lost");
  if (gpus.length === 0) throw configuration.error("as-expected", noGpuMessage(problems));
  if (isLost || leftOut.some(({ reason }) => reason === "unbound")) {
    throw configuration.error("as-expected", "a card of this host does not answer. `burnwatch devices` shows which.");
  }
  const { hostAsExpected } = await import("../host-as-expected.ts");
  print(hostAsExpected(gpus, countGpus({ cards, firstSnapshot: snapshot }), snapshot));
  return exitStatus.ok;
}

function listingOf({ cards, cpu, leftOut, surveys, snapshot, problems }: Found) {
  return {
    format: 1,
    cards: [...cards, cpu].map(({ card, adapters }) => {
      const sensed = sensorsOf(card, snapshot);
      return {
        ...card,
        state: sensed?.state,
        backends: adapters.map(({ backend }) => backend),
        sensors: sensed?.sources ?? [],
      };
    }),
    leftOut,
    backends: surveys.map(({ backend, adapters, libraries }) => ({ backend, adapters: adapters.length, libraries })),
    sensors: snapshot.sources.map(({ source, up }) => ({ source, up })),
    problems,
  };
}

const listed = (names: string[]) => names.join(", ") || "none";

function formatListing({ cards, leftOut, backends, sensors, problems }: ReturnType<typeof listingOf>): string {
  const cardRows = cards.map((card) => [
    card.kind === "cpu" ? "cpu" : String(card.gpu),
    card.kind === "software" ? `${card.model} (software)` : card.model,
    listed(card.backends),
    card.kind === "gpu" ? listed(card.sensors) + (card.state && card.state !== "up" ? ` (${card.state})` : "") : "",
    card.driver ?? "",
    card.pci ?? "",
    card.kind === "gpu" ? card.uuid : "",
  ]);
  const leftOutRows = leftOut.map(({ reason, model, pci = "", uuid, message }) => [reason, model, pci, uuid, message]);
  const backendRows = backends.map(({ backend, adapters, libraries }) => [
    backend,
    String(adapters),
    libraries.map(({ name, location }) => `${name} (${location})`).join(", "),
  ]);
  const sensorRows = sensors.map(({ source, up }) => [source, up ? "up" : "down"]);
  const isAccountedFor = cards.some(({ kind }) => kind === "gpu") || (leftOut.length > 0 && !problems.some(mayHideGpu));
  return [
    ...(isAccountedFor ? [] : [noGpuMessage(problems)]),
    formatTable([["Device", "Model", "Backends", "Sensors", "Driver", "PCI", "UUID"], ...cardRows]),
    ...(leftOut.length > 0 ? [formatTable([["Left out", "Model", "PCI", "UUID", "Why"], ...leftOutRows])] : []),
    formatTable([["Backend", "Devices", "Libraries"], ...backendRows]),
    sensors.length > 0 ? formatTable([["Sensor source", "State"], ...sensorRows]) : "No sensor source applies.",
    ...problems.map(({ kind, message, advice }) => `${kind}: ${plainText(message)}\n  ${plainText(advice)}`),
  ].join("\n\n");
}
