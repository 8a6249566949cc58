import {
  type Card,
  linkWorkload,
  type MultiGpuStep,
  nodesWorkload,
  type Plan,
  sum,
  UsageError,
} from "@burnwatch/contract";
import { allReduceSizes } from "@burnwatch/kernels";
import { mostPairings } from "./nodes/pairings.ts";
import { kindOf, workloads } from "./registry.ts";

export interface MultiGpuOptions {
  scaling?: boolean;
  /** The links were asked for by name, or come with the profile. */
  links?: "required" | "optional";
  /** The profile loads all cards at once, where the host has several. */
  wholeHost?: boolean;
  /** This node's partner in each pairing of a job across nodes. */
  partners?: string[];
  ranks?: number;
  exchange?: "auto" | "host";
  /** The user chose the plan's duration, so multi-GPU work must fit into it. */
  keepsDuration?: boolean;
  routeOf?(from: Card, to: Card): string | undefined;
}

const longestLinkSeconds = 0.5;
/** Of a burn-in's duration, for all links together. */
const linksShare = 0.05;
/** What a profile adds. A short run gives each its share of the duration. */
const wholeHostWork = [
  { workload: "all-reduce", seconds: 12, share: 0.02 },
  { workload: "full-load", seconds: 30, share: 0.04 },
];
const acrossNodes = { seconds: 18, share: 0.03 };
/** Of an all-reduce's time, for each size but the largest, which is the one that is judged. */
const smallSizeShare = 0.1;

/** Throws `UsageError` unless the options make sense for this plan, whatever the cards. */
export function checkMultiGpuOptions(
  { steps, joint = [], rounds = 1 }: Plan,
  { scaling, links, ranks, exchange }: MultiGpuOptions,
): void {
  if (!scaling && !links && joint.length === 0 && (ranks !== undefined || exchange === "host")) {
    throw new UsageError(
      "--ranks and --exchange are for --scaling and --links, and for all-reduce and full-load. Give one of those.",
    );
  }
  if (!scaling) return;
  if (rounds > 1 || steps.some(({ unchecked, sweepPoint }) => unchecked || sweepPoint !== undefined)) {
    throw new UsageError("--scaling measures one problem once, checked. Leave out --sweep, --repeat and --unchecked.");
  }
  const scalableWorkloads = workloads.filter(({ scales }) => scales).map(({ name }) => name);
  const whole = [...joint, ...steps].find(({ workload }) => !scalableWorkloads.includes(workload));
  if (whole)
    throw new UsageError(`--scaling cannot split ${whole.workload}. It takes ${scalableWorkloads.join(", ")}.`);
}

/** Each rank's card. Once every card has a rank, they begin again. */
const ranksOn = (cards: Card[], ranks = cards.length): Card[] =>
  cards.length > 0 ? Array.from({ length: ranks }, (_, rank) => cards[rank % cards.length] as Card) : [];

const uuidsOf = (cards: Card[]) => cards.map(({ uuid }) => uuid);

function scalingSteps({ steps, cards }: Plan, options: MultiGpuOptions): MultiGpuStep[] {
  const ranks = uuidsOf(ranksOn(cards, options.ranks));
  return steps.flatMap((step) =>
    ranks.map((_, last) => ({ ...step, required: true, cards: ranks.slice(0, last + 1) })),
  );
}

/** One process can open only one MIG slice. */
const wholeCards = ({ cards }: Plan): Card[] => cards.filter(({ board }) => !board);

/** Some work and its time, as yet without its cards. */
type Wish = Omit<MultiGpuStep, "cards">;

/** These are skipped, each with the reason. */
const onLoneCards = (wish: Wish, { cards }: Plan): MultiGpuStep[] =>
  cards.map(({ uuid }) => ({ ...wish, seconds: 0, cards: [uuid] }));

function linkSteps(
  wish: Wish,
  plan: Plan,
  { ranks: count, routeOf }: MultiGpuOptions,
  longest = wish.seconds,
): MultiGpuStep[] {
  const ranks = ranksOn(wholeCards(plan), count);
  const pairs = ranks.flatMap((from, rank) => ranks.toSpliced(rank, 1).map((to) => [from, to] as const));
  const distinct = [...new Map(pairs.map((pair) => [uuidsOf([...pair]).join(), pair])).values()];
  if (distinct.length === 0) return onLoneCards(wish, plan);
  const seconds = Math.min(longest, wish.seconds / distinct.length);
  return distinct.map(([from, to]) => ({ ...wish, seconds, cards: uuidsOf([from, to]), route: routeOf?.(from, to) }));
}

