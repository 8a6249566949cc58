import { expect, test } from "vitest";
import { drainReason } from "../../slurm/drain-reason.mjs";

const nothing = { findings: [], untested: [] };
const finding = (kind: string, severity: string, message: string) => ({ kind, severity, message });
const reportOf = (...findings: object[]) => ({
  ...nothing,
  verdict: "fail",
  cards: findings.map((each, gpu) => ({ ...nothing, gpu, uuid: `GPU-${gpu}`, findings: [each] })),
});

test("the gravest finding comes first, whichever card has it", () => {
  const report = reportOf(finding("slow", "warn", "Slow."), finding("ecc", "fail", "Bad row."));
  expect(drainReason({ ...report, findings: [finding("lost", "fail", "One is missing.")] })).toBe(
    "burnwatch fail: lost: One is missing. GPU 1 (GPU-1) ecc: Bad row. GPU 0 (GPU-0) slow: Slow.",
  );
});

test("a driver's words stay one line of text, of a bounded length", () => {
  const message = '\u001b[31m"lost"\u202e\r\nat 10|20 $(date) 100%';
  expect(drainReason(reportOf(finding("lost", "fail", message)))).toBe(
    "burnwatch fail: GPU 0 (GPU-0) lost: 'lost' at 10 20 $(date) 100%",
  );
  expect(drainReason(reportOf(finding("lost", "fail", "é".repeat(5000))))).toMatch(/^.{396}é\.\.\.$/);
});
