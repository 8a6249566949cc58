import { bufferNames, type Kernel } from "../../device/kernel.ts";

/** A kernel's whole WGSL module. The params take the binding after the buffers. */
export function shaderSource(
  kernel: Kernel,
  { enable, builtins, declarations, main }: NonNullable<Kernel["wgsl"]>,
): string {
  const bindings = bufferNames(kernel).map((name, index) => {
    const access = name in kernel.reads ? "read" : "read_write";
    return `@group(0) @binding(${index}) var<storage, ${access}> ${name}: array<${kernel.reads[name] ?? kernel.writes[name]}>;`;
  });
  return /* wgsl */ `${enable ?? ""}
struct Params { ${kernel.params.map((name) => `${name}: u32`).join(", ")} }
${bindings.join("\n")}
@group(0) @binding(${bindings.length}) var<uniform> p: Params;
${declarations ?? ""}

@compute @workgroup_size(${kernel.threads})
fn main(
  @builtin(local_invocation_index) lane: u32,
  @builtin(workgroup_id) block_id: vec3u,
  @builtin(num_workgroups) block_counts: vec3u,
  ${builtins ?? ""}
) {
  let block = block_id.x;
  let thread = block * ${kernel.threads} + lane;
  let threads = block_counts.x * ${kernel.threads};
  ${main}
}`;
}
