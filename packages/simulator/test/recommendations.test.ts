import type {
  Card,
  CardReadings,
  ComparedRun,
  Finding,
  Plan,
  RunFacts,
  ScenarioName,
  StepFacts,
} from "@burnwatch/contract";
import { expectedIn, FleetMedians, factsForClearing, factsOf, judge, latestCards, recommend } from "@burnwatch/verdict";
import { describe, expect, test } from "vitest";
import { burn } from "../../../test-support/burn.ts";
import { gpu, healthy, Script } from "../../../test-support/script.ts";
import { type Scenario, scenarios } from "../src/scenarios.ts";
import { trial } from "../src/trial.ts";

const made = new Map<string, RunFacts>();
async function simulated(scenario: ScenarioName, durationSeconds = 60, seed = 1): Promise<RunFacts> {
  const key = [scenario, durationSeconds, seed].join();
  const facts = made.get(key) ?? factsOf((await trial(scenarios[scenario], seed, { durationSeconds })).report);
  made.set(key, facts);
  return facts;
}

type Edit = (facts: RunFacts) => unknown;

/** The facts as those of a host on a day of January, after these edits. */
function runOf(given: RunFacts, host: string, day: number, ...edits: Edit[]): ComparedRun {
  const facts = structuredClone(given);
  facts.header.startedAt = `2026-01-0${day}T00:00:00.000Z`;
  for (const edit of edits) edit(facts);
  return { host, directory: host, report: judge(facts), expected: expectedIn(facts.header) };
}

const inHeader =
  (more: Partial<RunFacts["header"]>): Edit =>
  ({ header }) =>
    Object.assign(header, more);
const eachCard =
  (change: (card: Card) => Partial<Card>): Edit =>
  ({ header }) =>
    header.plan.cards.map((card) => Object.assign(card, change(card)));
const otherCards = (name: string) => eachCard(({ uuid }) => ({ uuid: name + uuid }));
const otherSlots = eachCard(({ gpu }) => ({ pci: `0000:8${gpu}:00.0` }));
const firstCards =
  (count: number): Edit =>
  ({ header, cards }) => [header.plan.cards.splice(count), cards.splice(count)];

const atPace =
  (share: number): Edit =>
  ({ cards }) => {
    const scaled = (key: string, value: number) =>
      ["rate", "burst", "delivered"].includes(key) ? value * share : value;
    for (const card of cards) card.steps = JSON.parse(JSON.stringify(card.steps), scaled) as StepFacts[];
  };

/** As `compare` does it: beside the fleet where that may find more, and with only the facts that it keeps. */
function compared(runs: ComparedRun[], silent: { host: string; reason: string }[] = []) {
  const fleet = new FleetMedians(latestCards(runs));
  const judged = runs.map((run) => {
    const facts = factsOf(run.report);
    const report = fleet.mayFindSlow(run.report, facts.header.thresholds) ? judge(facts, fleet.of) : run.report;
    return { ...run, report: { ...report, facts: factsForClearing(report) } };
  });
  return recommend(judged, silent);
}

const actionsOf = (...runs: ComparedRun[]) => compared(runs).cards.map(({ action }) => action);

test("the fleet's cards are sorted by what ails them", async () => {
  const [keep, retest, fix] = ["keep", "retest", "fix the host"];
  const run = runOf(await simulated("fleet", 360), "a", 1);
  expect(actionsOf(run)).toEqual([keep, keep, fix, retest, retest, "return", retest, fix]);
});

test("a slow card is returned only once it has been slow in two slots", async () => {
  const facts = await simulated("slow-card");
  const first = runOf(facts, "a", 1);
  expect(actionsOf(first, runOf(facts, "a", 2))[3]).toBe("retest");
  const moved = compared([first, runOf(facts, "a", 2, otherSlots)]);
  expect(moved.cards.map(({ action }) => action)).toEqual(["keep", "keep", "keep", "return"]);
  expect(moved.cards[3]?.reason).toContain("It had the same fault on 2026-01-01 in a 0000:13:00.0.");
});

