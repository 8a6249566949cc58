import { inception3, resnet50, vgg16 } from "./graph/models.ts";
import { gpt2 } from "./graph/transformer.ts";
import { convolutional, transformer } from "./networks.ts";
import { parallelTraining } from "./parallel/workload.ts";

export const trainingWorkloads = [
  parallelTraining("resnet50", "ResNet-50", convolutional(resnet50)),
  parallelTraining("vgg16", "VGG-16", convolutional(vgg16)),
  parallelTraining("inception3", "Inception-v3", convolutional(inception3)),
  parallelTraining("gpt2", "GPT-2 124M", transformer(gpt2)),
];
