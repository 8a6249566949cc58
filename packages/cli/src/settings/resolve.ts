import {
  type CommandName,
  didYouMean,
  type SettingName,
  type Settings,
  settingNames,
  UsageError,
  variableOf,
} from "@burnwatch/contract";
import { tell } from "../output.ts";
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

/** Only near misses, since Kubernetes makes such variables too, for a service of our name. */
function tellOfMisspeltVariables(): void {
  const prefix = variableOf("");
  const known = [...settingNames, "config"].map((name) => variableOf(name).slice(prefix.length));
  for (const name of Object.keys(process.env).filter((each) => each.startsWith(prefix))) {
    const typed = name.slice(prefix.length);
    const hint = known.includes(typed) ? "" : didYouMean(typed, known, 1 / 4);
    if (hint) tell(`${name} is no setting, and is ignored.${hint.replace("mean ", `mean ${prefix}`)}`);
  }
}

/** Takes each setting of the command from its flag, or else its variable, or else the config file. */
export async function configure(command: CommandName, flags: GivenSettings, file?: string): Promise<Configuration> {
  tellOfMisspeltVariables();
  const path = file ?? variable("config")?.text;
  const inFile = path === undefined ? {} : await (await import("./config-file.ts")).readConfigFile(path);
  const names = settingNames.filter((name) => definitionOf(name).commands.includes(command));
  const variables: GivenSettings = Object.fromEntries(names.map((name) => [name, variable(name)]));
  const given: GivenSettings = {};
  for (const source of [inFile, variables, flags]) {
    const offered = names.filter((name) => source[name]);
    for (const name of offered) given[name] = source[name];
    for (const name of names) settleRivalry(name, given, offered);
  }
  return new Configuration(given);
}

/** Of two settings that do the same job, keeps the one that the latest source has just offered. */
function settleRivalry(name: SettingName, given: GivenSettings, offered: SettingName[]): void {
  const rival = definitionOf(name).rival as SettingName | undefined;
  const isOn = (each: SettingName) => given[each] && parseSetting(each, given[each]) !== false;
  if (!rival || !isOn(name) || !isOn(rival)) return;
  if (offered.includes(name) && offered.includes(rival)) {
    throw new UsageError(`${given[name]?.origin} cannot go with ${given[rival]?.origin}. Give one of them.`);
  }
  delete given[offered.includes(name) ? rival : name];
}