describe("a card that is hot in a second slot", () => {
  const inHost = (name: string) => inHeader({ order: { [`runs ${name}`]: 1 } });
  const cool: Scenario = (random) =>
    scenarios.thermal(random).map((card) => ({ ...card, heating: 0.5, startCelsius: 35 }));

  async function story() {
    const hot = await simulated("thermal");
    const sound = async (durationSeconds = 60) => factsOf((await trial(cool, 1, { durationSeconds })).report);
    const inSecondSlot = (facts: RunFacts, day: number, ...edits: Edit[]) =>
      runOf(facts, "b", day, inHost("b"), ...edits);
    const actionAfter = (...runs: ComparedRun[]) =>
      compared([runOf(hot, "a", 1, inHost("a")), ...runs]).cards.find(({ card }) => card.uuid === "SIMULATED-0")
        ?.action;
    return { hot, sound, inSecondSlot, actionAfter };
  }

  test("is returned if another card was cool there before", async () => {
    const { hot, sound, inSecondSlot, actionAfter } = await story();
    expect(actionAfter(inSecondSlot(await sound(), 1, otherCards("b")), inSecondSlot(hot, 2))).toBe("return");
  });

  test("is not, while that slot may be hot too", async () => {
    const { hot, sound, inSecondSlot, actionAfter } = await story();
    const withHotNeighbour: Edit = ({ header: { plan }, cards }) => [
      plan.cards.push(...plan.cards.map((card) => ({ ...card, gpu: 1, uuid: "next", pci: "0000:99:00.0" }))),
      cards.push(...cards),
    ];
    const ofOtherModel = eachCard(() => ({ model: "Another model" }));
    const doubtful = [
      [inSecondSlot(hot, 2)],
      [inSecondSlot(hot, 1, otherCards("b")), inSecondSlot(hot, 2)],
      [inSecondSlot(await sound(20), 1, otherCards("b")), inSecondSlot(hot, 2)],
      [inSecondSlot(await sound(), 1, otherCards("b"), otherSlots), inSecondSlot(hot, 2)],
      [inSecondSlot(await sound(), 1, otherCards("b"), ofOtherModel), inSecondSlot(hot, 2)],
      [inSecondSlot(await sound(), 1, otherCards("b")), inSecondSlot(hot, 2, withHotNeighbour)],
    ];
    expect(doubtful.map((runs) => actionAfter(...runs))).toEqual(doubtful.map(() => "fix the host"));
    expect(actionAfter(inSecondSlot(hot, 2), inSecondSlot(await sound(), 3, otherCards("b")))).toBe("retest");
  });
});

test("a narrow link that follows a card is its own only where another card had the whole width", () => {
  const atWidth = (current: number) => factsOf(burn([{ readings: { pcieWidth: { current, max: 16, slot: 16 } } }]));
  const [narrow, whole] = [atWidth(8), atWidth(16)];
  const inHostB = inHeader({ order: { "runs b": 1 } });
  const after = (other: RunFacts) =>
    compared([runOf(narrow, "a", 1), runOf(other, "b", 1, inHostB, otherCards("b")), runOf(narrow, "b", 2, inHostB)])
      .cards[0];
  expect([after(whole)?.action, after(narrow)?.action]).toEqual(["return", "fix the host"]);
});

test("a module that cannot be moved is returned after a second run, but not for a copy of the first", async () => {
  const facts = await simulated("lost-card");
  expect(actionsOf(runOf(facts, "a", 1), runOf(facts, "a", 1))[2]).toBe("retest");
  expect(actionsOf(runOf(facts, "a", 1), runOf(facts, "a", 2))[2]).toBe("return");
});

test.each([
  ["lost-card", "return", "It had the same fault on 2026-01-02 in a 0000:12:00.0."],
  ["wrong-results", "return", "An earlier run found that too."],
  ["slow-link", "fix the host", "An earlier run found that too."],
] as const)("%s in three runs is told once", async (scenario, action, again) => {
  const facts = await simulated(scenario);
  const open = (...days: number[]) =>
    compared(days.map((day) => runOf(facts, "a", day))).cards.filter((card) => card.action !== "keep");
  expect(open(1, 2, 3)).toMatchObject([{ action, reason: `${open(1)[0]?.reason} ${again}` }]);
});

test("a later pass clears the host's fault, which stays listed, but never wrong results", async () => {
  const later = runOf(await simulated("healthy"), "a", 2);
  const mended = compared([later, runOf(await simulated("power-limited"), "a", 1)]);
  expect([mended.verdict, mended.cards[2]?.cleared.join()]).toEqual(["pass", expect.stringContaining("power limit")]);
  const { verdict, cards } = compared([later, runOf(await simulated("wrong-results"), "a", 1)]);
  expect([verdict, cards[1]?.action]).toEqual(["fail", "return"]);
});

