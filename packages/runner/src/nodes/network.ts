// How the nodes of a job hear from each other. Each serves its own state, read-only, and reads its partners'.
import { createHmac, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { isIP } from "node:net";
import { messageOf, pairResultSchema, UsageError } from "@burnwatch/contract";
import { z } from "zod";

const nodeStateSchema = z.object({
  ranks: z.int(),
  /** Its cards, by count and model. */
  cards: z.string(),
  problem: z.string().optional(),
  /** A partner is listed once this node has come to their pairing. The node that leads adds NCCL's id. */
  pairs: z.array(z.object({ partner: z.string(), id: z.string().optional(), result: pairResultSchema.optional() })),
  /** It has ended all of its pairings. */
  done: z.boolean(),
  /** The partners whose last results it has. */
  heard: z.array(z.string()),
});
export type NodeState = z.infer<typeof nodeStateSchema>;

export interface NodeNetwork {
  /** This node. */
  readonly name: string;
  /** How long a node may take to arrive. */
  readonly waitSeconds: number;
  serve(state: () => NodeState): void;
  /** Undefined where the node does not answer as one of this job. Never rejects. */
  read(node: string): Promise<NodeState | undefined>;
  close(): void;
}

export interface Rendezvous extends Pick<NodeNetwork, "name" | "waitSeconds"> {
  /** Where each node of the job listens, in the job's order. */
  addresses: Map<string, { host: string; port: number }>;
  /** A secret of the job's, which is never sent. */
  key: string;
}

const answerSeconds = 5;

/** Throws `UsageError` if this node cannot listen. */
export async function openNodeNetwork({ name, waitSeconds, addresses, key }: Rendezvous): Promise<NodeNetwork> {
  // Nodes that were given different lists would pair differently, so they must not take each other for partners.
  const jobKey = createHmac("sha256", key)
    .update([...addresses.keys()].join())
    .digest();
  const sign = (...parts: string[]) => createHmac("sha256", jobKey).update(JSON.stringify(parts)).digest("hex");
  function isSigned(signature: string | null | undefined, ...parts: string[]): boolean {
    const [given, right] = [Buffer.from(signature ?? ""), Buffer.from(sign(...parts))];
    return given.length === right.length && timingSafeEqual(given, right);
  }

  let state: (() => NodeState) | undefined;
  const server = createServer(({ method, headers }, response) => {
    if (method !== "GET" || !isSigned(headers.authorization, "read", name)) return void response.writeHead(403).end();
    if (!state) return void response.writeHead(503).end();
    const body = JSON.stringify(state());
    response.writeHead(200, { signature: sign("state", name, body) }).end(body);
  });
  const { host = "", port } = addresses.get(name) ?? {};
  // A node's own name often stands for loopback there, so only an address says which interface is meant.
  await once(server.listen(port, isIP(host) ? host : undefined), "listening").catch((error) => {
    throw new UsageError(
      `Cannot listen for the job's other nodes: ${messageOf(error)}. --node-addresses gives another port.`,
    );
  });

  async function read(node: string): Promise<NodeState | undefined> {
    const address = addresses.get(node);
    const response = await fetch(`http://${address?.host}:${address?.port}/`, {
      headers: { authorization: sign("read", node) },
      redirect: "error",
      signal: AbortSignal.timeout(1000 * answerSeconds),
    });
    const body = await response.text();
    return isSigned(response.headers.get("signature"), "state", node, body)
      ? nodeStateSchema.parse(JSON.parse(body))
      : undefined;
  }

  return {
    name,
    waitSeconds,
    serve(given) {
      state = given;
    },
    read: (node) => read(node).catch(() => undefined),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
