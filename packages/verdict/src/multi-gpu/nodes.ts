// Tells from a node's few jobs with other nodes, and from what those did with others, whose fault a bad job is.
import {
  asSentence,
  type Finding,
  inPercent,
  inRate,
  type NodeResult,
  nodesWorkload,
  type PairResult,
  type UntestedReason,
} from "@burnwatch/contract";
import { type Job, resultOf } from "./jobs.ts";

/** What the pairings across nodes have shown of this one. */
export interface NodeEvidence {
  results: NodeResult[];
  /** The bus bandwidth of its best job. */
  best?: number;
  /** Even that was slow, in a sentence. */
  slowness?: string;
  /** Nothing is known to compare `best` with. */
  isUncompared: boolean;
  /** They belong to no card. */
  findings: Finding[];
  untested: UntestedReason[];
  notes: string[];
}

type Outcome = Pick<PairResult, "ending" | "errors">;

interface Pair extends Outcome {
  name: string;
  job: Job;
  /** The partner's side of this job. Absent where it never said. */
  theirs?: PairResult;
  /** The partner's other jobs. */
  others: PairResult[];
}

const isWrong = ({ errors }: Outcome): boolean => errors > 0;
const isClean = ({ ending, errors }: Outcome): boolean => ending === "completed" && errors === 0;
/** A partner that is absent says nothing of the node that waited. */
const isBroken = ({ ending }: Outcome): boolean => ending !== "completed" && ending !== "absent";
/** A partner that dies breaks the job here before its silence shows. A job that this node left is its own doing. */
const isGone = ({ theirs, ending }: Pair): boolean =>
  ending === "absent" || (!theirs && (ending === "crashed" || ending === "hung" || ending === "stalled"));

const namesOf = (pairs: Pair[]): string => new Intl.ListFormat("en-GB").format(pairs.map(({ name }) => name));
const lowerMedian = (rates: number[]) => rates.toSorted((a, b) => a - b)[Math.floor((rates.length - 1) / 2)];

/**
 * Splits the jobs that have a fault. It is the partner's where that has it again and did well with no node, while this
 * node did well with one. It is this node's where several are left, each with a partner that did well elsewhere.
 */
function apportion(pairs: Pair[], has: (outcome: Outcome) => boolean, hasClean: boolean) {
  const struck = pairs.filter(has);
  const ofPartners = struck.filter(({ others }) => hasClean && others.some(has) && !others.some(isClean));
  const left = struck.filter((pair) => !ofPartners.includes(pair));
  const isOwn = left.filter(({ others }) => others.some(isClean)).length > 1;
  return { ofPartners, left, isOwn };
}

const accountOf = ({ name, job }: Pair): string => asSentence(`With ${name}: ${job.end?.message}`);
const cleared = (pairs: Pair[]) => `${namesOf(pairs)}, which did well with other nodes`;

function wrongSums({ left, isOwn }: ReturnType<typeof apportion>): Finding[] {
  if (left.length === 0) return [];
  const detail = left.find(({ job }) => job.firstMismatch)?.job.firstMismatch?.message;
  const first = detail ? ` ${asSentence(`In the first, ${detail}`)}` : "";
  const message = isOwn
    ? `This node gave wrong sums with ${cleared(left)}.${first} Check its network adapters and its cards.`
    : `The all-reduce with ${namesOf(left)} gave wrong sums.${first} Nothing shows which node is at fault, so run again with other partners.`;
  return [
    { kind: "wrong-results", severity: "fail", blame: isOwn ? "host" : "unknown", message, jobs: [nodesWorkload] },
  ];
}

/** Only jobs that had begun and then stood still are counted against a node. The rest may be its software or ours. */
function hangs({ left, isOwn }: ReturnType<typeof apportion>): Finding[] {
  const stuck = left.filter(({ job, ending }) => job.work && (ending === "hung" || ending === "abandoned"));
  if (!isOwn || stuck.length < 2) return [];
  const message = `This node's all-reduce stopped with ${cleared(stuck)}. Check its network ports and its cards.`;
  return [{ kind: "hung", severity: "fail", blame: "host", message, jobs: [nodesWorkload] }];
}