test.each(["power-limited", "lost-card"] as const)("only a pass that is as long clears %s", async (scenario) => {
  const failed = runOf(await simulated(scenario), "a", 1);
  const after = async (seconds: number) => compared([failed, runOf(await simulated("healthy", seconds), "a", 2)]);
  const { verdict, cards } = await after(15);
  expect([verdict, (await after(60)).verdict]).toEqual(["fail", "pass"]);
  expect(cards.filter(({ action }) => action !== "keep")).toMatchObject([
    { action: "retest", reason: expect.stringContaining("Earlier, on 2026-01-01"), cleared: [] },
  ]);
});

test("a lowered power limit shows in the briefest run", async () => {
  const { cards } = judge(await simulated("power-limited", 2));
  expect(cards.flatMap(({ findings }) => findings.map(({ kind }) => kind))).toEqual(["restricted"]);
});

test("a host that ran only on its CPU is untested", () => {
  const onCpu = runOf(passing({ cards: [gpu(0, { uuid: "cpu", kind: "cpu" })] }), "a", 2);
  expect(compared([onCpu])).toMatchObject({ verdict: "untested", hostProblems: [{ host: "a" }] });
  expect(compared([onCpu, runOf(passing(), "a", 1)]).hostProblems).toEqual([]);
});

test("a later pass clears a slow card only if it judged the work that was slow", async () => {
  const facts = await simulated("slow-card");
  const mended: Edit = ({ cards }) => cards.splice(3, 1, ...cards.slice(0, 1));
  const unjudged: Edit = ({ cards }) =>
    cards.flatMap(({ steps }) => steps).map((step) => Object.assign(step, { comparable: false }));
  expect(actionsOf(runOf(facts, "a", 1), runOf(facts, "a", 2, mended))[3]).toBe("keep");
  expect(actionsOf(runOf(facts, "a", 1), runOf(facts, "a", 2, mended, unjudged))[3]).toBe("retest");
});

describe("beside the cards of other hosts", () => {
  test.each([2, 6])("%i sound hosts show up one whose cards are all slow", async (count) => {
    const facts = await simulated("healthy");
    const sound = Array.from({ length: count }, (_, index) => runOf(facts, `n${index}`, 1, otherCards(`n${index}`)));
    const { verdict, cards } = compared([...sound, runOf(facts, "slow", 1, otherCards("slow"), atPace(0.85))]);
    const flagged = cards.filter(({ action }) => action !== "keep");
    expect([verdict, ...flagged.map(({ run, action }) => `${run.host}: ${action}`)]).toEqual([
      "fail",
      ...Array(8).fill("slow: fix the host"),
    ]);
    expect(flagged[0]?.reason).toMatch(/^GPU 0 is 1\d\.\d% slower than .* Its peers are about as slow/);
  });

  test("a lone card that passed is found out", async () => {
    const facts = await simulated("slow-card");
    const lone = runOf(facts, "b", 1, firstCards(1), otherCards("b"), atPace(0.88));
    expect(lone.report.verdict).toBe("pass");
    expect(compared([runOf(facts, "a", 1, firstCards(3)), lone]).cards.at(-1)).toMatchObject({
      action: "retest",
      verdict: "fail",
    });
  });

  test("sound chips that differ at their power cap are no outliers", async () => {
    const all = await Promise.all([1, 2, 3].map((seed) => simulated("power-capped", 60, seed)));
    const runs = all.map((facts, index) => runOf(facts, `n${index}`, 1, otherCards(`n${index}`)));
    expect(actionsOf(...runs)).toEqual(Array(24).fill("keep"));
  });
});

function passing(plan: Partial<Plan> = {}, readings: CardReadings = healthy): RunFacts {
  return factsOf(new Script(plan).round({ readings }).end().report);
}

const stepsOf = (seconds: number, ...workloads: string[]) => ({
  steps: workloads.map((workload) => ({ workload, variant: "", seconds, required: false })),
  durationSeconds: seconds * workloads.length,
});

