import type { ChildProcess } from "node:child_process";
import { nowSeconds, type SetupProblem, within } from "@burnwatch/contract";
import { killChild, releaseChild, startChild } from "./child.ts";
import { notAnswering, sourceFailed } from "./problems.ts";
import type { Sample, SampleRequest } from "./protocol.ts";

const silenceSeconds = { first: 10, later: 4 };
/** The wait before replacing a sampler that died, and before renewing one whose driver is sick. Each doubles. */
const replaceSeconds = { least: 0.5, most: 60 };
const renewSeconds = { least: 15, most: 300 };
/** A sampler that has been well for this long clears the back-off. */
const recoveredSeconds = 60;
const stopSeconds = 0.5;

const backOff = ({ least, most }: typeof replaceSeconds, attempts: number) => Math.min(most, least * 2 ** attempts);

export interface SupervisorEvents {
  onSample(sample: Sample): void;
  /** There is no sampler to ask. */
  onOutage(problem: SetupProblem): void;
}

/** Keeps one sampler alive. However many hang, there are never more than two processes. */
export class Supervisor {
  readonly #entry: string;
  readonly #events: SupervisorEvents;
  /** Every process that has not ended. One that is stuck in the kernel stays here after it is killed. */
  readonly #living = new Map<ChildProcess, Promise<void>>();
  #current?: { child: ChildProcess; answered: boolean; sick: boolean; since: number };
  #watchdog?: NodeJS.Timeout;
  #outage?: SetupProblem;
  #replaceAt = 0;
  #replacements = 0;
  #renewals = 0;

  constructor(entry: string, events: SupervisorEvents) {
    this.#entry = entry;
    this.#events = events;
  }

  /** Asks for a sample, unless one is awaited. */
  request(request: SampleRequest): void {
    if (!this.#current && nowSeconds() >= this.#replaceAt && this.#living.size < 2) this.#start();
    if (this.#outage) this.#events.onOutage(this.#outage);
    if (!this.#current || this.#watchdog) return;
    // Counting ticks, not time, spares the sampler when it was this process that stood still.
    let ticksLeft = this.#current.answered ? silenceSeconds.later : silenceSeconds.first;
    this.#watchdog = setInterval(() => --ticksLeft === 0 && this.#fail(notAnswering("The sensor process")), 1000);
    if (this.#current.child.connected) this.#current.child.send(request);
  }

  /** Ends the sampler until the next request. Resolves when no process is left, which a stuck driver can put off. */
  async suspend(): Promise<void> {
    this.#retire();
    this.#outage = undefined;
    this.#replaceAt = 0;
    await Promise.all(this.#living.values());
  }

  async stop(): Promise<void> {
    await within(stopSeconds, Promise.allSettled([this.suspend()]));
    for (const child of this.#living.keys()) releaseChild(child);
  }

  #start(): void {
    let markEnded = () => {};
    const ended = new Promise<void>((resolve) => {
      markEnded = resolve;
    });
    const child = startChild(this.#entry, (how) => {
      this.#living.delete(child);
      markEnded();
      if (this.#current?.child === child) this.#fail(sourceFailed(`The sensor process ended (${how})`));
    });
    child.on("message", (sample: Sample) => this.#current?.child === child && this.#receive(sample));
    this.#living.set(child, ended);
    this.#current = { child, answered: false, sick: false, since: nowSeconds() };
  }

  #receive(sample: Sample): void {
    const current = this.#current;
    if (!current) return;
    this.#stopWatchdog();
    this.#outage = undefined;
    const sick = sample.reports.some((report) => report.wantsRestart);
    if (sick !== current.sick) current.since = nowSeconds();
    Object.assign(current, { answered: true, sick });
    const seconds = nowSeconds() - current.since;
    if (!sick && seconds > recoveredSeconds) this.#replacements = this.#renewals = 0;
    // While an earlier sampler cannot be killed, this one stays: it still reads the healthy sources.
    if (sick && seconds > backOff(renewSeconds, this.#renewals) && this.#living.size === 1) {
      this.#renewals++;
      this.#retire();
    }
    this.#events.onSample(sample);
  }

  #fail(problem: SetupProblem): void {
    this.#retire();
    this.#outage = problem;
    this.#replaceAt = nowSeconds() + backOff(replaceSeconds, this.#replacements++);
    this.#events.onOutage(problem);
  }

  #retire(): void {
    this.#stopWatchdog();
    if (this.#current) killChild(this.#current.child);
    this.#current = undefined;
  }

  #stopWatchdog(): void {
    clearInterval(this.#watchdog);
    this.#watchdog = undefined;
  }
}
