import { dirname, resolve } from "node:path";
import { didYouMean, type SettingName, settingNames, UsageError } from "@burnwatch/contract";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { readSmallText } from "../small-file.ts";
import { definitionOf, type GivenSettings, parseSetting, quote } from "./given.ts";

/** Reads a YAML file of settings. All of it is checked, also what the present command has no use for. */
export async function readConfigFile(path: string): Promise<GivenSettings> {
  const lineCounter = new LineCounter();
  // Failsafe YAML leaves every value as text, as a flag's is, so that `00:01.0` or `1e3` never turn into numbers.
  const document = parseDocument(await readSmallText(path), { schema: "failsafe", prettyErrors: false, lineCounter });
  const placeAt = (offset = 0) => `${path} line ${lineCounter.linePos(offset).line}`;

  const [error] = document.errors;
  if (error?.code === "MULTIPLE_DOCS") throw new UsageError(`${placeAt(error.pos[0])}: only one document is allowed.`);
  if (error) throw new UsageError(`${placeAt(error.pos[0])}: not valid YAML: ${error.message}.`);
  const { contents } = document;
  if (contents === null || textOf(contents) === "") return {};
  if (!isMap(contents)) {
    throw new UsageError(`${placeAt(contents.range[0])}: expected lines of \`key: value\`, such as \`duration: 10m\`.`);
  }

  const given: GivenSettings = {};
  for (const { key, value } of contents.items) {
    const place = placeAt(isNode(key) ? key.range[0] : contents.range[0]);
    const name = settingNamed(String(key), place);
    const origin = `${place}: ${name}`;
    const text = valueText(name, value, origin);
    parseSetting(name, { text, origin });
    const isPath = ["FILE", "DIR"].includes(definitionOf(name).value ?? "");
    given[name] = { text: isPath ? resolve(dirname(path), text) : text, origin };
  }
  return given;
}

const textOf = (node: unknown) => (isScalar(node) ? String(node.value ?? "") : undefined);

function settingNamed(key: string, place: string): SettingName {
  const name = settingNames.find((each) => each === key);
  if (name) return name;
  const hint = didYouMean(key, settingNames) || " The keys are the flags of `burnwatch run --help`, without dashes.";
  throw new UsageError(`${place}: unknown key ${quote(key)}.${hint}`);
}

function valueText(name: SettingName, value: unknown, origin: string): string {
  const takesList = definitionOf(name).value === "LIST";
  const texts = takesList && isSeq(value) ? value.items.map(textOf) : [textOf(value)];
  if (texts.includes(undefined)) throw new UsageError(`${origin} takes ${takesList ? "a plain list" : "one value"}.`);
  return texts.join(",");
}
