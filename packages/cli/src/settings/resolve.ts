import {
  type CommandName,
  type SettingName,
  type Settings,
  settingNames,
  UsageError,
  variableOf,
} from "@burnwatch/contract";
import { definitionOf, type Given, type GivenSettings, parseSetting } from "./given.ts";

/** A command's settings, and where each came from. */
export class Configuration {
  readonly settings: Settings;

  constructor(private readonly given: GivenSettings) {
    const values = settingNames.map((name) => {
      const fallback = definitionOf(name).default;
      const chosen = given[name] ?? (fallback === undefined ? undefined : { text: fallback, origin: name });
      return [name, chosen && parseSetting(name, chosen)];
    });
    this.settings = Object.fromEntries(values) as Settings;
  }

  isGiven(name: SettingName): boolean {
    return name in this.given;
  }

  /** An error about a setting whose value is well formed but does not work on this host. */
  error(name: SettingName, message: string): UsageError {
    return new UsageError(`${this.given[name]?.origin ?? `--${name}`}: ${message}`);
  }

  /** Runs `use`, and lays any `UsageError` of it at the door of the setting. */
  async using<Value>(name: SettingName, use: () => Value | Promise<Value>): Promise<Value> {
    try {
      return await use();
    } catch (error) {
      throw error instanceof UsageError ? this.error(name, error.message) : error;
    }
  }
}

/** An empty variable counts as unset, as compose files and shells make them. */
function variable(name: string): Given | undefined {
  const origin = variableOf(name);
  const text = process.env[origin];
  return text ? { text, origin } : undefined;
}

/** Takes each setting of the command from its flag, or else its variable, or else the config file. */
export async function configure(command: CommandName, flags: GivenSettings, file?: string): Promise<Configuration> {
  const path = file ?? variable("config")?.text;
  const inFile = path === undefined ? {} : await (await import("./config-file.ts")).readConfigFile(path);
  const given: GivenSettings = {};
  for (const name of settingNames.filter((each) => definitionOf(each).commands.includes(command))) {
    const chosen = flags[name] ?? variable(name) ?? inFile[name];
    if (chosen) given[name] = chosen;
  }
  return new Configuration(given);
}