test("a missing card is its host's problem until a later run of that host finds it, or is given another count", () => {
  const short = runOf(passing({ expectGpus: 3 }), "a", 1);
  const after = (plan: Partial<Plan>, host = "a") => compared([short, runOf(passing(plan), host, 2)]).hostProblems;
  const [two, three] = [{ cards: [gpu(0), gpu(1)] }, { cards: [gpu(0), gpu(1), gpu(2)] }];
  for (const problems of [after({}), after(two), after(three, "b")]) {
    expect(problems).toMatchObject([{ host: "a", verdict: "fail", action: "fix the host" }]);
  }
  expect([after(three), after({ expectGpus: 1 })]).toEqual([[], []]);
  expect(compared([short, runOf(passing({ expectGpus: 1 }), "a", 2, otherCards("b"))]).verdict).toBe("fail");
});

test("a silent host is untested", () => {
  expect(compared([runOf(passing(), "a", 2)], [{ host: "b", reason: "Silent." }])).toMatchObject({
    verdict: "untested",
    hostProblems: [{ host: "b", action: "retest" }],
  });
});

describe("only a run as long, of the same work, clears", () => {
  test("two crashes", () => {
    const crashed = factsOf(new Script().begin(0).load(2).end("crashed").report);
    const after = (facts: RunFacts) =>
      compared([runOf(crashed, "a", 1), runOf(crashed, "a", 2), runOf(facts, "a", 3)]).cards[0];
    expect(after(passing(stepsOf(0.5, "gemm-fp32", "gemm-bf16")))).toMatchObject({ action: "retest", cleared: [] });
    expect(after(passing())).toMatchObject({
      action: "keep",
      cleared: ["2026-01-02", "2026-01-01"].map((day) => expect.stringContaining(day)),
    });
  });

  test("a hang in memtest, which never ended", () => {
    const plan = stepsOf(10, "gemm-fp32", "memtest");
    const hung = runOf(factsOf(new Script(plan).step(0, 10).end("hung").report), "a", 1);
    expect(actionsOf(hung, runOf(passing(stepsOf(30, "gemm-fp32")), "a", 2))).toEqual(["retest"]);
    expect(actionsOf(hung, runOf(passing(plan), "a", 2))).toEqual(["keep"]);
  });

  test("where work that the card cannot do counts only if the failed run never came to it", () => {
    const script = new Script(stepsOf(10, "gemm-fp32", "gemm-bf16")).step(0, 20);
    script.each((uuid) => ({ type: "step-skipped", uuid, step: 1, reason: "unsupported", message: "It has no BF16." }));
    const without = runOf(factsOf(script.end().report), "a", 2);
    const hungIn = (step: number) => runOf(factsOf(new Script().begin(step).load(2).end("hung").report), "a", 1);
    expect([actionsOf(hungIn(0), without), actionsOf(hungIn(1), without)]).toEqual([["keep"], ["retest"]]);
  });

  test("but nothing clears a memory error that stopped memtest", () => {
    const plan = stepsOf(10, "gemm-fp32", "memtest");
    const failed = runOf(factsOf(new Script(plan).step(0, 10).begin(1).load(1).end("ecc").report), "a", 1);
    expect(actionsOf(failed, runOf(passing(plan), "a", 2))).toEqual(["return"]);
  });

  test("and a shortfall only if that run expects the same things", () => {
    const expecting = (powerLimitWatts: number) => inHeader({ expectations: { powerLimitWatts } });
    const short = runOf(passing(), "a", 1, expecting(700));
    expect(actionsOf(short)).toEqual(["fix the host"]);
    expect(actionsOf(short, runOf(passing(), "a", 2))).toEqual(["retest"]);
    expect(actionsOf(short, runOf(passing(), "a", 2, expecting(310)))).toEqual(["keep"]);
  });
});

describe("a later, failed run whose clock is a day behind", () => {
  const hung = factsOf(new Script().begin(0).load(2).end("hung").report);

  test.each<[string, Record<string, number>, Record<string, number>]>([
    ["in the same boot", { "boot x": 50 }, { "boot x": 900 }],
    ["after a reboot", { "boot x": 900, "runs n": 1 }, { "boot y": 50, "runs n": 2 }],
    ["with a count that stands still", { "runs n": 1, "boot x": 50 }, { "runs n": 1, "boot x": 900 }],
  ])("is not cleared %s", (_, first, second) => {
    const after = (pass: typeof first, failure: typeof second) =>
      actionsOf(runOf(passing(), "a", 2, inHeader({ order: pass })), runOf(hung, "a", 1, inHeader({ order: failure })));
    expect([after(first, second), after(second, first)]).toEqual([["retest"], ["keep"]]);
  });
});