function untestedFor(pairs: Pair[], wrong: Pair[], { left, isOwn }: ReturnType<typeof apportion>): UntestedReason[] {
  if (wrong.length > 0)
    return [{ reason: "implicated", message: `It took part in wrong sums with ${namesOf(wrong)}.` }];
  if (left.length === 0 && pairs.some(isClean)) return [];
  const failed = left.length > 0 ? left : pairs;
  const isSetUp = failed.some(({ ending }) => ending === "set-up" || ending === "unsupported");
  const lead = isOwn ? `This node could not work with ${cleared(left)}.` : "The all-reduce across nodes did not end.";
  const advice = isOwn ? undefined : "This says nothing about the card. Run again, with other partners if you can.";
  return [{ reason: isSetUp ? "set-up" : "implicated", message: [lead, ...failed.map(accountOf)].join(" "), advice }];
}

/** Undefined for a run with no job across nodes. A job is not judged before its partner has been heard or given up. */
export function judgeNodes(jobs: Job[], slowRatio: number, runHasEnded: boolean): NodeEvidence | undefined {
  if (jobs.length === 0) return undefined;
  const all = jobs.flatMap((job): Pair[] => {
    const { pair: theirs, others = [] } = job.partner ?? {};
    const errors = Math.max(job.errors, theirs?.errors ?? 0);
    return job.end ? [{ name: job.step.partner ?? "", job, ending: job.end.ending, errors, theirs, others }] : [];
  });
  const isSettled = runHasEnded || jobs.every(({ partner }) => partner);
  const pairs = isSettled ? all : [];
  const clean = pairs.filter(isClean);
  const gone = pairs.filter(isGone);
  const wrong = apportion(pairs, isWrong, clean.length > 0);
  const broken = apportion(
    pairs.filter((pair) => !isGone(pair)),
    isBroken,
    clean.length > 0,
  );

  // A slow partner slows one of this node's jobs, and a fault of its own slows them all.
  const [fastest] = clean.filter(({ job }) => job.rate).sort((a, b) => Number(b.job.rate) - Number(a.job.rate));
  // Each partner counts with its best, since it may have met another slow node.
  const referenceFor = ({ theirs }: Pair) =>
    lowerMedian(
      pairs.flatMap(({ others }) => {
        const alike = others.filter((other) => isClean(other) && other.likeness === theirs?.likeness);
        return Math.max(0, ...alike.map(({ rate = 0 }) => rate)) || [];
      }),
    );
  const isSlow = (pair: Pair) => (pair.job.rate ?? Number.NaN) < (1 - slowRatio) * (referenceFor(pair) ?? 0);
  const [best, reference] = [fastest?.job.rate, fastest && referenceFor(fastest)];
  const isOwnSlowness = fastest !== undefined && isSlow(fastest);
  const slowPartners = isOwnSlowness ? [] : clean.filter(isSlow);
  const isSlowWithAll = (pair: Pair) =>
    pair.others.filter(isClean).every(({ rate = 0 }) => rate < (1 - slowRatio) * (referenceFor(pair) ?? 0));

  function faultOf(pair: Pair): NodeResult["fault"] {
    const share = [wrong, broken].find(({ left }) => left.includes(pair));
    if (share) return share.isOwn ? "this-node" : "unknown";
    if (!isClean(pair)) return isSettled ? "partner" : undefined;
    if (!isSlow(pair)) return undefined;
    return isOwnSlowness ? "this-node" : isSlowWithAll(pair) ? "partner" : "unknown";
  }

  return {
    results: all.map((pair) => {
      const { job, name: partner, ending, errors } = pair;
      return { ...resultOf(job), partner, ending, errors, reference: referenceFor(pair), fault: faultOf(pair) };
    }),
    best,
    slowness:
      isOwnSlowness && best && reference
        ? `This node's all-reduce with ${namesOf(clean)} ran at ${inRate(best, "B/s")} at best, ${inPercent(1 - best / reference)} under the ${inRate(reference, "B/s")} that they reached with other nodes. Check its network ports and cables.`
        : undefined,
    isUncompared: isSettled && !reference,
    findings: [...wrongSums(wrong), ...hangs(broken)],
    untested: pairs.length > 0 ? untestedFor(pairs, wrong.left, broken) : [],
    notes: [
      ...gone.map(({ name, ending, job }) =>
        ending === "absent" ? `Node ${job.end?.message}.` : `Node ${name} stopped answering during its all-reduce.`,
      ),
      ...wrong.ofPartners.map(({ name }) => `Node ${name} gave wrong sums, also with other nodes.`),
      ...broken.ofPartners.map(({ name }) => `Node ${name} could not end its all-reduce, also with other nodes.`),
      ...slowPartners.map((pair) =>
        isSlowWithAll(pair)
          ? `Node ${pair.name} was slow, also with other nodes.`
          : `The way to node ${pair.name} was slow, though both did well with other nodes. Check the switches between them.`,
      ),
    ],
  };
}
