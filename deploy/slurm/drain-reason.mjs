/** @import { CardReport, Report, Severity } from "@burnwatch/contract" */
import { stripVTControlCharacters } from "node:util";

const longestReason = 400;

/**
 * One line, without the quotes that scontrol would strip and the bars that part the fields of Slurm's listings.
 * @param {string} text
 */
function plain(text) {
  const line = stripVTControlCharacters(text).replace(/[\p{Cc}\p{Cf}\s|]+/gu, " ");
  const characters = [...line.replaceAll('"', "'").trim()];
  return characters.length > longestReason
    ? `${characters.slice(0, longestReason - 3).join("")}...`
    : characters.join("");
}

/**
 * What speaks against a report, the gravest first, as a reason for Slurm.
 * @param {Pick<Report, "verdict" | "findings" | "untested" | "cards" | "simulated">} report
 */
export function drainReason(report) {
  const parts = [{ ...report, name: "" }, ...report.cards.map((card) => ({ ...card, name: nameOf(card) }))];
  /** @param {Severity} wanted */
  const findings = (wanted) =>
    parts.flatMap(({ name, findings }) =>
      findings.filter(({ severity }) => severity === wanted).map(({ kind, message }) => `${name}${kind}: ${message}`),
    );
  const untestedReasons = parts.flatMap(({ name, untested }) =>
    untested.map(({ reason, message }) => `${name}${reason}: ${message}`),
  );
  const texts = [...findings("fail"), ...untestedReasons, ...findings("warn")];
  return reasonFor(report.simulated ? `${report.verdict} (simulated)` : report.verdict, texts.join(" "));
}

/** @type {(verdict: string, text: string) => string} */
export const reasonFor = (verdict, text) => plain(`burnwatch ${verdict}: ${text}`);

/** @param {CardReport} card */
const nameOf = ({ gpu, serial, uuid }) => `GPU ${gpu} (${serial ?? uuid}) `;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
