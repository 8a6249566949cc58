import { DashboardLinkBuilder, DashboardLinkType } from "@grafana/grafana-foundation-sdk/dashboard";

export const tag = "burnwatch";

export const uidOf = (name: string) => `burnwatch-${name}`;

export const linksToOthers = new DashboardLinkBuilder("burnwatch")
  .type(DashboardLinkType.Dashboards)
  .tags([tag])
  .includeVars(true);

/** Opens the Card dashboard on the UUID that this variable of Grafana's holds. */
export const linkToCard = (uuidVariable: string) =>
  new DashboardLinkBuilder("Open this card")
    .type(DashboardLinkType.Link)
    .url(`/d/${uidOf("card")}?var-card=\${${uuidVariable}:percentencode}&\${datasource:queryparam}`);
