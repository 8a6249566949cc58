import type { Card, CardIdentity, CardReadings, Counted, SensedCard } from "@burnwatch/contract";
import { givenHostName } from "@burnwatch/contract";
import type { Model, WorkloadProfile } from "./models.ts";
import type { Random } from "./random.ts";

/** It begins at `from`, lasts for `seconds`, and comes again after `every`. */
export interface Period {
  from: number;
  seconds: number;
  every?: number;
}

function isWithin(period: Period | undefined, t: number): boolean {
  const { from, seconds, every = Number.POSITIVE_INFINITY } = period ?? { from: 0, seconds: 0 };
  return t >= from && (t - from) % every < seconds;
}

/** One card's own make-up, and what will befall it. Times are seconds into the run. */
export interface CardSpec {
  model: Model;
  /** Where it is not its index, as beside an empty slot. */
  slot?: number;
  /** It is not the card that had its slot first. */
  isReplacement?: boolean;
  /** The clock that it reaches for a given power, against a typical chip's. */
  silicon: number;
  /** Its work per clock, against a typical card's. */
  efficiency: number;
  /** The same for its memory bandwidth. */
  bandwidth: number;
  /** The share of its time that it loses in gaps too brief for a median to feel. */
  idleShare: number;
  /** How much it heats up for each watt, against a well-cooled card. */
  heating: number;
  startCelsius?: number;
  limitWatts?: number;
  /** Its clock is locked at this share of its highest. */
  lockedClockRatio?: number;
  /** The share of its bandwidth to other cards that it has. Giving this has a run measure the links. */
  linkRatio?: number;
  /** For this time it has only this share of its work per clock. */
  spell?: Period & { share: number };
  /** It does no work at all, while its timer runs on. */
  stalls?: Period;
  wrongFrom?: number;
  /** One lane of this SM gets the exponential wrong, which no GEMM shows. */
  badSm?: number;
  /** With 0, it is dead before the run. */
  lostAt?: number;
  /** Its sensors do not answer. */
  sensorOutages?: Period;
  /** Its sensors give these in place of the model's, such as an XID or a memory temperature. */
  readings?: CardReadings;
  /** Another process computes on it. */
  visits?: Period;
  /** From this time on, the card differs in this way. */
  change?: { at: number; to: Partial<CardSpec> };
}

const airCelsius = 30;
const heatingSeconds = 25;
/** Voltage rises with the clock, so power rises faster than it. */
const powerExponent = 2.2;
const leakagePerCelsius = 0.0007;
/** The deviation between samples of the work for each cycle. */
const cycleNoise = 0.001;
const clockStepHertz = 15e6;
/** Heat moves the clock by this share of its highest each second. */
const thermalStepRatio = 0.05;
const lowestClockRatio = 0.2;
/** Of the rate, beside another process. */
const sharedRatio = 0.54;
/** The driver's list of processes is this old. */
const listingSeconds = 1;
/** The samples that a sound card's idle time falls into. */
const gaps = { from: 0, seconds: 0.25, every: 2 };
const visitorPid = 4242;
const noErrors = { correctable: 0, uncorrectable: 0 };

/** A small physical model: load heats the card, its power limit caps the clock, and heat steps the clock down. */
export class SimulatedCard {
  readonly card: Card;
  /** The id of the worker that has it open. */
  workerPid: number | undefined;
  load: WorkloadProfile | undefined;
  readonly #identity: CardIdentity;
  #t = 0;
  #celsius: number;
  #clockHertz: number;
  #thermalHertz: number;
  #watts: number;
  #joules = 0;
  #throttle: "power_cap" | "sw_thermal" | undefined;
  readonly #throttleSeconds = { power_cap: 0, sw_thermal: 0, hw_thermal: 0, power_brake: 0 };
  #fixedReadings: CardReadings;

