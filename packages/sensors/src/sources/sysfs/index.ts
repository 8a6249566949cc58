import { slotUuid } from "@burnwatch/contract";
import { Files } from "../../linux/files.ts";
import { noDevice, sourceFailed } from "../../problems.ts";
import { CardPoll, readCards } from "../card-poll.ts";
import type { SourceContext, SourceDefinition } from "../source.ts";
import { SysfsCard } from "./card.ts";

const files = new Files();

/** The cards under one directory, kept open from read to read. */
class CardList {
  readonly #context: SourceContext;
  readonly #directory: string;
  /** By directory name. Undefined for a card whose driver we do not read. */
  readonly #polls = new Map<string, CardPoll | undefined>();
  readonly #addressByUuid = new Map<string, string | undefined>();

  constructor(directory: string, context: SourceContext) {
    this.#directory = directory;
    this.#context = context;
  }

  get hasHadCards(): boolean {
    return this.#addressByUuid.size > 0;
  }

  async refresh(): Promise<CardPoll[]> {
    const names = await files.names(this.#directory, /^card\d+$/);
    for (const name of this.#polls.keys()) if (!names.includes(name)) this.#polls.delete(name);
    for (const name of names) if (!this.#polls.has(name)) this.#polls.set(name, await this.#open(name));
    return [...this.#polls.values()].filter((poll) => poll !== undefined);
  }

  async #open(name: string): Promise<CardPoll | undefined> {
    const card = await SysfsCard.open(`${this.#directory}/${name}`, this.#context);
    if (!card) return undefined;
    const { uuid, pci = name } = card.identity;
    // Two cards that claim one id must not become one.
    if ((this.#addressByUuid.get(uuid) ?? pci) !== pci) card.identity.uuid = slotUuid(pci);
    this.#addressByUuid.set(card.identity.uuid, pci);
    return new CardPoll(card, this.#context);
  }
}

export const sysfs: SourceDefinition = {
  name: "sysfs",
  deadlineSeconds: 10,
  open(context) {
    const directory = `${context.sysfsRoot}/class/drm`;
    const list = new CardList(directory, context);
    return async () => {
      const polls = await list.refresh();
      if (polls.length === 0) {
        if (list.hasHadCards) return { cards: [] };
        return context.chosen
          ? { cards: [], problem: noDevice(`No amdgpu, i915 or xe card is in ${directory}`) }
          : undefined;
      }
      const read = await readCards(polls, "The GPU's kernel driver");
      if (read.cards.every(({ state }) => state === "stale"))
        read.problem ??= sourceFailed("No sensor in sysfs answers");
      return read;
    };
  },
};
