import { type ScenarioName, type Step, sum } from "@burnwatch/contract";
import { h100, type Model, networks, p100, t4 } from "./models.ts";
import type { Random } from "./random.ts";
import type { CardSpec } from "./simulated-card.ts";

export type Scenario = (random: Random) => CardSpec[];

/** Sound cards within 2% of each other, so that a scenario shows its one fault and nothing else. */
export const soundCards = (count: number, model: Model, random: Random): CardSpec[] =>
  Array.from({ length: count }, () => ({
    model,
    silicon: random.between(0.994, 1.006),
    efficiency: random.between(0.998, 1.002),
    bandwidth: 1,
    idleShare: 0,
    heating: random.between(0.92, 1.08),
  }));

/** Changes one of the cards, from the start or from `at` seconds into the run. */
export const withFault = (cards: CardSpec[], index: number, fault: Partial<CardSpec>, at?: number): CardSpec[] =>
  cards.map((card, each) => (each === index ? { ...card, ...(at ? { change: { at, to: fault } } : fault) } : card));

const slowEfficiency = 8.6 / 9.15;

/** A passive card in a case with too little airflow, still warm from earlier work. */
const stifledT4 = (random: Random): CardSpec[] =>
  withFault(soundCards(1, t4, random), 0, { heating: random.between(2.2, 2.4), startCelsius: random.between(77, 79) });

function powerCapped(random: Random): CardSpec[] {
  const [worst, best] = [0.94, 0.94 / 0.93];
  const silicons = [worst, best, ...Array.from({ length: 6 }, () => random.between(worst, best))];
  return soundCards(8, h100, random).map((card, index) => ({ ...card, silicon: silicons[index] ?? 1 }));
}

function fleet(random: Random): CardSpec[] {
  const faults: Partial<CardSpec>[] = [
    {},
    {},
    { limitWatts: 500 },
    { efficiency: slowEfficiency },
    { visits: { from: 45, seconds: 20, every: 180 } },
    { wrongFrom: 90 },
    { lostAt: 300 },
  ];
  const cards = soundCards(faults.length, h100, random).map((card, index) => ({ ...card, ...faults[index] }));
  return [...cards, ...stifledT4(random)];
}

export const scenarios: Record<ScenarioName, Scenario> = {
  fleet,
  healthy: (random) => soundCards(8, h100, random),
  "power-capped": powerCapped,
  "slow-card": (random) => withFault(soundCards(4, p100, random), 3, { efficiency: slowEfficiency }),
  thermal: stifledT4,
  "power-limited": (random) => withFault(soundCards(4, h100, random), 2, { limitWatts: 50 * (8 + random.below(4)) }),
  "wrong-results": (random) => withFault(soundCards(4, h100, random), 1, { wrongFrom: random.between(5, 25) }),
  "bad-sm": (random) => withFault(soundCards(4, h100, random), 2, { badSm: random.below(h100.sms) }),
  "lost-card": (random) => withFault(soundCards(4, h100, random), 2, { lostAt: random.between(5, 40) }),
  "slow-link": (random) => withFault(soundCards(4, h100, random), 2, { linkRatio: random.between(0.4, 0.7) }),
  "shared-card": (random) =>
    withFault(soundCards(4, h100, random), 1, {
      visits: { from: random.between(5, 35), seconds: random.between(8, 20) },
    }),
  training: (random) => soundCards(4, h100, random),
};

/** What a host has in its slots, where that is not the scenario's own. */
export interface Slots {
  /** Sound cards of the first card's model fill those that the scenario leaves. */
  count?: number;
  empty?: number[];
  replaced?: number[];
}

export const inSlots =
  (scenario: Scenario, { count, empty = [], replaced = [] }: Slots): Scenario =>
  (random) => {
    const own = scenario(random).slice(0, count);
    const more = soundCards((count ?? own.length) - own.length, own[0]?.model ?? h100, random);
    return [...own, ...more]
      .map((card, slot) => ({ ...card, slot, isReplacement: replaced.includes(slot) }))
      .filter(({ slot }) => !empty.includes(slot));
  };

/** Every network in every precision, for as long together as these steps. */
export function trainingInPlaceOf(steps: Step[]): Step[] {
  const onImages = networks.flatMap(({ workload, rates }) =>
    Object.keys(rates).map((variant) => ({ workload, variant })),
  );
  const works = [...onImages, { workload: "train-gpt2", variant: "bf16" }];
  const roundSeconds = sum(steps.filter(({ standIn }) => !standIn).map(({ seconds }) => seconds));
  return works.map((work) => ({ ...work, seconds: roundSeconds / works.length, required: true }));
}
