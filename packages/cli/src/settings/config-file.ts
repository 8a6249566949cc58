import { dirname, resolve } from "node:path";
import { didYouMean, type ListedWork, type SettingName, settingNames, UsageError } from "@burnwatch/contract";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { readSmallText } from "../small-file.ts";
import { definitionOf, type GivenSettings, parseSetting, quote } from "./given.ts";

/** Reads a YAML file of settings. All of it is checked, also what the present command has no use for. */
export async function readConfigFile(path: string): Promise<GivenSettings> {
  const lineCounter = new LineCounter();
  // YAML counts a lone CR as a line break. The library does not, and would take a whole file for its first comment.
  const source = (await readSmallText(path)).replace(/\r\n?/g, "\n");
  // Failsafe YAML leaves every value as text, as a flag's is, so that `00:01.0` or `1e3` never turn into numbers.
  const document = parseDocument(source, { schema: "failsafe", prettyErrors: false, lineCounter });
  const placeAt = (offset = 0) => `${path} line ${lineCounter.linePos(offset).line}`;

  const noBreakSpace = source.search(/^[^#\n]*\u00a0/m);
  if (noBreakSpace >= 0) throw new UsageError(`${placeAt(noBreakSpace)}: has a no-break space. Type an ordinary one.`);
  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") throw new UsageError(`${placeAt(error.pos[0])}: only one document is allowed.`);
  if (error) throw new UsageError(`${placeAt(error.pos[0])}: not valid YAML: ${error.message}.`);
  const { contents } = document;
  if (contents === null || textOf(contents) === "") return {};
  if (!isMap(contents)) {
    throw new UsageError(`${placeAt(contents.range[0])}: expected lines of \`key: value\`, such as \`duration: 10m\`.`);
  }

  const placeOf = (node: unknown) => placeAt(isNode(node) ? node.range?.[0] : contents.range[0]);
  const given: GivenSettings = {};
  for (const { key, value } of contents.items) {
    const place = placeOf(key);
    const name = settingNamed(String(key), place);
    const origin = `${place}: ${name}`;
    if (given[name]) throw new UsageError(`${origin} is given twice.`);
    const text = name === "workload" ? await workloadText(value, placeOf, origin) : valueText(name, value, origin);
    parseSetting(name, { text, origin });
    const isPath = ["FILE", "DIR"].includes(definitionOf(name).value ?? "");
    given[name] = { text: isPath ? resolve(dirname(path), text) : text, origin };
  }
  return given;
}

const textOf = (node: unknown) => (isScalar(node) ? String(node.value ?? "") : undefined);

const pairText = ({ key, value }: { key: unknown; value: unknown }) => `${textOf(key)}=${textOf(value) ?? ""}`;

function settingNamed(key: string, place: string): SettingName {
  const name = settingNames.find((each) => each === key.toLowerCase());
  if (name) return name;
  const hint = didYouMean(key, settingNames) || " The keys are the flags of `burnwatch run --help`, without dashes.";
  throw new UsageError(`${place}: unknown key ${quote(key)}.${hint}`);
}

function valueText(name: SettingName, value: unknown, origin: string): string {
  const takesList = definitionOf(name).value === "LIST";
  const items = takesList && isSeq(value) ? value.items : [value];
  const texts = items.flatMap((item) =>
    name === "threshold" && isMap(item) ? item.items.map(pairText) : textOf(item),
  );
  if (texts.includes(undefined)) throw new UsageError(`${origin} takes ${takesList ? "a plain list" : "one value"}.`);
  return texts.join(",");
}

/** Workloads are names, or `name: time`, in a list or a map. Each is checked here, where its line is known. */
async function workloadText(value: unknown, placeOf: (node: unknown) => string, origin: string): Promise<string> {
  const { expandWorkName } = await import("@burnwatch/runner");
  const entries = (isSeq(value) ? value.items : [value]).flatMap((item): { key: unknown; value: unknown }[] =>
    isMap(item) ? item.items : [{ key: item, value: null }],
  );
  const texts = entries.map(({ key, value }) => {
    const given = { name: textOf(key), time: value === null ? "" : textOf(value)?.replaceAll(" ", "") };
    const entryOrigin = isNode(key) ? `${placeOf(key)}: workload` : origin;
    if (given.name === undefined || given.time === undefined) {
      throw new UsageError(`${entryOrigin} takes names, each alone or with a time, such as \`- gemm-fp32: 2m\`.`);
    }
    const text = given.time ? `${given.name}=${given.time}` : given.name;
    const listed = parseSetting("workload", { text, origin: entryOrigin }) as ListedWork[];
    try {
      for (const { work } of listed) expandWorkName(work);
    } catch (error) {
      throw error instanceof UsageError ? new UsageError(`${entryOrigin}: ${error.message}`) : error;
    }
    return text;
  });
  return texts.join(",");
}
