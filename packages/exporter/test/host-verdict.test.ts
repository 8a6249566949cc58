import type { AlertStatus, FindingStatus } from "@burnwatch/contract";
import { expect, test } from "vitest";
import { ExporterState, hostVerdict } from "../src/index.ts";
import { beginRun, planned, sensed, serving, snapshot } from "./examples.ts";

const wrong = { kind: "wrong-results", rule: "WrongResults", severity: "fail", message: "1 check failed." } as const;
const verdictsOf = (state: ExporterState) => {
  const { verdict, cards } = hostVerdict(state);
  return [verdict, ...cards.map((card) => `${card.gpu} ${card.verdict} ${card.findings.length}`)];
};

function watching(gpu: number, findings: FindingStatus[], severity: "page" | "ticket", isRaised = true) {
  const state = serving(snapshot(sensed(0), sensed(1)));
  const status: AlertStatus = {
    card: planned(gpu),
    findings,
    rows: [],
    alerts: [{ name: "WrongResults", severity, isRaised }],
  };
  state.watch = { sensed() {}, alerts: () => [status] };
  return state;
}

test("a card fails while its failure pages, and names it once", () => {
  expect(verdictsOf(watching(1, [wrong, { ...wrong }], "page"))).toEqual(["fail", "0 pass 0", "1 fail 1"]);
});

test("a failure that was cleared is gone, and an untrusted run's only warns", () => {
  expect(verdictsOf(watching(1, [wrong], "page", false))).toEqual(["pass", "0 pass 0", "1 pass 0"]);
  expect(verdictsOf(watching(1, [wrong], "ticket"))).toEqual(["warn", "0 pass 0", "1 warn 1"]);
});

test("a failed card that has gone still fails", () => {
  expect(verdictsOf(watching(2, [wrong], "page"))).toEqual(["fail", "0 pass 0", "1 pass 0", "2 fail 1"]);
});

test("nothing passes unread, and sensors that are down miss no card", () => {
  expect(verdictsOf(new ExporterState("1.2.3", 2))).toEqual(["untested"]);
  const down = snapshot(sensed(0, { state: "stale" }));
  for (const source of down.sources) source.up = false;
  expect(verdictsOf(serving(down, 2))).toEqual(["untested", "0 untested 0"]);
  expect(hostVerdict(serving(snapshot(sensed(0)), 2))).toMatchObject({ verdict: "fail", findings: [{ kind: "lost" }] });
});

test("a host with no driver fails if it should have cards", () => {
  const nothing = { sources: [], cards: [], host: {} };
  expect([verdictsOf(serving(nothing, 8)), verdictsOf(serving(nothing))]).toEqual([["fail"], ["untested"]]);
});

test("a run's card is untested until it passes, and fails at once", () => {
  const { state, judge } = beginRun([planned(0)]);
  expect(verdictsOf(state)).toEqual(["untested", "0 untested 0"]);
  judge("fail", [wrong]);
  expect(verdictsOf(state)).toEqual(["fail", "0 fail 1"]);
  judge("pass");
  expect(verdictsOf(state)).toEqual(["pass", "0 pass 0"]);
});
