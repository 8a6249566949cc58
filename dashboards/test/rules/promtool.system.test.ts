import { ruleOf } from "@burnwatch/verdict";
import { describe, expect, test } from "vitest";
import { hasPrometheus } from "../../../test-support/prometheus.ts";
import { alertName } from "../../src/rules/alert.ts";
import { findings } from "../../src/rules/findings.ts";
import { alerts, duration } from "../../src/rules/index.ts";
import { type FiringCase, firingCases as firingRunCases, gpu } from "./firing-cases.ts";
import { firingProbeCases, quietProbeCases } from "./probe-cases.ts";
import { complaints } from "./promtool.ts";
import { quietCases as quietRunCases } from "./quiet-cases.ts";
import { alert, card, cardLabels, host } from "./series.ts";

const firingCases = [...firingRunCases, ...firingProbeCases];
const quietCases = { ...quietRunCases, ...quietProbeCases };
const raisedByHosts = findings(duration).alerts;

/** Asserts that these alerts, and no others, have fired at any time up to this minute. */
const everFired = (names: string[], minute: number) => ({
  expr: `group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[${minute + 1}m]))`,
  eval_time: `${minute}m`,
  exp_samples: names.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
});

function firingTest({
  alert,
  severity = "page",
  series,
  minute = 25,
  overBy,
  labels = cardLabels(),
  summary,
  description,
}: FiringCase) {
  const alertname = alertName(alert);
  const expected = {
    exp_labels: { ...labels, severity },
    exp_annotations: { summary, description, runbook_url: `/user/burnwatch-runbook.html#${alertname.toLowerCase()}` },
  };
  const expired = overBy ? [{ alertname, eval_time: `${overBy}m`, exp_alerts: [] }] : [];
  return {
    input_series: series,
    alert_rule_test: [{ alertname, eval_time: `${minute}m`, exp_alerts: [expected] }, ...expired],
    promql_expr_test: [everFired([alertname], overBy ?? minute)],
  };
}

describe.runIf(hasPrometheus())("promtool", () => {
  test.for(firingCases.map((each) => [each.alert, each.when, each] as const))(
    "%s fires when %s",
    async ([, , each]) => {
      expect(await complaints(firingTest(each))).toBe("");
    },
  );

  test("each alert that a host raises fires after its hold, with the host's severity", async () => {
    const input = raisedByHosts.flatMap(({ name }, index) => [
      ...(name === "RunFailed"
        ? host({ [alert(name, "page").replace("gpu_", "run_")]: 1 })
        : card({ [alert(name, "page")]: 1 }, cardLabels(index))),
      ...card({ [alert(name, "ticket")]: 1 }, cardLabels(index, "node-1")),
    ]);
    const firingAt = (minute: number) => ({
      expr: 'count by (alertname, severity) (ALERTS{alertstate="firing"})',
      eval_time: `${minute}m`,
      exp_samples: raisedByHosts
        .filter(({ pendingSeconds }) => pendingSeconds <= 60 * minute)
        .flatMap(({ name }) => ["page", "ticket"].map((each) => `{alertname="${alertName(name)}", severity="${each}"}`))
        .map((labels) => ({ labels, value: 1 })),
    });
    expect(await complaints({ input_series: input, promql_expr_test: [0, 2, 15].map(firingAt) })).toBe("");
  });

  test("a page for a symptom names the alerts that it silences, and only its own card's", async () => {
    const name = "SlowAgainstFleet";
    const { summary, advice } = ruleOf({ rule: name, kind: "slow" }) ?? {};
    const { input_series, alert_rule_test } = firingTest({
      when: "",
      alert: name,
      series: [
        ...host(),
        ...card({
          [alert(name, "page")]: 1,
          [alert("PowerLimitLowered", "ticket")]: 1,
          [alert("ClockHeldDown", "ticket")]: 1,
          [alert("PowerBrake", "ticket")]: 0,
          [alert("BurnInFailed", "ticket")]: 1,
        }),
        ...card({ [alert("ThermalThrottling", "ticket")]: 1 }, cardLabels(1)),
      ],
      summary: `${gpu} ${summary}`,
      description: `First see whether the card's other alerts explain this: BurnwatchClockHeldDown, BurnwatchPowerLimitLowered. ${advice}`,
    });
    expect(await complaints({ input_series, alert_rule_test })).toBe("");
  });

  test("the external label burnwatch_docs leads the links to the manual", async () => {
    const unitTest = firingTest(firingCases[0] as FiringCase);
    const linked = JSON.stringify(unitTest).replace("/user/burnwatch-runbook.html", "https://wiki.example/alerts.md");
    const external_labels = { burnwatch_docs: "https://wiki.example" };
    expect(await complaints({ ...JSON.parse(linked), external_labels })).toBe("");
  });

  test.for(Object.entries(quietCases))("nothing fires for %s", async ([, series]) => {
    expect(await complaints({ input_series: series, promql_expr_test: [everFired([], 40)] })).toBe("");
  });
});

test("every alert has a case in which it fires", () => {
  const tested = [...firingCases.map((each) => each.alert), ...raisedByHosts.map(({ name }) => name)];
  expect(new Set(tested)).toEqual(new Set(alerts.map(({ name }) => name)));
});
