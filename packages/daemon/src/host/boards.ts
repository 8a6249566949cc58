// What runs and daemons tell each other through the runtime directory.
import {
  daemonStatusSchema,
  type HostRun,
  type HostVerdict,
  hostWideId,
  type RunStatus,
  runStatusSchema,
} from "@burnwatch/contract";
import { clears } from "@burnwatch/verdict";
import { type Notice, NoticeBoard } from "./notice-board.ts";
import { failuresIn, hostResultOf, type RunResult } from "./run-failures.ts";
import type { Owner, RuntimeDirectory } from "./runtime-directory.ts";
import { isServiceAccount, trustIn } from "./trust.ts";

/** A live run writes every second. One that has stood still for this long has no current rate. */
const silenceSeconds = 6;
/** Clocks get stepped a little. A run from further ahead would outrank every real one. */
const clockSlackSeconds = 300;
/** A daemon has read a run's last word by then. */
const unreadSeconds = 30;

export const runBoard = (directory: RuntimeDirectory, trusts?: (owner: Owner) => boolean) =>
  new NoticeBoard(directory, "run", runStatusSchema, trusts);
export const daemonBoard = (directory: RuntimeDirectory, trusts?: (owner: Owner) => boolean) =>
  new NoticeBoard(directory, "serve", daemonStatusSchema, trusts);

/** What the live daemons have against the host. Any user can start one, so an untrusted user's only warns. */
export function verdictsOfDaemons(directory: RuntimeDirectory, trustedGroupId?: number): HostVerdict[] {
  const trusts = trustIn(directory, trustedGroupId);
  const warning = <Judged extends Pick<HostVerdict, "verdict">>(judged: Judged): Judged =>
    judged.verdict === "fail" ? { ...judged, verdict: "warn" } : judged;
  return daemonBoard(directory, (owner) => isServiceAccount(owner) || trusts(owner))
    .read()
    .flatMap(({ live, isTrusted, value: { verdict } = { verdict: undefined } }) => {
      if (!live || !verdict) return [];
      return isTrusted ? verdict : { ...warning(verdict), cards: verdict.cards.map(warning) };
    });
}

/** One that was killed has ended, and has earned no pass. */
function asItStands(run: RunStatus, { live, ageSeconds }: Notice<RunStatus>): RunStatus {
  if (run.ended || (live && ageSeconds < silenceSeconds)) return run;
  const unfinished = (verdict: RunStatus["verdict"]) => (verdict === "fail" ? verdict : "untested");
  const cards: RunStatus["cards"] = run.cards.map((status) => ({
    ...status,
    verdict: unfinished(status.verdict),
    works: status.works.map((work) => ({ ...work, running: work.running && live, rate: undefined })),
  }));
  return { ...run, ended: !live, verdict: unfinished(run.verdict), cards };
}

/** Runs that go on have their cards now. The others go by a counter that they share, since the wall clock may have been set. */
function oldestFirst(one: RunStatus, other: RunStatus): number {
  const shared = Object.keys(one.order ?? {}).find((name) => other.order?.[name] !== undefined);
  const placeOf = ({ order, startedAt }: RunStatus) => (shared === undefined ? startedAt : (order?.[shared] ?? 0));
  return Number(other.ended) - Number(one.ended) || placeOf(one) - placeOf(other);
}

function runsOn(notices: Notice<RunStatus>[]) {
  return notices
    .flatMap((notice) => (notice.value ? { notice, run: asItStands(notice.value, notice) } : []))
    .sort((one, other) => oldestFirst(one.run, other.run));
}

/** Gives the host's runs as they really stand, the oldest first. Only files that have changed are read again. */
export function runsIn(directory: RuntimeDirectory | undefined, trustedGroupId?: number): () => HostRun[] {
  const board = directory && runBoard(directory, trustIn(directory, trustedGroupId));
  return () =>
    runsOn(board?.read() ?? [])
      // A failure counts whatever the clock has done since.
      .filter(({ run }) => run.verdict === "fail" || run.startedAt <= Date.now() / 1000 + clockSlackSeconds)
      .map(({ run, notice: { id, isTrusted } }) => ({ ...run, id, isTrusted }));
}

/** What a run says of each of its cards, and of its host. */
const subjectsOf = (run: RunStatus) =>
  new Map([["", hostResultOf(run)], ...run.cards.map((status) => [hostWideId(status.card), status] as const)]);

const clearsAll = (later: RunResult, earlier: RunResult): boolean =>
  failuresIn(earlier).every((failure) => clears(later, failure, earlier.search));

/**
 * Removes the notices that later ones have replaced, so that the folder stays small. Only a pass replaces a failure,
 * and only the notices of the same user or of root replace any, since the daemon may not trust the others.
 */
export function removeSuperseded(board: NoticeBoard<RunStatus>): void {
  const notices = board.read();
  const runs = runsOn(notices).map(({ notice, run }) => ({ notice, subjects: subjectsOf(run) }));
  const kept: typeof runs = [];
  for (const [place, { notice, subjects }] of runs.entries()) {
    const later = runs.slice(place + 1).filter((each) => [0, notice.owner?.uid].includes(each.notice.owner?.uid));
    const isReplaced = [...subjects].every(([id, result]) => {
      const resultsIn = (some: typeof runs) => some.flatMap((each) => each.subjects.get(id) ?? []);
      // A pass stays for as long as the notice of a failure that it alone has cleared.
      const cleared = resultsIn(kept).filter((earlier) => clearsAll(result, earlier));
      return [result, ...cleared].every((earlier) => resultsIn(later).some((each) => clearsAll(each, earlier)));
    });
    if (!isReplaced || notice.live || notice.ageSeconds < unreadSeconds) kept.push({ notice, subjects });
  }
  for (const { id, live } of notices) if (!live && !kept.some(({ notice }) => notice.id === id)) board.remove(id);
}