  constructor(
    public spec: CardSpec,
    gpu: number,
    private readonly random: Random,
  ) {
    const { model, slot = gpu, isReplacement } = spec;
    const name = [givenHostName(), `${slot}${isReplacement ? "R" : ""}`].filter((part) => part !== undefined).join("-");
    this.#identity = {
      ...model.real,
      uuid: `SIMULATED-${name}`,
      model: `Simulated ${model.name}`,
      vendor: "nvidia",
      pci: `0000:${(0x10 + slot).toString(16)}:00.0`,
      driver: "simulated",
      serial: `SIMULATED${name.toUpperCase()}`,
    };
    const found = { cudaModel: model.real.model, units: model.sms, memoryBytes: Math.round(model.memoryBytes) };
    this.card = { ...this.#identity, ...found, gpu, kind: "gpu" };
    this.#celsius = spec.startCelsius ?? airCelsius + model.idleWatts * model.celsiusPerWatt * spec.heating;
    this.#clockHertz = this.#thermalHertz = model.maxClockHertz;
    this.#watts = model.idleWatts;
    this.#fixedReadings = fixedReadings(spec);
  }

  get isLost(): boolean {
    return this.#t >= (this.spec.lostAt ?? Number.POSITIVE_INFINITY);
  }

  get isWrong(): boolean {
    return this.#t >= (this.spec.wrongFrom ?? Number.POSITIVE_INFINITY);
  }

