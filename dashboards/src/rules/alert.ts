import { type AlertSeverity, cardMetrics, hostMetrics } from "@burnwatch/contract";
import { warningSeconds } from "@burnwatch/verdict";

export interface RecordingRule {
  record: string;
  expr: string;
}

export interface Alert {
  /** Without the prefix that all share. Several may have one name. */
  name: string;
  /** With no severity here, the expression gives it. */
  labels?: { severity?: AlertSeverity; during?: string; against?: string };
  /** For the manual: when it has each severity. */
  when: Partial<Record<AlertSeverity, string>>;
  /** For the manual: what to do. */
  advice: string;
  pendingSeconds: number;
  expr: string;
  /** Names the host, and the card if there is one. */
  summary: string;
  description: string;
}

/** Rules that are evaluated in order, so that each may use what those before it record. */
export interface Topic {
  name: string;
  records: RecordingRule[];
  alerts: Alert[];
}

export const alertName = (name: string): string => `Burnwatch${name}`;

/** Spells a time for Prometheus. */
export type Time = (seconds: number) => string;

/** Holds a host's last scrape, whenever the rules are evaluated. */
export const latelySeconds = 120;

/** Pieces of Prometheus's templates. */
export const label = (name: string): string => `{{ $labels.${name} }}`;
export const host = label("instance");
export const card = `GPU ${label("gpu")} (${label("model")}, ${label("uuid")}) on ${host}`;
export const count = '{{ printf "%.0f" $value }}';
export const percent = "{{ humanizePercentage $value }}";

/** The labels that series of one exporter, and of one of its cards, are joined on. */
export const sameHost = "job, instance";
export const sameCard = `${sameHost}, uuid`;

/** Gives each card's series its PCI address and serial number. A series of no card stays as it is. */
export function withSerial(expr: string): string {
  const info = `topk by (${sameCard}) (1, ${cardMetrics.info.name})`;
  return `
    (${expr}) * on (${sameCard}) group_left (pci, serial) ${info}
    or (${expr}) unless on (${sameCard}) ${cardMetrics.info.name}`;
}

/** A fault often ends the job that met it, so this looks back. As labels, a new job would make a new alert. */
export function recentUsers(time: Time): string {
  const users = `last_over_time(${cardMetrics.user.name}{instance=%q, uuid=%q}[${time(600)}])`;
  const name =
    "{{ with .slurm_job }}Slurm job {{ . }}{{ else }}{{ .namespace }}/{{ .pod }} ({{ .container }}){{ end }}";
  const each = `{{ range $index, $user := . }}{{ if $index }},{{ end }} {{ with $user.Labels }}${name}{{ end }}{{ end }}`;
  return `{{ with printf \`${users}\` $labels.instance $labels.uuid | query | sortByLabel "slurm_job" }} Used lately by${each}.{{ end }}`;
}

export const up = 'up{job=~".*burnwatch.*"}';

/**
 * Records alerts, and carries them on while their exporter is away, as after a lone run. A page lasts for as long as
 * Prometheus has the target, and a ticket for as long as a finished run's warnings do.
 */
export function carriedOn(record: string, expr: string, time: Time): RecordingRule {
  const lately = `${up}[${time(warningSeconds)}]`;
  return {
    record,
    expr: `
      ${expr}
      or (
        ${record}{severity="page"} and on (${sameHost}) last_over_time(${lately})
        or ${record} and on (${sameHost}) max_over_time(${lately}) == 1
      ) unless on (${sameHost}) ${hostMetrics.gpusPresent.name}`,
  };
}
