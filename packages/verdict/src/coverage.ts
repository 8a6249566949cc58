import { asSentence, type Coverage, type Header, inSeconds, sum, traitsOf } from "@burnwatch/contract";
import { isVirtual } from "@burnwatch/hardware";
import type { Evidence } from "./evidence.ts";
import { settlingSeconds } from "./facts/neighbours.ts";
import { skippedJobs } from "./multi-gpu/jobs.ts";
import { rules } from "./rules/index.ts";
import { referencesUsed, speedNotes } from "./speed/notes.ts";

const notes = [
  kindNote,
  cpuNote,
  baselineNote,
  protectionNote,
  pauseNote,
  neighboursNote,
  deadWorkerNote,
  outOfStepNote,
];

const peakTemperature = ({ readings }: Evidence): number | undefined =>
  (readings.of("temperatureCelsius.core") ?? readings.of("temperatureCelsius.hotspot"))?.most;

function notesOn(evidence: Evidence, header: Header): string[] {
  const { facts, comparisons } = evidence;
  if (facts.carried) return facts.carried.notes;
  return [
    ...notes.flatMap((note) => note(evidence, header) ?? []),
    ...(facts.stopped ? speedNotes(comparisons, header) : []),
    ...rules.flatMap((rule) => rule.note?.(evidence) ?? []),
  ];
}

/** What a card's verdict rests on. `more` are further notes. */
export function coverageOf(evidence: Evidence, header: Header, more: string[]): Coverage {
  const { card, facts, readings, plan } = evidence;
  const wasLoaded = facts.firstLoadAt !== undefined;
  const memtests = facts.steps.filter(({ work }) => traitsOf(work).kind === "memory-test");
  const skipped = plan.steps.flatMap(({ workload, variant, problem }, index) => {
    const skip = facts.skipped.find(({ step }) => step === index);
    return skip ? [{ workload, variant, problem, message: skip.message }] : [];
  });
  return {
    loadSeconds: facts.loadSeconds,
    multiGpuSeconds: sum(evidence.jobs.map(({ seconds }) => seconds)) || undefined,
    sharedSeconds: facts.sharedSeconds,
    unprotectedSeconds: facts.unprotectedSeconds,
    memoryBytes: Math.max(0, ...facts.steps.map(({ work }) => work.memoryBytes)),
    memoryTestedBytes: Math.max(0, ...memtests.map(({ coveredBytes }) => coveredBytes)),
    memoryTotalBytes: (card.board ? undefined : readings.of("memoryBytes.total")?.first) ?? card.memoryBytes,
    skipped: [...skipped, ...skippedJobs(evidence)],
    references: referencesUsed(evidence.comparisons),
    sensors: facts.sources,
    neighboursVisible: facts.neighboursVisible,
    maxTemperatureCelsius: wasLoaded ? peakTemperature(evidence) : undefined,
    maxPowerWatts: wasLoaded ? readings.of("powerWatts")?.most : undefined,
    powerLimitWatts: wasLoaded ? readings.of("powerLimitWatts")?.last : undefined,
    notes: [...notesOn(evidence, header), ...more],
  };
}

function kindNote({ card }: Evidence): string | undefined {
  if (card.kind === "software") return "A software adapter: the CPU did this work, not a GPU.";
  if (isVirtual(card)) return "A virtual GPU: others may share its board unseen, so speed is not judged.";
  return card.board
    ? "A MIG slice: the rest of its board was not tested, the readings are the board's, and speed is not judged."
    : undefined;
}

function cpuNote({ facts: { steps } }: Evidence): string | undefined {
  const ways = [...new Set(steps.flatMap(({ work }) => work.cpu ?? []))];
  return ways.length > 0 ? `It ran on ${ways.join("; and on ")}.` : undefined;
}

function baselineNote({ card }: Evidence, { references }: Header): string | undefined {
  const unused = references?.baseline && card.kind !== "gpu";
  return unused ? "The baseline was not used: only a GPU's speed is judged." : undefined;
}

function protectionNote(evidence: Evidence): string | undefined {
  const { loadSeconds, unprotectedSeconds } = evidence.facts;
  if (unprotectedSeconds === 0) return undefined;
  if (peakTemperature(evidence) === undefined)
    return "Unprotected: no temperature was read, so there was no safety stop.";
  if (unprotectedSeconds < loadSeconds)
    return `Unprotected for ${inSeconds(unprotectedSeconds)}, with no fresh readings.`;
  return "Unprotected: no shutdown temperature is known. --max-temp sets a safety stop.";
}

function pauseNote({ facts: { pausedSeconds } }: Evidence): string | undefined {
  return pausedSeconds > 0
    ? `Its load was paused for ${inSeconds(pausedSeconds)}, while its sensors did not answer.`
    : undefined;
}

function neighboursNote({ card, facts }: Evidence): string | undefined {
  const unseen = card.kind === "gpu" && facts.loadSeconds > settlingSeconds && !facts.neighboursVisible;
  return unseen ? "Other processes on this card could not be seen." : undefined;
}

function deadWorkerNote({ facts: { deadWorker } }: Evidence): string | undefined {
  return deadWorker && `A worker ${asSentence(deadWorker)} Another took its place, without WebGPU's f16 on NVIDIA.`;
}

function outOfStepNote({ facts: { outOfStep } }: Evidence): string | undefined {
  if (outOfStep.length === 0) return undefined;
  return `${outOfStep.join(", ")} began without some of the other cards, which were not ready in time.`;
}
