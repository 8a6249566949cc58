import { type BackendName, defaultThresholds, type SensorSnapshot, type Thresholds } from "@burnwatch/contract";
import { type Adapter, survey } from "@burnwatch/kernels";
import type { Discovery, FoundCard } from "./found-card.ts";
import { identityOf, joinCards } from "./join-cards.ts";
import { surveyBackend } from "./survey-backend.ts";
import { visibleCards } from "./visible-cards.ts";

export interface DiscoveryOptions {
  workerEntry: string;
  backend: "auto" | BackendName;
  allowSoftware: boolean;
  /** The sensors' first read, which goes on alongside the surveys. */
  sensed: Promise<SensorSnapshot>;
  thresholds?: Partial<Thresholds>;
}

/** Finds every card that a backend or a sensor sees. */
export async function discover(options: DiscoveryOptions): Promise<Discovery> {
  const { stalledSeconds } = { ...defaultThresholds, ...options.thresholds };
  const [snapshot, cpuSurvey, ...gpuSurveys] = await Promise.all([
    options.sensed,
    survey("cpu"),
    ...gpuBackends(options.backend).map((backend) => surveyBackend(backend, options.workerEntry, stalledSeconds)),
  ]);
  const adapters = gpuSurveys.flatMap((each) => each.adapters);
  const ofKind = (wanted: Adapter["kind"]) => adapters.filter(({ kind }) => kind === wanted);

  const sensed = snapshot.cards.map(({ identity }) => identity);
  const gpus = visibleCards(joinCards(sensed, ofKind("gpu")), process.env.CUDA_VISIBLE_DEVICES).map(
    ({ identity, adapters }, gpu): FoundCard => ({
      card: { ...identity, gpu, kind: "gpu" },
      adapters: adapters.filter(({ backend }) => options.backend === "auto" || options.backend === backend),
      hardware: adapters.find(({ hardware }) => hardware)?.hardware,
    }),
  );
  // A driver that is installed twice lists its adapter twice.
  const software = new Map(options.allowSoftware ? ofKind("software").map((each) => [each.model, each]) : []);
  const cards = [...gpus, ...[...software.values()].map((adapter, index) => standIn(adapter, gpus.length + index))];

  const [cpu] = cpuSurvey.adapters;
  if (!cpu) throw new Error("The cpu backend found no CPU.");
  return { cards, cpu: standIn(cpu, cards.length), surveys: [...gpuSurveys, cpuSurvey] };
}

/** Best first. CUDA is asked for the sake of webgpu too: it knows the hardware, and which cards are visible. */
function gpuBackends(backend: DiscoveryOptions["backend"]): BackendName[] {
  if (backend === "cpu") return [];
  if (backend === "cuda") return ["cuda"];
  return process.platform === "darwin" ? ["webgpu"] : ["cuda", "webgpu"];
}

/** Something that takes a card's place in a run without being one. */
function standIn(adapter: Adapter, gpu: number): FoundCard {
  const identity = identityOf(adapter, `${adapter.kind} ${adapter.model}`);
  return { card: { ...identity, gpu, kind: adapter.kind }, adapters: [adapter] };
}
