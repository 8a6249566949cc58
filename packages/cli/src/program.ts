import { type CommandName, UsageError } from "@burnwatch/contract";
import { Command, CommanderError } from "commander";
import { exitStatus } from "./exit.ts";
import { tell } from "./output.ts";
import { version } from "./places.ts";
import { addFlags } from "./settings/flags.ts";
import { type Configuration, configure } from "./settings/resolve.ts";

const statuses = `
Exit status:
  0  pass or warn    1  fail    2  bad usage or config    3  untested    4  internal error`;

function usageMessage(parserError: string, [first]: string[]): string {
  const message = parserError.trim().replace("error: ", "").replaceAll("\n", " ");
  const misplaced = first?.startsWith("-") && !message.includes("Did you mean");
  return misplaced ? `${message}. A command's flags go after it, as in "burnwatch run --json".` : message;
}

/** Runs the command line and gives its exit status. Each command is imported only when it is the one. */
export async function runProgram(args: string[], interruption: AbortSignal): Promise<number> {
  let status: number = exitStatus.ok;
  const program = new Command("burnwatch")
    .description("GPU burn-in with checked results, Prometheus metrics and a verdict for each card.")
    .version(version)
    .addHelpText("after", statuses)
    .configureOutput({ outputError: (text) => tell(usageMessage(text, args)) })
    .exitOverride();

  function addCommand(
    name: CommandName,
    description: string,
    perform: (configuration: Configuration, command: Command) => Promise<number>,
  ): Command {
    const command = program.command(name).description(description);
    const flags = addFlags(command, name);
    return command.action(async () => {
      const [argument] = command.args;
      if (name === "run" && argument !== undefined) {
        throw new UsageError(`run takes only flags, not "${argument}". Try --duration, --workload or --profile.`);
      }
      if (name === "demo" && argument !== undefined) {
        const { text = argument } = flags.scenario ?? {};
        if (text !== argument) throw new UsageError(`demo takes one scenario, not both "${argument}" and "${text}".`);
        flags.scenario = { text, origin: "SCENARIO" };
      }
      if (name === "bench" && argument !== undefined) {
        const text = [...command.args, flags.workload?.text ?? ""].join(",");
        flags.workload = { text, origin: "WORKLOAD" };
      }
      status = await perform(await configure(name, flags, command.getOptionValue("config")), command);
    });
  }

  addCommand("run", "Burn in the cards, serve metrics meanwhile, and give each a verdict", async (configuration) =>
    (await import("./commands/run.ts")).run("burn", configuration, interruption),
  ).allowExcessArguments();
  addCommand("bench", "Measure workloads and print their figures", async (configuration, command) =>
    command.getOptionValue("list")
      ? (await import("./commands/list.ts")).listWorkloads(configuration)
      : (await import("./commands/run.ts")).run("bench", configuration, interruption),
  )
    .argument("[WORKLOAD...]", "the same as --workload")
    .option("--list", "list the workloads");
  addCommand("serve", "Publish sensors and runs to Prometheus, with no load unless asked", async (configuration) =>
    (await import("./commands/serve.ts")).serve(configuration, interruption),
  );
  addCommand("check", "Give each card's checklist from its sensors, with no load", async (configuration) =>
    (await import("./commands/check.ts")).check(configuration, interruption),
  );
  addCommand("devices", "Show the cards, backends and sensors, and how to fix what is missing", async (configuration) =>
    (await import("./commands/devices.ts")).devices(configuration, interruption),
  );
  addCommand(
    "report",
    "Give the verdict and report of a recording, also a cut-off one",
    async (configuration, command) =>
      (await import("./commands/report.ts")).report(command.args[0] ?? "", configuration, interruption),
  ).argument("<RUN_DIR>", "the folder that a run wrote");
  addCommand(
    "compare",
    "Say what to do with each card of many runs and hosts, and rank them",
    async (configuration, command) =>
      (await import("./commands/compare.ts")).compare(command.args, configuration, interruption),
  ).argument("<RUN_DIR...>", "folders that runs wrote, or folders of such folders");
  addCommand("dashboards", "Write the Grafana dashboards and the Prometheus rules", async (configuration) =>
    (await import("./commands/dashboards.ts")).dashboards(configuration),
  );
  addCommand("demo", "Run on simulated cards, to see verdicts and try dashboards", async (configuration) =>
    (await import("./commands/demo.ts")).demo(configuration, interruption),
  ).argument("[SCENARIO]", "the same as --scenario");

  try {
    await program.parseAsync(args, { from: "user" });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? exitStatus.ok : exitStatus.usage;
    if (!(error instanceof UsageError)) throw error;
    tell(error.message);
    return exitStatus.usage;
  }
}
