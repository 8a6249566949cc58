import { create } from "webgpu";

/** Dawn shuts down, under any work in flight, when its instance is collected. */
const instances: GPU[] = [];

function instance(options: string[]): GPU {
  // Our kernels stay in bounds and write workgroup memory before they read it; the guards cost a quarter of the rate.
  const toggles = ["allow_unsafe_apis", "disable_robustness", "disable_workgroup_init"];
  // This one has been reported to abort on a T4, so a worker that died is retried without it.
  if (!process.env.BURNWATCH_SAFE_WEBGPU) toggles.push("vulkan_enable_f16_on_nvidia");
  const gpu = create([
    `enable-dawn-features=${toggles.join(",")}`,
    "disable-dawn-features=timestamp_quantization",
    ...options,
  ]);
  instances.push(gpu);
  return gpu;
}

const nativeApis: Partial<Record<NodeJS.Platform, string>> = { darwin: "metal", win32: "d3d12" };
const nativeApi = nativeApis[process.platform] ?? "vulkan";

/** The names of the adapters on this platform's own API. Dawn gives them only in its error for an unknown name. */
export async function adapterNames(): Promise<string[]> {
  try {
    await instance([`backend=${nativeApi}`, "adapter=(list)"]).requestAdapter();
    return [];
  } catch (error) {
    const listed = String(error).matchAll(new RegExp(`backend: '${nativeApi}', name: '(.*)'`, "g"));
    return [...listed].map(([, name]) => String(name));
  }
}

/** The first adapter whose name contains `name`. */
export const requestAdapter = (name: string) => instance([`backend=${nativeApi}`, `adapter=${name}`]).requestAdapter();
