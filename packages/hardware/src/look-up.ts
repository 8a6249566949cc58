// Finds a card in the catalogue from what its drivers say.
import type { Card } from "@burnwatch/contract";
import type { Arithmetic, Design } from "./designs.ts";
import type { Model, Product } from "./model.ts";
import { models } from "./models.ts";
import { otherVendors } from "./other-vendors.ts";

/** What a card says of itself. */
export type Named = Pick<Card, "model"> &
  Partial<Pick<Card, "cudaModel" | "pciId" | "board" | "virtualization" | "units" | "memoryBytes">>;

const products: readonly Product[] = [...models, ...otherVendors];

/** Drivers differ in a name's case, and in whether the vendor comes before it. */
const plain = (name: string): string =>
  name
    .toLowerCase()
    .replace(/^(nvidia|amd|intel) | with max-q design$/g, "")
    .trim();

const byName = new Map<string, Product[]>();
for (const product of products) {
  for (const name of product.names.map(plain)) byName.set(name, [...(byName.get(name) ?? []), product]);
}

/** Every variant that goes by this name. */
export const productsNamed = (name: string): Product[] => byName.get(plain(name)) ?? [];

export const productsWithId = (pciId: string): Product[] => products.filter(({ pciIds }) => pciIds.includes(pciId));

export const isSameName = (first: string, second: string): boolean =>
  plain(first) === plain(second) || productsNamed(first).some((each) => productsNamed(second).includes(each));

/** What stands for a name where a driver is too old to know the card, or no driver gave one. */
const isPlaceholder = (name: string): boolean => /^(graphics device|gpu( \w{4}:\w{4})?)$/.test(plain(name));

/** As opposed to a placeholder, a chip's name from the PCI list, or garbled text. */
export const isProductName = (name: string): boolean =>
  productsNamed(name).length > 0 || (/^(NVIDIA|GeForce|Tesla|Quadro|TITAN) [ -~]+$/.test(name) && !isPlaceholder(name));

/** The name that a card is judged by. */
export const nameOf = ({ model, cudaModel }: Named): string => (isProductName(model) ? model : (cudaModel ?? model));

const isNamedLike = ({ model, cudaModel = "" }: Named, pattern: RegExp) =>
  pattern.test(model) || pattern.test(cudaModel);

/** A virtual GPU is named after its profile, such as `GRID T4-8Q` or `NVIDIA A40-24C`. */
export const isVirtual = (card: Named): boolean =>
  card.virtualization === "vgpu" || isNamedLike(card, /^GRID |-\d+[ABCQ]$/);

export const isMigSlice = (card: Named): boolean => card.board !== undefined || isNamedLike(card, / MIG \d/);

/** The variants that a whole card may be. None for a MIG slice, a virtual GPU or an unknown id. */
export function variantsOf(card: Named): Product[] {
  if (isMigSlice(card) || isVirtual(card)) return [];
  const [name, { pciId }] = [nameOf(card), card];
  // Another name under a known id may be a cut-down edition, so the id alone counts only where there is no name.
  if (pciId && isPlaceholder(name)) return productsWithId(pciId);
  return productsNamed(name).filter(({ pciIds }) => !pciId || pciIds.includes(pciId));
}

/** The variant that is nearest to the card in SMs and memory. */
export function productOf(card: Named): Product | undefined {
  const apart = (got: number | undefined, due: number | undefined) => (got && due ? Math.abs(got / due - 1) : 0);
  const distance = ({ sms, gigabytes }: Product) =>
    apart(card.units, sms) + apart(card.memoryBytes, gigabytes && gigabytes * 2 ** 30);
  return variantsOf(card).sort((first, second) => distance(first) - distance(second))[0];
}

/** The NVIDIA model that a whole card is. */
export function modelOf(card: Named): Model | undefined {
  const product = productOf(card);
  return models.find((model) => model === product);
}

/** Dense operations for each SM and cycle. Undefined where it lacks that arithmetic, or the rate is not known. */
export const peakPerSmCycle = (of: Model | Design | undefined, arithmetic: Arithmetic): number | undefined =>
  of?.perSmCycle[arithmetic];
