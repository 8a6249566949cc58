// What the jobs of several cards measured, and what kept one from giving a result.
import {
  asSentence,
  type Card,
  type Coverage,
  type JobFacts,
  type LinkResult,
  type MultiGpuResult,
  type MultiGpuStep,
  type RunFacts,
  type ScalingPoint,
  type Traits,
  traitsOf,
  type UntestedReason,
  workName,
} from "@burnwatch/contract";
import { modelOf } from "@burnwatch/hardware";
import type { Evidence, Subject } from "../evidence.ts";
import { ratio } from "../facts/series.ts";
import { namesOf } from "./names.ts";
import { compareLinks } from "./slow-links.ts";

/** From Ampere on, a baseboard of more cards than this joins them by NVSwitches. */
const mostUnswitchedCards = 4;

export interface Job extends JobFacts {
  step: MultiGpuStep;
  /** Each once, however many ranks it has. */
  cards: Card[];
}

export function jobsOf({ header: { plan }, jobs }: RunFacts): Job[] {
  return jobs.flatMap((facts, index) => {
    const step = plan.joint?.[index];
    return step ? { ...facts, step, cards: plan.cards.filter(({ uuid }) => step.cards.includes(uuid)) } : [];
  });
}

export const kindOf = ({ step }: Job) => traitsOf(step).kind;
const isLink = (job: Job): boolean => kindOf(job) === "link";
/** The rest split a card's own work. */
const multiGpuKinds: Traits["kind"][] = ["link", "all-reduce", "across-nodes", "full-load"];

/** Undefined for a job that never began. */
export function resultOf({ work, step, cards, end, rate, seconds, checks, errors }: Job): MultiGpuResult | undefined {
  const proofOnly = cards.length < step.cards.length || cards.some(({ kind }) => kind !== "gpu");
  const sustained = end?.ending === "completed" ? rate : undefined;
  return (
    work && { ...work, cards: step.cards, proofOnly, throughHost: step.throughHost, sustained, seconds, checks, errors }
  );
}

export const resultsOfKind = (jobs: Job[], kind: Traits["kind"]): MultiGpuResult[] =>
  jobs.flatMap((job) => (kindOf(job) === kind && resultOf(job)) || []);

/** The all-reduce that speaks for the host: that of the last and largest size, if it ran on real cards and was right. */
export function largestAllReduce(jobs: Job[]): MultiGpuResult | undefined {
  const last = jobs.findLast((job) => kindOf(job) === "all-reduce");
  const result = last && resultOf(last);
  return result?.sustained && !result.proofOnly && result.errors === 0 ? result : undefined;
}

export function linksOf(jobs: Job[], subjects: Subject[], slowLinkRatio: number): LinkResult[] {
  const measured = jobs.filter(isLink).flatMap((job) => {
    const result = resultOf(job);
    return result ? { result, route: job.step.route } : [];
  });
  // Half a matrix may hold only the slow end's links, or only one kind.
  if (jobs.some((job) => isLink(job) && !job.end)) return measured.map(({ result }) => result);
  function likenessOf(uuid: string) {
    const { card, readings } = subjects.find((each) => each.card.uuid === uuid) ?? {};
    const paths = ["pcieGeneration.max", "pcieGeneration.slot", "pcieWidth.max", "pcieWidth.slot"] as const;
    const allowed = paths.map((path) => readings?.of(path)?.last);
    const model = card && modelOf(card);
    const isSwitched = model?.form === "sxm" && model.architecture >= 80 && subjects.length > mostUnswitchedCards;
    const switchedLinks = isSwitched ? readings?.of("nvlinks.up")?.last : undefined;
    // A card whose link is unknown is like no other.
    return { model: card?.model ?? uuid, pcie: allowed.some(Boolean) ? allowed.join() : uuid, switchedLinks };
  }
  return compareLinks(measured, likenessOf, slowLinkRatio);
}

export function scalingOf(jobs: Job[], subjects: Subject[]): ScalingPoint[] {
  const results = jobs.flatMap((job) => (multiGpuKinds.includes(kindOf(job)) ? [] : (resultOf(job) ?? [])));
  const realRate = (result?: MultiGpuResult) => {
    const isUnconfirmed = subjects.some(({ card, facts }) => facts.unconfirmed && result?.cards.includes(card.uuid));
    return !result?.proofOnly && !isUnconfirmed && result?.errors === 0 ? result.sustained : undefined;
  };
  return results.map((result) => {
    const alone = results.find(
      (other) =>
        other.cards.length === 1 &&
        workName(other) === workName(result) &&
        other.implementation === result.implementation,
    );
    const speedUp = ratio(realRate(result), realRate(alone));
    return { ...result, speedUp, efficiency: ratio(speedUp, result.cards.length) };
  });
}

/** Gives each distinct item once. Where the card cannot run the work alone, its own step says why. */
function fromJobs<Item>({ jobs, facts, plan }: Evidence, itemsOf: (job: Job) => Item[]): Item[] {
  const skipped = facts.skipped.flatMap(({ step }) => plan.steps[step] ?? []).map(workName);
  const items = jobs.filter(({ step }) => !skipped.includes(workName(step))).flatMap(itemsOf);
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

export const untestedInJobs = (evidence: Evidence): UntestedReason[] =>
  fromJobs(evidence, ({ step, end, checks, cards }): UntestedReason[] => {
    const name = workName(step);
    switch (end?.ending) {
      case "completed":
        return end.covered && checks > 0
          ? []
          : [{ reason: "unchecked", message: `Not every check was made on ${name} as a multi-GPU job.` }];
      case "unsupported":
      case "set-up":
        if (end.ending === "unsupported" && !step.required) return [];
        return [
          { reason: end.ending, message: `${name} could not run as a multi-GPU job: ${asSentence(end.message)}` },
        ];
      case "crashed":
      case "stalled": {
        const message = asSentence(`${name} on ${namesOf(cards)} broke down: ${end.message}`);
        return [{ reason: end.ending, message, advice: "This says nothing about the card. Run again." }];
      }
      default:
        return [];
    }
  });

export const skippedJobs = (evidence: Evidence): Coverage["skipped"] =>
  fromJobs(evidence, (job) => {
    const {
      step: { workload, variant, problem },
      end,
    } = job;
    const isSweep = kindOf(job) === "all-reduce";
    const isSkip = end?.ending === "left" || end?.ending === "unsupported" || end?.ending === "set-up";
    return isSkip ? [{ workload, variant, problem: isSweep ? undefined : problem, message: end.message }] : [];
  });
