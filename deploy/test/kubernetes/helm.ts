import { join } from "node:path";
import { root } from "../../../packages/cli/test/command.ts";
import { hasTool } from "../../../test-support/tools.ts";
import { run } from "../programs.ts";

export const hasKubernetes = () => hasTool("Helm and a Kubernetes control plane", process.env.TEST_KUBERNETES);
export const tool = (name: string) => join(process.env.TEST_KUBERNETES ?? "", name);
export const chart = join(root, "deploy/helm/burnwatch");

/** Runs Helm with these values and an image. It knows no cluster but one that `env` names. */
export const helm = (args: string[], values: object, env: NodeJS.ProcessEnv = { KUBECONFIG: "/dev/null" }) =>
  run(tool("helm"), [...args, "--values=-"], {
    env,
    input: JSON.stringify({ image: { repository: "example.test/burnwatch" }, ...values }),
  });