  get isStalled(): boolean {
    return isWithin(this.spec.stalls, this.#t);
  }

  /** What it does in a sample of `seconds`, of which it was stalled for all but `workSeconds`. */
  sample(profile: WorkloadProfile, workSeconds: number, seconds: number): { amount: number; counted?: Counted } {
    const { peakPerSmCycle, shareOfPeak, noise, countedShare = 1, countsFastest } = profile;
    const { model, efficiency, spell, visits, idleShare } = this.spec;
    const share = shareOfPeak * (spell && isWithin(spell, this.#t) ? spell.share : 1);
    const idleSeconds = isWithin(gaps, this.#t) ? idleShare * gaps.every : 0;
    const ownSeconds = (workSeconds - idleSeconds) * (isWithin(visits, this.#t) ? sharedRatio : 1);
    if (!peakPerSmCycle) return { amount: this.#peakOf(profile) * share * ownSeconds * this.random.noise(noise) };

    const hertz = this.#clockHertz * (this.#throttle === "power_cap" ? this.random.noise(noise) : 1);
    const perCycle = peakPerSmCycle * model.sms * share * efficiency * this.random.noise(cycleNoise);
    const amount = perCycle * hertz * ownSeconds * countedShare;
    // The counters run on through a stall and through another process's turn.
    const spanned = (countsFastest ? ownSeconds : seconds - idleSeconds) * countedShare;
    return { amount, counted: { amount, cycles: hertz * spanned, seconds: spanned } };
  }

  #peakOf({ imagesPerSecond, tokens, operationsPerSecond, linkBytesPerSecond }: WorkloadProfile): number {
    const { model, efficiency, bandwidth } = this.spec;
    if (linkBytesPerSecond) return linkBytesPerSecond;
    const rate = imagesPerSecond ?? tokens?.perSecond ?? operationsPerSecond;
    if (rate) return rate * (this.#clockHertz / model.maxClockHertz) * efficiency;
    // Memory traffic hardly feels the core clock until that is halved.
    return model.bytesPerSecond * bandwidth * Math.min(1, (2 * this.#clockHertz) / model.maxClockHertz);
  }

  advance(seconds: number): void {
    this.#t += seconds;
    const { change, ...before } = this.spec;
    if (change && this.#t >= change.at) {
      this.spec = { ...before, ...change.to };
      this.#fixedReadings = fixedReadings(this.spec);
    }
    const { model, silicon, heating, limitWatts = model.limitWatts, lockedClockRatio = 1 } = this.spec;
    const highestHertz = lockedClockRatio * model.maxClockHertz;
    const fullPowerHertz = (this.load?.fullPowerHertz ?? Number.POSITIVE_INFINITY) * silicon;
    const loadWatts = (model.limitWatts - model.idleWatts) * (1 + leakagePerCelsius * (this.#celsius - 60));
    const cappedHertz = fullPowerHertz * ((limitWatts - model.idleWatts) / loadWatts) ** (1 / powerExponent);
    const freeHertz = Math.min(highestHertz, cappedHertz);

    const step = thermalStepRatio * model.maxClockHertz * seconds;
    const isHot = this.#celsius >= model.throttleCelsius;
    const thermalHertz = isHot ? Math.min(this.#thermalHertz, freeHertz) - step : this.#thermalHertz + step / 4;
    this.#thermalHertz = Math.min(model.maxClockHertz, Math.max(lowestClockRatio * model.maxClockHertz, thermalHertz));
    this.#clockHertz = Math.min(freeHertz, this.#thermalHertz);
    this.#throttle = freeHertz < highestHertz ? "power_cap" : undefined;
    if (this.#thermalHertz < freeHertz) this.#throttle = "sw_thermal";
    if (this.#throttle) this.#throttleSeconds[this.#throttle] += seconds;

    this.#watts = model.idleWatts + loadWatts * (this.#clockHertz / fullPowerHertz) ** powerExponent;
    this.#joules += this.#watts * seconds;
    const settledCelsius = airCelsius + this.#watts * model.celsiusPerWatt * heating;
    this.#celsius += ((settledCelsius - this.#celsius) * seconds) / heatingSeconds;
  }

  sense(): SensedCard {
    const identity = this.#identity;
    const sources = ["simulated"];
    if (this.isLost) return { identity, state: "lost", sources, readings: {} };
    if (isWithin(this.spec.sensorOutages, this.#t)) return { identity, state: "stale", sources, readings: {} };
    return { identity, state: "up", sources, readings: Object.assign(this.#readings(), this.#fixedReadings) };
  }

  #readings(): CardReadings {
    const { model } = this.spec;
    const core = Math.round(this.#celsius);
    // A governor at its cap swings about the clock that the work sees.
    const swing = this.#throttle === "power_cap" ? this.random.noise(2.2 * (this.load?.noise ?? 0)) : 1;
    const steps = Math.max(0, Math.round((model.maxClockHertz - this.#clockHertz * swing) / clockStepHertz));
    const pids = [this.workerPid ?? [], isWithin(this.spec.visits, this.#t - listingSeconds) ? visitorPid : []].flat();
    const used = this.load ? Math.round(model.memoryBytes / 20) : 0;
    const total = Math.round(model.memoryBytes);
    return {
      temperatureCelsius: { core },
      temperatureHeadroomCelsius: {
        slowdown: model.throttleCelsius + 2 - core,
        shutdown: model.shutdownCelsius - core,
      },
      clockHertz: { core: model.maxClockHertz - steps * clockStepHertz, memory: model.memoryClockHertz },
      powerWatts: Math.round(this.#watts * this.random.noise(0.003) * 10) / 10,
      energyJoules: Math.round(this.#joules),
      throttleActive: {
        power_cap: this.#throttle === "power_cap",
        sw_thermal: this.#throttle === "sw_thermal",
        hw_thermal: false,
        power_brake: false,
      },
      throttleSeconds: { ...this.#throttleSeconds },
      utilizationRatio: { core: this.load ? 1 : 0 },
      memoryBytes: { total, used, free: total - used },
      computeProcesses: pids.map((pid) => ({ pid })),
    };
  }
}

function fixedReadings({ model, limitWatts = model.limitWatts, readings }: CardSpec): CardReadings {
  const link = (most: number) => ({ current: most, max: most, slot: most });
  const errors = { replay: 0, recovery: 0, crc: 0 };
  const nvlinks = Array.from({ length: model.nvlinks }, (_, link) => ({ link, up: true, errors }));
  return {
    maxClockHertz: { core: model.maxClockHertz, memory: model.memoryClockHertz },
    powerLimitWatts: limitWatts,
    defaultPowerLimitWatts: model.limitWatts,
    eccErrors: noErrors,
    pcieGeneration: link(model.pcieGeneration),
    pcieWidth: link(16),
    pcieReplays: 0,
    xids: {},
    recoveryAction: "none",
    ...(nvlinks.length > 0 && { nvlinks }),
    ...readings,
  };
}