describe("an XID that a driver can cause", () => {
  function withXid(energyJoules: number): RunFacts {
    const before = { ...healthy, xids: {}, energyJoules };
    const script = new Script().step(0, 5, { readings: before });
    return factsOf(script.step(1, 5, { readings: { ...before, xids: { 119: 1 } } }).end().report);
  }
  const inBoot = (id: string, uptime: number) => inHeader({ order: { [`boot ${id}`]: uptime } });
  const first = runOf(withXid(9000), "a", 1, inBoot("x", 100));

  test("fails the card, for a retest", () => {
    expect(compared([first]).cards).toMatchObject([{ verdict: "fail", action: "retest" }]);
  });

  test.each([
    ["with no reset between", 12_000, "x", "retest"],
    ["after a reset, which starts the energy counter again", 40, "x", "return"],
    ["after a reboot", 12_000, "y", "return"],
  ])("that comes again %s", (_, joules, boot, action) => {
    expect(actionsOf(first, runOf(withXid(joules), "a", 2, inBoot(boot, 500)))).toEqual([action]);
  });
});

describe("a card that was lost before the start, and so has no UUID", () => {
  const cards = [gpu(0), gpu(1, { serial: "77" })];
  const sound = passing({ cards });
  const lost: Edit = (facts) => {
    facts.header.plan.cards[1] = gpu(1, { uuid: "SLOT-1", model: "NVIDIA GPU" });
    facts.cards.splice(1, 1, ...factsOf(new Script().end("lost").report).cards);
  };
  const rowsOf = (...runs: ComparedRun[]) =>
    compared(runs).cards.map(({ card, action }) => `${card.serial ?? card.uuid} ${action}`);

  test("is the card that had its slot, and a later pass there clears it", () => {
    expect(rowsOf(runOf(sound, "a", 1), runOf(sound, "a", 2, lost))).toEqual(["GPU-0 keep", "77 retest"]);
    expect(rowsOf(runOf(sound, "a", 1, lost), runOf(sound, "a", 2))).toEqual(["GPU-0 keep", "77 keep"]);
  });

  test("is not cleared by its replacement", () => {
    const replaced = runOf(passing({ cards: [gpu(0), gpu(1, { uuid: "GPU-new" })] }), "a", 3);
    expect(rowsOf(runOf(sound, "a", 1), runOf(sound, "a", 2, lost), replaced)).toContain("77 return");
  });

  test.each(["a", "b"])("nor by the same slot of another host, named %s", (host) => {
    expect(rowsOf(runOf(sound, "a", 1, lost), runOf(sound, host, 2, otherCards("b")))).toContain("SLOT-1 retest");
  });
});

