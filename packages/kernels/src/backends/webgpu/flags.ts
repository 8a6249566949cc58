/// <reference types="@webgpu/types" />
// WebGPU's GPUBufferUsage, GPUMapMode and GPUShaderStage values, which Dawn does not put in the global scope.
export const usage = {
  mapRead: 1,
  mapWrite: 2,
  copySource: 4,
  copyTarget: 8,
  uniform: 64,
  storage: 128,
  queryResolve: 512,
};
export const mapRead = 1;
export const mapWrite = 2;
export const computeStage = 4;
