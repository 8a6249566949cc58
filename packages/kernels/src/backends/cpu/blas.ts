// The host's OpenBLAS, through its C interface.
import { UnsupportedError } from "../../api.ts";
import type { Format } from "../../tiles/formats.ts";
import { findLibrary } from "../libraries.ts";
import { type CpuDevice, wordsOf } from "./device.ts";
import type { CpuGemm } from "./product.ts";

const fileNames: Partial<Record<NodeJS.Platform, string[]>> = {
  win32: ["openblas.dll", "libopenblas.dll"],
  darwin: ["libopenblas.0.dylib"],
};
const [rowMajor, plain, transposed] = [101, 111, 112];

function load() {
  // After a call its threads would spin, on the cores that our own kernels need next.
  process.env.OPENBLAS_THREAD_TIMEOUT ??= "4";
  process.env.OMP_WAIT_POLICY ??= "passive";
  const found = findLibrary(
    "openblas",
    process.env.BURNWATCH_BLAS,
    fileNames[process.platform] ?? ["libopenblas.so.0"],
  );
  if (found) return found.library;
  throw new UnsupportedError("OpenBLAS was not found. Install it, or set BURNWATCH_BLAS to the folder that holds it");
}

export function blasGemm(device: CpuDevice, { bits }: Format): CpuGemm {
  const library = load();
  const [letter, real] = bits === 64 ? ["d", "double"] : ["s", "float"];
  const gemm = library.func(
    `void cblas_${letter}gemm(int, int, int, int, int, int, ${real}, void *, int, void *, int, ${real}, void *, int)`,
  );
  const version = String(library.func("const char *openblas_get_config()")()).split(" ")[1];
  library.func("void openblas_set_num_threads(int)")(device.threads);
  return {
    version,
    multiply({ m, k, n, a, b, c, aAlongK, bAlongK, accumulates = false }) {
      const layout = [rowMajor, aAlongK ? plain : transposed, bAlongK ? transposed : plain];
      const operands = [wordsOf(a), aAlongK ? k : m, wordsOf(b), bAlongK ? k : n];
      device.timed(() => gemm(...layout, m, n, k, 1, ...operands, Number(accumulates), wordsOf(c), n));
    },
  };
}
