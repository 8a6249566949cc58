// Who answers for a multi-GPU job that went wrong. Its checks see only the whole, so they seldom show which card erred.
import { asSentence, type Card, counted, type Finding, sum, type UntestedReason, workName } from "@burnwatch/contract";
import type { Evidence } from "../evidence.ts";
import type { Job } from "./jobs.ts";
import { namesOf } from "./names.ts";

const faultKinds = ["wrong-results", "hung", "lost"] as const;
type FaultKind = (typeof faultKinds)[number];
/** A card that fails for one of these would also break a job that it shares. */
const provingKinds: Finding["kind"][] = [...faultKinds, "ecc", "xid", "kernel-fault"];

const hasFault = (job: Job, kind: FaultKind): boolean =>
  kind === "wrong-results" ? job.errors > 0 : job.end?.ending === kind;
const isFaulty = (job: Job): boolean => faultKinds.some((kind) => hasFault(job, kind));
const namesOfWork = (jobs: Job[]): string => [...new Set(jobs.map(({ step }) => workName(step)))].join(", ");

function accountOf(kind: FaultKind, jobs: Job[]): string {
  const [first] = jobs as [Job];
  const where = `on ${namesOf(first.cards)}`;
  if (kind !== "wrong-results") return asSentence(`${workName(first.step)} ${where} broke down: ${first.end?.message}`);
  const failed = counted(sum(jobs.map(({ errors }) => errors)), "check");
  const detail = first.firstMismatch ? `: ${first.firstMismatch.message}` : "";
  return asSentence(`${failed} failed in ${namesOfWork(jobs)}. The first was ${where}${detail}`);
}

/** What went wrong in the jobs that ran on this card alone, or in its own part of one. */
export function ownJobFault({ card, facts, jobs }: Evidence, kind: FaultKind): string | false {
  const isOwn = ({ step, firstMismatch }: Job) =>
    step.cards.every((uuid) => uuid === card.uuid) ||
    (kind === "wrong-results" && step.cards[firstMismatch?.rank ?? -1] === card.uuid);
  const own = jobs.filter((job) => hasFault(job, kind) && isOwn(job));
  return own.length > 0 && !facts.unconfirmed && accountOf(kind, own);
}

/** Points the way, but proves nothing: a card alone on its socket is in every pair that crosses a broken bridge. */
function leadIn(jobs: Job[]): string {
  const common = jobs[0]?.cards.filter((card) => jobs.every(({ cards }) => cards.includes(card))) ?? [];
  const hint = common.length === 1 ? ` ${namesOf(common)} was in every job that failed.` : "";
  const advice = "With --exchange host, a fault that goes away lies between the cards, as with an IOMMU or ACS.";
  return ` No one card is shown to be at fault.${hint} ${advice}`;
}

/** Puts each failed job down to those of its cards that have failed by themselves, or else to the run. */
export function blameFor(jobs: Job[], cards: { card: Card; findings: Finding[] }[]) {
  const faulty = jobs.filter(isFaulty);
  const proven = cards
    .filter(({ findings }) => findings.some(({ kind, severity }) => severity === "fail" && provingKinds.includes(kind)))
    .map(({ card }) => card);
  const culpritsOf = (job: Job) => proven.filter(({ uuid }) => job.step.cards.includes(uuid));
  const unexplained = faulty.filter((job) => culpritsOf(job).length === 0);
  const of = (some: Job[], uuid: string) => some.filter(({ step }) => step.cards.includes(uuid));

  return {
    /** They belong to no card. */
    runFindings: faultKinds.flatMap((kind): Finding[] => {
      const struck = unexplained.filter((job) => hasFault(job, kind));
      if (struck.length === 0) return [];
      return [{ kind, severity: "fail", blame: "unknown", message: accountOf(kind, struck) + leadIn(unexplained) }];
    }),
    untestedOf(uuid: string): UntestedReason[] {
      const own = of(unexplained, uuid);
      const message = `It took part in ${namesOfWork(own)}, which failed through no card that can be named.`;
      return own.length > 0 ? [{ reason: "implicated", message }] : [];
    },
    notesOn(uuid: string): string[] {
      const shared = of(faulty, uuid).filter((job) => culpritsOf(job).length > 0 && job.cards.length > 1);
      const culprits = namesOf([...new Set(shared.flatMap(culpritsOf))]);
      return shared.length > 0 ? [`Where ${namesOfWork(shared)} failed, that is put down to ${culprits}.`] : [];
    },
  };
}
