import type {
  AlertSeverity,
  AlertStatus,
  Card,
  Failure,
  FindingStatus,
  ReadingFacts,
  SensorSnapshot,
  Thresholds,
} from "@burnwatch/contract";
import { checklistItems } from "@burnwatch/contract";
import { alertOf, pagingFailure, ruleOf, SensorWindow } from "@burnwatch/verdict";
import type { Concerns } from "./concerns.ts";

/** One card's last minutes of readings, and its alerts. */
export class WatchedCard {
  /** From its sensors alone. */
  findings: FindingStatus[] = [];
  /** Its readings when it last answered. */
  lastReadings: ReadingFacts | undefined;
  /** As they were when it was last alerted on. */
  rows: AlertStatus["rows"] = [];
  #window: SensorWindow;
  #since = new Map<string, number>();
  readonly #alerts = new Map<string, AlertStatus["alerts"][number]>();

  constructor(
    public card: Card,
    private readonly thresholds: Thresholds,
  ) {
    this.#window = new SensorWindow(thresholds);
  }

  sensed(snapshot: SensorSnapshot, t: number): void {
    this.#window.add(this.card, snapshot, t);
  }

  facts(): ReadingFacts {
    return this.#window.facts();
  }

  /** The window would otherwise find a failure again that has just been cleared. */
  forgetReadings(): void {
    this.#window = new SensorWindow(this.thresholds);
    this.findings = [];
  }

  /** When a failure that is found now began. */
  sinceOf(failure: FindingStatus): number {
    return this.#since.get(alertOf(failure)) ?? Date.now() / 1000;
  }

  /** One failure pages, and all else is a ticket. `onRaised` hears of each alert that is new. */
  alertOn(
    uncleared: Failure[],
    { findings, tickets }: Concerns,
    onRaised: (name: string, severity: AlertSeverity) => void,
  ) {
    const now = Date.now() / 1000;
    const found = findings.filter(({ severity }) => severity === "fail");
    const failures = [
      ...uncleared,
      ...found.map((each) => ({ ...each, since: this.#since.get(alertOf(each)) ?? now })),
    ];
    this.#since = new Map(failures.toReversed().map((each) => [alertOf(each), each.since]));
    this.rows = this.#rowsWith(failures, findings, now);
    const paging = pagingFailure(failures);
    const raised = new Map<string, AlertSeverity>();
    for (const name of [...[...uncleared, ...findings].map(alertOf), ...tickets]) raised.set(name, "ticket");
    if (paging) raised.set(alertOf(paging), "page");

    for (const [name, severity] of raised) {
      const key = `${name} ${severity}`;
      if (!this.#alerts.get(key)?.isRaised) onRaised(name, severity);
      this.#alerts.set(key, { name, severity, isRaised: true });
    }
    for (const alert of this.#alerts.values()) alert.isRaised = raised.get(alert.name) === alert.severity;
    return [...this.#alerts.values()];
  }

  /** A row fails since its first failure. Only failures are kept on disk, so a warning's time begins with the process. */
  #rowsWith(failures: Pick<Failure, "rule" | "kind" | "since">[], findings: FindingStatus[], now: number) {
    return checklistItems.flatMap((item): AlertStatus["rows"] => {
      const isOnRow = (finding: Pick<FindingStatus, "rule" | "kind">) => ruleOf(finding)?.item === item;
      const times = failures.filter(isOnRow).map(({ since }) => since);
      if (times.length > 0) return [{ item, state: "fail", since: Math.min(...times) }];
      const known = this.rows.find((row) => row.item === item && row.state === "warn");
      return findings.some(isOnRow) ? [known ?? { item, state: "warn", since: now }] : [];
    });
  }
}
