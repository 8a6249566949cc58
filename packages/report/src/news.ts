import type { Finding, Report } from "@burnwatch/contract";
import { cardLabel } from "./figures.ts";
import { findingLine } from "./format-report.ts";
import { plainText } from "./plain-text.ts";
import type { Paint } from "./terminal.ts";

interface Item {
  /** Stays the same while the figures in a message move on. */
  key: string;
  line: string;
}

const sentenceItem = (text: string): Item => ({ key: text.replace(/(?<![\w.])[\d.]+ /g, ""), line: plainText(text) });

/** Picks from successive reports the lines that have not been told yet. */
export class News {
  readonly #told = new Set<string>();

  constructor(private readonly paint: Paint) {}

  in(report: Report): string[] {
    const ofRun = this.#items(report.findings, report.notes);
    const ofCards = report.cards.flatMap((card) => {
      const sentences = [...card.untested.map(({ message }) => message), ...card.coverage.notes];
      const label = cardLabel(card);
      return this.#items(card.findings, sentences).map(({ key, line }) => ({
        key: label + key,
        line: `${label}  ${line}`,
      }));
    });
    const fresh = [...ofRun, ...ofCards].filter(({ key }) => !this.#told.has(key));
    for (const { key } of fresh) this.#told.add(key);
    return fresh.map(({ line }) => line);
  }

  #items(findings: Finding[], sentences: string[]): Item[] {
    const found = findings.map((finding) => ({
      key: (finding.rule ?? finding.kind) + finding.severity,
      line: findingLine(finding, this.paint),
    }));
    return [...found, ...sentences.map(sentenceItem)];
  }
}
