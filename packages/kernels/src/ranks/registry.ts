import { jointNbody } from "../workloads/nbody/joint.ts";
import { parallelTrainingWorkloads } from "../workloads/training/parallel/workload.ts";
import type { JointWorkload } from "./joint-workload.ts";
import { peerCopy } from "./peer-copy.ts";

/** The workloads that can be split among cards. */
export const scalable: readonly JointWorkload[] = [jointNbody, ...parallelTrainingWorkloads];

export const jointRegistry: readonly JointWorkload[] = [...scalable, peerCopy];
