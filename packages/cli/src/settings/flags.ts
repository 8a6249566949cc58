import { type CommandName, settingNames } from "@burnwatch/contract";
import { type Command, Option } from "commander";
import { definitionOf, type GivenSettings } from "./given.ts";

/** Gives the command a flag for each of its settings. The result fills as the command line is parsed. */
export function addFlags(command: Command, commandName: CommandName): GivenSettings {
  const flags: GivenSettings = {};
  for (const name of settingNames) {
    const { value, help, commands, default: fallback } = definitionOf(name);
    if (!commands.includes(commandName)) continue;
    const give = (text: string) => {
      const earlier = value === "LIST" ? flags[name] : undefined;
      flags[name] = { text: earlier ? `${earlier.text},${text}` : text, origin: `--${name}` };
    };
    if (value) {
      command.option(`--${name} <${value}>`, fallback ? `${help} (default: ${fallback})` : help);
      command.on(`option:${name}`, give);
    } else {
      command.option(`--${name}`, help).addOption(new Option(`--no-${name}`).hideHelp());
      command.on(`option:${name}`, () => give("true")).on(`option:no-${name}`, () => give("false"));
    }
  }
  command.option("--config <FILE>", "read settings from this YAML file");
  command.addHelpText(
    "after",
    "\nA flag also works as a variable (BURNWATCH_EXPECT_GPUS) and as a key in the config file (expect-gpus).",
  );
  return flags;
}