describe("a card that is lost, and then", () => {
  const [keep, retest] = ["keep", "retest"];
  const movable = eachCard(() => ({ model: "Simulated H100 PCIe", cudaModel: undefined, pciId: undefined }));
  const ofFour = inHeader({ expectations: { count: 4 } });
  const third = (change: Partial<Card>) => eachCard(({ gpu }) => (gpu === 2 ? change : {}));
  const withoutThird: Edit = ({ header, cards }) => [
    header.plan.cards.splice(2, 1),
    cards.splice(2, 1),
    header.gpusFound--,
  ];

  async function story(...edits: Edit[]) {
    const sound = async (day: number, seconds: number, ...more: Edit[]) =>
      runOf(
        await simulated("healthy", seconds),
        "a",
        day,
        firstCards(4),
        inHeader({ gpusFound: 4 }),
        ofFour,
        ...edits,
        ...more,
      );
    const lost = runOf(await simulated("lost-card"), "a", 2, ofFour, ...edits);
    return {
      sound,
      after(...runs: ComparedRun[]) {
        const { cards, hostProblems } = compared([lost, ...runs]);
        const open = cards.filter(({ action }) => action !== keep);
        return [
          ...open.map(({ card, action }) => `${card.uuid} ${action}`),
          ...hostProblems.map(({ action }) => action),
        ];
      },
    };
  }

  test.each([
    ["a module", [], "return"],
    ["a card that can be moved", [movable], retest],
  ])("absent and replaced, is returned, and its host is finished: %s", async (_, edits, whileAbsent) => {
    const { sound, after } = await story(...edits);
    const absent = await sound(3, 60, withoutThird);
    expect(after(absent)).toEqual([`SIMULATED-2 ${whileAbsent}`, "fix the host"]);
    expect(after(absent, await sound(4, 60, third({ uuid: "new" })))).toEqual(["SIMULATED-2 return"]);
  });

  test.each([
    [
      "was not the one ordered",
      inHeader({ expectations: { serials: ["SIMULATED0", "SIMULATED1", "SIMULATED3"] } }),
      "return",
    ],
    ["had only its host's fault", inHeader({}), retest],
  ])("or one that %s, holds its host up no longer once it is replaced", async (_, edit, action) => {
    const limited = runOf(await simulated("power-limited"), "a", 2, edit);
    const replaced = await (await story()).sound(3, 60, third({ uuid: "new" }));
    expect(actionsOf(limited, replaced)).toEqual([keep, keep, keep, keep, action]);
  });

  test("or one of the wrong model, is returned though its replacement does other work", async () => {
    const ordered = inHeader({ expectations: { models: ["H100"] } });
    const wrong = runOf(await simulated("thermal"), "a", 2, ordered, inHeader({ order: { "runs a": 1 } }));
    const right = await simulated("healthy");
    const replaced = runOf(
      right,
      "a",
      3,
      firstCards(1),
      otherCards("new"),
      ordered,
      inHeader({ order: { "runs a": 2 } }),
    );
    expect([actionsOf(wrong), actionsOf(wrong, replaced)]).toEqual([["fix the host"], [keep, "return"]]);
  });

  test("left out, swapped with another host's card, or replaced with too brief a test, is not", async () => {
    const { sound, after } = await story();
    const leftOut = inHeader({ leftOut: [{ ...gpu(2, { pci: "0000:12:00.0" }), reason: "unavailable", message: "" }] });
    const lender = { ...(await sound(1, 60, otherCards("b"))), host: "b" };
    for (const runs of [
      [await sound(3, 60, withoutThird, leftOut)],
      [lender, await sound(3, 60, third({ uuid: "bSIMULATED-2" }))],
      [await sound(3, 15, third({ uuid: "new" }))],
    ]) {
      expect(after(...runs)[0]).toBe("SIMULATED-2 retest");
    }
  });
});

describe("wrong results that belong to no one card", () => {
  const cards = [gpu(0), gpu(1)];
  const brief = stepsOf(0.5, "gemm-fp32", "gemm-bf16");

  test("stand until the same multi-GPU work has passed by the same path", async () => {
    const linked = await simulated("slow-link");
    const sound: Edit = ({ jobs }) => jobs.map((job) => Object.assign(job, { rate: 1e11 }));
    const wrong: Edit = ({ jobs }) => Object.assign(jobs[0] ?? {}, { errors: 1 });
    const throughHost: Edit = ({ jobs }) => jobs.map(({ work }) => Object.assign(work ?? {}, { exchange: "host" }));
    const failed = runOf(linked, "a", 1, sound, wrong);
    const after = (facts: RunFacts, ...edits: Edit[]) => compared([failed, runOf(facts, "a", 2, ...edits)]);
    const unlinked = after(await simulated("healthy"));
    const [{ message }] = failed.report.findings as [Finding];
    expect(unlinked.cards[0]).toMatchObject({ action: "retest", reason: expect.stringContaining(message) });
    const retests = [
      after(linked, sound, throughHost),
      after(await simulated("slow-link", 15), sound),
      after(linked, sound),
    ];
    expect([unlinked, ...retests].map(({ verdict }) => verdict)).toEqual(["fail", "fail", "fail", "pass"]);
  });

  test("of twins stand until a run as long has told them apart, unlike a missing card", () => {
    const twins: Edit = (facts) => facts.cards.map((card) => Object.assign(card, { unconfirmed: true }));
    const wrong: Edit = (facts) => Object.assign(facts.cards[0]?.steps[0] ?? {}, { errors: 1 });
    const failed = runOf(passing({ cards }), "a", 1, twins, wrong);
    const missing = runOf(passing({ cards, expectGpus: 3 }), "a", 1, twins);
    const after = (run: ComparedRun, plan = {}) => compared([run, runOf(passing({ cards, ...plan }), "a", 2)]).verdict;
    expect([after(failed, brief), after(failed), after(missing, { ...brief, expectGpus: 2 })]).toEqual([
      "fail",
      "pass",
      "pass",
    ]);
  });
});
