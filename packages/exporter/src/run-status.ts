import {
  type Card,
  type CardStatus,
  nowSeconds,
  type RunStatus,
  sum,
  sustainedOf,
  type WorkProgress,
} from "@burnwatch/contract";
import { linkStatusesOf } from "./collect-links.ts";
import { type RunState, type Tally, wallOrigin, workKey } from "./state.ts";

/** A card that has sent nothing for this long has no current rate. */
const rateLifeSeconds = 5;

/** By the wall clock as it is set now, or a clock that was put back would leave the run in the future. */
function timestamp(run: RunState, t: number): number {
  const stepSeconds = Math.round(wallOrigin() - run.wallOrigin);
  return Date.parse(run.header.startedAt) / 1000 + stepSeconds + t;
}

/** All that is published of a run at this moment, whether by its own process or by a daemon. */
export function runStatusOf(run: RunState): RunStatus {
  const { mode, durationSeconds, cards, steps } = run.header.plan;
  return {
    format: 1,
    mode: mode === "bench" ? "bench" : "burn",
    startedAt: timestamp(run, 0),
    elapsedSeconds: run.elapsedSeconds,
    durationSeconds,
    ended: run.ended,
    verdict: run.report?.verdict ?? "untested",
    planned: steps.map(({ workload, variant }) => ({ workload, variant })),
    cards: cards.map((card) => cardStatusOf(run, card)),
  };
}

function cardStatusOf(run: RunState, card: Card): CardStatus {
  const {
    verdict = "untested",
    findings = [],
    results = [],
  } = run.report?.cards.find(({ uuid }) => uuid === card.uuid) ?? {};
  const works = [...run.tallies.values()]
    .filter(({ uuid }) => uuid === card.uuid)
    .map((tally): WorkProgress => {
      const { uuid, work, amount, seconds, checks, errors, measuredAt } = tally;
      const result = results.find((each) => workKey(uuid, each) === workKey(uuid, work));
      const sustained =
        result && measuredAt !== undefined ? sustainedOf(result, timestamp(run, measuredAt)) : undefined;
      const running = run.running.get(uuid) === tally;
      return {
        work,
        sustained,
        running,
        rate: running ? currentRate(tally) : undefined,
        amount,
        seconds,
        checks,
        errors,
      };
    });
  const links = linkStatusesOf(run, card.uuid);
  return { card, verdict, findings: findings.map(({ kind, cause }) => ({ kind, cause })), works, links };
}

function currentRate({ recent, sampledAt }: Tally): number | undefined {
  const seconds = sum(recent.map((sample) => sample.seconds));
  // A large problem on a slow card gives long samples, and then the next one is not late so soon.
  if (seconds === 0 || nowSeconds() - sampledAt > rateLifeSeconds + seconds) return undefined;
  return sum(recent.map((sample) => sample.amount)) / seconds;
}