/** The steps of one work that the host's cards do together. */
function stepsFor(wish: Wish, plan: Plan, options: MultiGpuOptions): MultiGpuStep[] {
  const kind = kindOf(wish);
  if (kind === "link") return linkSteps(wish, plan, options);
  const ranks = ranksOn(wholeCards(plan), options.ranks);
  if (ranks.length === 0) return onLoneCards(wish, plan);
  const step = { ...wish, cards: uuidsOf(ranks), givenProblem: wish.problem !== undefined || undefined };
  const sizes = allReduceSizes(Math.min(...ranks.map(({ memoryBytes = Number.POSITIVE_INFINITY }) => memoryBytes)));
  if (kind === "across-nodes") {
    const { partners = [] } = options;
    const problem = wish.problem ?? sizes.at(-1);
    return partners.map((partner) => ({
      ...step,
      problem,
      partner,
      required: true,
      seconds: wish.seconds / mostPairings,
    }));
  }
  if (kind !== "all-reduce" || wish.problem) return [step];
  const shareOf = (index: number) => (index < sizes.length - 1 ? smallSizeShare : 1 - index * smallSizeShare);
  return sizes.map((problem, index) => ({ ...step, problem, seconds: wish.seconds * shareOf(index) }));
}

/** What the profile and the flags add to the work that the user has named. */
function addedSteps(plan: Plan, options: MultiGpuOptions): MultiGpuStep[] {
  const { links, scaling, wholeHost } = options;
  const burnSeconds = (plan.mode === "burn" && plan.durationSeconds) || Number.POSITIVE_INFINITY;
  const link = {
    workload: linkWorkload,
    variant: "",
    required: links === "required",
    seconds: linksShare * burnSeconds,
  };
  const hasSeveral = ranksOn(wholeCards(plan), options.ranks).length > 1;
  const together = (wholeHost && hasSeveral ? wholeHostWork : []).flatMap(({ workload, seconds, share }) =>
    stepsFor(
      { workload, variant: "", required: false, seconds: Math.min(seconds, share * burnSeconds) },
      plan,
      options,
    ),
  );
  const nodesSeconds = Math.min(acrossNodes.seconds, acrossNodes.share * burnSeconds);
  const nodes = { workload: nodesWorkload, variant: "", required: true, seconds: nodesSeconds };
  const isNamed = ({ workload }: Wish) => plan.joint?.some((step) => step.workload === workload);
  return [
    ...(options.partners && !isNamed(nodes) ? stepsFor(nodes, plan, options) : []),
    ...(links && !isNamed(link) ? linkSteps(link, plan, options, longestLinkSeconds) : []),
    ...together,
    ...(scaling ? scalingSteps(plan, options) : []),
  ];
}

/** Adds the work that the plan's cards do together. A burn-in takes its time from the cards' last round. */
export function withMultiGpuWork(plan: Plan, options: MultiGpuOptions): Plan {
  const throughHost = options.exchange === "host" || undefined;
  const added = addedSteps(plan, options);
  const named = plan.joint?.flatMap((wish) => stepsFor(wish, plan, options)) ?? [];
  // Other nodes are waiting, so their pairings come first.
  const inOrder = [...added, ...named].sort((first, second) => Number(!first.partner) - Number(!second.partner));
  const joint = inOrder.map((step) => ({ ...step, traits: { kind: kindOf(step) }, throughHost }));
  if (joint.length === 0) return { ...plan, joint: undefined };
  if (plan.mode === "burn" || plan.durationSeconds === null) return { ...plan, joint };

  const wholeSeconds = plan.durationSeconds + sum(added.map(({ seconds }) => seconds));
  if (!options.keepsDuration) return { ...plan, joint, durationSeconds: wholeSeconds };
  const scale = plan.durationSeconds / wholeSeconds;
  const shrunk = <Timed extends { seconds: number }>(step: Timed) => ({ ...step, seconds: step.seconds * scale });
  return { ...plan, steps: plan.steps.map(shrunk), joint: joint.map(shrunk) };
}
