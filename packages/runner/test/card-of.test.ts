import type { CardIdentity } from "@burnwatch/contract";
import type { Adapter } from "@burnwatch/kernels";
import { expect, test } from "vitest";
import { cardOf } from "../src/discovery/card-of.ts";

const sensed: CardIdentity = { uuid: "GPU-1", model: "NVIDIA H200", vendor: "nvidia", pciId: "10de:2335" };
const hardware = {
  architecture: 90,
  sms: 132,
  memoryBusBits: 6016,
  maxClockHertz: 1,
  memoryBytesPerSecond: 1,
  l2Bytes: 1,
};
const cuda: Adapter = { backend: "cuda", kind: "gpu", model: sensed.model, vendor: "nvidia", memoryBytes: 9, hardware };
const figures = { units: 132, architecture: 90, memoryBytes: 9, memoryBusBits: 6016 };

const found = (identity: CardIdentity, adapter?: Adapter, integrated?: boolean) =>
  cardOf(identity, 0, adapter, {
    sources: [],
    host: {},
    cards: [{ identity, state: "up", sources: [], readings: {}, integrated }],
  });

test("a card carries what CUDA says beside what the sensors say", () => {
  expect(found(sensed, cuda)).toEqual({ ...sensed, ...figures, gpu: 0, kind: "gpu" });
  expect(found({ ...sensed, memoryBusBits: 6144 }, cuda).memoryBusBits).toBe(6144);
  expect(found(sensed, { ...cuda, sharedBy: "MPS" }).sharedBy).toBe("MPS");
});

test("CUDA's figures count where the sensors have no name, or spell it otherwise", () => {
  for (const model of ["NVIDIA GPU 10de:2335", "H200"]) {
    expect(found({ ...sensed, model }, cuda)).toMatchObject({ ...figures, model, cudaModel: sensed.model });
  }
});

test("under another name, only that name is kept", () => {
  const cudaModel = "NVIDIA H200-35C";
  expect(found(sensed, { ...cuda, model: cudaModel })).toEqual({ ...sensed, cudaModel, gpu: 0, kind: "gpu" });
});

test("memory is unified where CUDA or the sensors say so, and on a Mac", () => {
  const intel: CardIdentity = { ...sensed, vendor: "intel" };
  const cards = [
    found(sensed, { ...cuda, unifiedMemory: true }),
    found(intel, undefined, true),
    found({ ...sensed, vendor: "apple" }),
    found(intel),
  ];
  expect(cards.map(({ unifiedMemory }) => unifiedMemory)).toEqual([true, true, true, undefined]);
});
