// The keys of an `--expect` file. As with a setting, each reads text, and its error finishes the sentence `"TEXT" ...`.
import { z } from "zod";
import { list, wholeNumber, withDecimalPoints } from "./config-values.ts";
import type { Expectations } from "./expectations.ts";
import type { Unit } from "./work.ts";

const thousandsMark = /(?<=^[1-9]\d{0,2}(?:[,_' ]\d{3})*)[,_' ](?=\d{3}(?!\d))/g;

/** A number before one of these units, which are in lower case, each with its size. */
const quantity = (sizes: Record<string, number>, [least, most]: [number, number], error: string) =>
  z
    .string()
    .transform((text) => {
      const plain = withDecimalPoints(text.toLowerCase()).replace(thousandsMark, "");
      const [, digits, unit = ""] = /^(\d*\.?\d+(?:e\+?\d+)?) *(.*)$/.exec(plain) ?? [];
      return Number(digits) * (sizes[unit] ?? Number.NaN);
    })
    .pipe(z.number({ error }).min(least, error).max(most, error));

const watts = quantity(
  { "": 1, w: 1, watt: 1, watts: 1, kw: 1000 },
  [5, 5000],
  "is not a power from 5 to 5000 W, such as 700 W.",
);
const hertz = quantity(
  { "": 1e6, mhz: 1e6, ghz: 1e9 },
  [1e8, 3e10],
  "is not a clock from 100 to 30000 MHz, such as 1980 MHz.",
);

/** A whole number that the pattern finds among the letters that people put around it. */
const numberIn = (pattern: RegExp, error: string) =>
  z
    .string()
    .regex(pattern, error)
    .transform((text) => Number(pattern.exec(text)?.[1]));

const versions = (example: string) =>
  list.refine((items) => items.every((item) => /^[\w.+~-]*\d[\w.+~-]*$/.test(item)), {
    error: `is not a version such as ${example}, or a list of them.`,
  });

const serials = list
  .refine((items) => !items.some((item) => /^\d+(\.\d+)?e\+\d+$/i.test(item)), {
    error: "has a number that a spreadsheet has rounded. Give every digit.",
  })
  .refine((items) => items.every((item) => /^[\w-]*\d[\w-]*$/.test(item)), "is not a list of serial numbers.");

const models = z
  .string()
  .transform((text) => text.split(/[,;]/).flatMap((model) => model.trim() || []))
  .refine((names) => names.length > 0, "names nothing.");

const enabled = z.stringbool({ error: "is not on or off." });

type KeyOf<Field extends keyof Expectations> = {
  field: Field;
  schema: z.ZodType<Expectations[Field], string>;
  takesList?: boolean;
};
export type ExpectationKey = { [Field in keyof Expectations]-?: KeyOf<Field> }[keyof Expectations];

/** Every key but `rates`, which has a line for each work. */
export const expectationKeys = {
  model: { field: "models", schema: models, takesList: true },
  count: { field: "count", schema: wholeNumber(1, 1024) },
  serials: { field: "serials", schema: serials, takesList: true },
  ecc: { field: "eccEnabled", schema: enabled },
  driver: { field: "drivers", schema: versions("580.65.06"), takesList: true },
  vbios: { field: "vbioses", schema: versions("96.00.74.00.01"), takesList: true },
  "power-limit": { field: "powerLimitWatts", schema: watts },
  "core-clock": { field: "coreClockHertz", schema: hertz },
  "memory-clock": { field: "memoryClockHertz", schema: hertz },
  "pcie-generation": {
    field: "pcieGeneration",
    schema: numberIn(/^(?:pcie *)?(?:gen *)?([1-7])(?:[.,]0)?$/i, "is not a PCIe generation such as 5 or gen5."),
  },
  "pcie-width": {
    field: "pcieWidth",
    schema: numberIn(/^[x×]? *(1|2|4|8|12|16|32) *(?:[x×]|lanes?)?$/i, "is not a PCIe width such as 16 or x16."),
  },
  nvlinks: { field: "nvlinks", schema: wholeNumber(0, 128) },
  ports: { field: "ports", schema: wholeNumber(0, 1024) },
  "port-rate": {
    field: "portBitsPerSecond",
    schema: quantity(
      Object.fromEntries(["", "g", "gb/s", "gb/sec", "gbps", "gbit/s"].map((unit) => [unit, 1e9])),
      [1e9, 1e13],
      "is not a port's rate from 1 to 10000 Gb/s, such as 400 Gb/s.",
    ),
  },
} as const satisfies Record<string, ExpectationKey>;

const prefixes = Object.entries({ "": 1, k: 1e3, m: 1e6, g: 1e9, t: 1e12, p: 1e15 });
const withPrefixes = (...names: string[]) =>
  Object.fromEntries(prefixes.flatMap(([prefix, size]) => names.map((name) => [prefix + name, size])));
const rateIn = (sizes: Record<string, number>, example: string) =>
  quantity(sizes, [Number.MIN_VALUE, Number.MAX_VALUE], `is not a rate with its unit, such as ${example}.`);

/** A rate needs its unit, since a bare 70 that stands for 70e12 would let every card pass. */
export const rateSchemas: Record<Unit, z.ZodType<number, string>> = {
  "flop/s": rateIn(withPrefixes("flop/s", "flops", "flops/s", "flop"), "650 TFLOP/s"),
  "op/s": rateIn(withPrefixes("op/s", "ops", "ops/s"), "1300 TOP/s"),
  "B/s": rateIn({ ...withPrefixes("b/s"), "mib/s": 2 ** 20, "gib/s": 2 ** 30, "tib/s": 2 ** 40 }, "2800 GB/s"),
  "image/s": rateIn(withPrefixes("image/s", "images/s", "img/s"), "1500 images/s"),
  "token/s": rateIn(withPrefixes("token/s", "tokens/s", "tok/s"), "500000 tokens/s"),
};
