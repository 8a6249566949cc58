// `npm run generate-manual` runs this file with --update, which writes the generated sections.
import { join } from "node:path";
import {
  cardReportSchema,
  expectationKeys,
  findingSchema,
  reportSchema,
  resultSchema,
  scenarioNames,
  settingTable,
  untestedReasonSchema,
} from "@burnwatch/contract";
import { expect, test } from "vitest";
import { root } from "../../../scripts/project.mjs";
import { openingOf, sections, withSections } from "../src/index.ts";
import { pages, read } from "./pages.ts";

const manual = pages.filter((page) => page.startsWith("docs/"));

test.each(manual)("%s is current, or else run npm run generate-manual", async (page) => {
  await expect(withSections(read(page))).toMatchFileSnapshot(join(root, page));
});

test.each(Object.keys(sections))("one page has the section %s", (name) => {
  expect(manual.filter((page) => read(page).includes(openingOf(name)))).toHaveLength(1);
});

test("a stale section is replaced, and an unknown one is refused", () => {
  const page = (name: string) => `Before\n${openingOf(name)}\nstale\n<!-- end -->\nAfter`;
  expect(withSections(page("thresholds"))).toMatch(/^Before\n.*\n\n\| Name .*`slow-warn-ratio` \| 5%.*-->\nAfter$/s);
  expect(withSections(page("thresholds"))).not.toContain("\nstale\n");
  expect(() => withSections(page("absent"))).toThrow('no generated section "absent"');
});

const reportParts = [reportSchema, cardReportSchema, cardReportSchema.shape.coverage, resultSchema, findingSchema];

// The code has no table of descriptions for these, so they are written by hand.
test.each([
  ["command", "commands.md", Object.values(settingTable).flatMap(({ commands }) => commands)],
  ["key of --expect", "commands.md", Object.keys(expectationKeys)],
  ["scenario", "commands.md", scenarioNames],
  ["reason for being untested", "findings.md", untestedReasonSchema.shape.reason.options],
  ["field of report.json", "files.md", reportParts.flatMap(({ shape }) => Object.keys(shape))],
])("every %s is in %s", (_, page, names) => {
  const text = read(`docs/reference/${page}`);
  expect(names.filter((name) => !text.includes(`\`${name}\``))).toEqual([]);
});
