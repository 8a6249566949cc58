// Fills the parts of the manual that follow from the code's tables. The prose around them stays in the pages.
import { findingSections } from "./findings.ts";
import { metricSections } from "./metrics.ts";
import { modelSections } from "./models.ts";
import { settingSections } from "./settings.ts";
import { workloadSections } from "./workloads.ts";

export const sections: Record<string, string> = {
  ...settingSections,
  ...workloadSections,
  ...findingSections,
  ...modelSections,
  ...metricSections,
};

export const openingOf = (name: string): string => `<!-- ${name}: written by npm run generate-manual -->`;
const closing = "<!-- end -->";
const marked = new RegExp(`${openingOf("([\\w-]+)")}.*?${closing}`, "gs");

/** The page with the current text of each section between that section's two comments. */
export const withSections = (page: string): string =>
  page.replace(marked, (_, name: string) => {
    if (!(name in sections)) throw new Error(`The manual has no generated section "${name}".`);
    return `${openingOf(name)}\n\n${sections[name]}\n\n${closing}`;
  });
