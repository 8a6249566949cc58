// Sets what a card says of itself beside its model in the catalogue.
import {
  isMigSlice,
  isProductName,
  isSameName,
  isVirtual,
  nameOf,
  type Product,
  productOf,
  productsNamed,
  productsWithId,
  variantsOf,
} from "@burnwatch/hardware";
import type { Subject } from "./evidence.ts";
import { inGibibytes } from "./rows/row.ts";

/** ECC and the driver take their part of the memory that a data sheet names: 9% on a Tesla T4. */
const leastMemoryRatio = 0.85;
/** Drivers differ on the width of one model's bus by up to ECC's share: 8192 or 7680 bits on a B200. */
const leastEccBusRatio = 15 / 16;

const asCapability = (architecture: number): string => `compute capability ${(architecture / 10).toFixed(1)}`;

/** One figure of a card, beside its model's. */
export interface Figure {
  name: string;
  expected?: string;
  got?: string;
  /** `unknown` where either is not known, or a sharing layer may have hidden the rest. */
  state: "right" | "short" | "more" | "unknown";
}

/** All of the card's memory, of which CUDA may be shown only a part. */
function memoryOf({ card, readings }: Subject): number | undefined {
  const sensed = isMigSlice(card) ? undefined : readings.of("memoryBytes.total")?.most;
  return Math.max(card.memoryBytes ?? 0, sensed ?? 0) || undefined;
}

function figuresAgainst(subject: Subject, product: Product | undefined): Figure[] {
  const { card, readings } = subject;
  const { sms, gigabytes, memoryBusBits, isDataCentre } = product ?? {};
  const stateOf = (got: number | undefined, due: number | undefined, leastRatio: number, mayBeHidden: boolean) => {
    if (!got || !due) return "unknown";
    if (got < leastRatio * due) return mayBeHidden ? "unknown" : "short";
    return got > due / leastRatio ? "more" : "right";
  };
  const memoryBytes = memoryOf(subject);
  const hasEcc = isDataCentre || readings.ever("eccEnabled");
  const said = (value: number | undefined, say: (value: number) => string) => (value ? say(value) : undefined);
  const [inSms, inBits] = [(count: number) => `${count} SMs`, (bits: number) => `a ${bits}-bit bus`];
  return [
    {
      name: "SMs",
      expected: said(sms, inSms),
      got: said(card.units, inSms),
      state: stateOf(card.units, sms, 1, card.sharedBy === "MPS"),
    },
    {
      name: "memory size",
      expected: said(gigabytes, (size) => `${size} GB`),
      got: said(memoryBytes, inGibibytes),
      state: stateOf(memoryBytes, gigabytes && gigabytes * 2 ** 30, leastMemoryRatio, card.sharedBy !== undefined),
    },
    {
      name: "memory bus",
      expected: said(memoryBusBits, inBits),
      got: said(card.memoryBusBits, inBits),
      state: stateOf(card.memoryBusBits, memoryBusBits, hasEcc ? leastEccBusRatio : 1, false),
    },
  ];
}

/** A card's figures beside those of a variant that it lives up to, or else of the nearest one. */
export function figuresOf(subject: Subject): Figure[] {
  const card = { ...subject.card, memoryBytes: memoryOf(subject) };
  const nearest = figuresAgainst(subject, productOf(card));
  const all = [nearest, ...variantsOf(card).map((variant) => figuresAgainst(subject, variant))];
  return all.find((figures) => figures.every(({ state }) => state !== "short")) ?? nearest;
}

/** What a card says of itself that cannot be true of the model that it names. */
export function contradictionsOf({ card }: Subject): { expected: string; got: string }[] {
  if (isMigSlice(card) || isVirtual(card)) return [];
  const { model, cudaModel, pciId, architecture } = card;
  const named = productsNamed(nameOf(card));
  const [design] = named.flatMap((each) => each.architecture ?? []);
  const [owner] = pciId && variantsOf(card).length === 0 ? productsWithId(pciId) : [];
  // NVIDIA's own list gives some makers' laptops the name of another laptop chip than their id's.
  const isRenamedLaptop = owner?.form === "laptop" && named.every(({ form }) => form === "laptop");
  const ids = [...new Set(named.flatMap(({ pciIds }) => pciIds))];
  return [
    cudaModel !== undefined &&
      isProductName(model) &&
      isProductName(cudaModel) &&
      !isSameName(model, cudaModel) && { expected: `the name ${model} in CUDA`, got: `the name ${cudaModel} in CUDA` },
    design !== undefined &&
      owner !== undefined &&
      !isRenamedLaptop && { expected: `PCI id ${ids.join(" or ")}`, got: `the ${owner.names[0]}'s PCI id ${pciId}` },
    design !== undefined &&
      architecture !== undefined &&
      architecture !== design && { expected: asCapability(design), got: asCapability(architecture) },
  ].filter((each) => each !== false);
}
