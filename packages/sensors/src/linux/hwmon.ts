import type { Files } from "./files.ts";

export interface Channel {
  /** Empty where the chip gives none. */
  label: string;
  /** Reads an attribute, such as `input` or `crit`. */
  read(attribute: string): Promise<number | undefined>;
}

type ChannelType = "temp" | "freq" | "power" | "energy" | "fan";

/** A hwmon chip. Its channels are found by label, since their numbers differ between cards and kernels. */
export class Hwmon {
  readonly #channels: Map<string, Channel>;

  private constructor(channels: Map<string, Channel>) {
    this.#channels = channels;
  }

  /** A chip that is absent has no channels. */
  static async open(directory: string | undefined, files: Files): Promise<Hwmon> {
    const names = directory ? await files.names(directory, /^(temp|freq|power|energy|fan)\d+_/) : [];
    const channels = new Map<string, Channel>();
    for (const id of [...new Set(names.map((name) => name.split("_", 1).join()))].sort()) {
      const has = (attribute: string) => names.includes(`${id}_${attribute}`);
      channels.set(id, {
        label: (has("label") && (await files.text(`${directory}/${id}_label`))) || "",
        read: async (attribute) => (has(attribute) ? files.number(`${directory}/${id}_${attribute}`) : undefined),
      });
    }
    return new Hwmon(channels);
  }

  /** The channels that have one of the labels, in the labels' order. */
  channels(type: ChannelType, ...labels: RegExp[]): Channel[] {
    const ofType = [...this.#channels].flatMap(([id, channel]) => (id.startsWith(type) ? channel : []));
    return labels.flatMap((wanted) => ofType.filter(({ label }) => wanted.test(label)));
  }
}

/** The first of the attributes that one of the channels gives above zero. Drivers write 0 for what they lack. */
export async function firstPositive(channels: Channel[], ...attributes: string[]): Promise<number | undefined> {
  for (const channel of channels) {
    for (const attribute of attributes) {
      const value = await channel.read(attribute);
      if (value !== undefined && value > 0) return value;
    }
  }
  return undefined;
}
