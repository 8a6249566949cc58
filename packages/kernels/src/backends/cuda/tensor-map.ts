// A tensor map tells Hopper's TMA how to cut a matrix into tiles.
import koffi from "koffi";
import type { DeviceBuffer } from "../../device/kernel.ts";
import { addressOf, type CudaBuffer, type CudaDevice } from "./device.ts";

const [mapBytes, alignment] = [128, 64n];
const setting = { sixteenBits: 1, noInterleave: 0, swizzle128: 3, fetch256: 3, fillZeros: 0 };

/** A row-major matrix of 16-bit numbers, for a kernel that copies swizzled tiles of 64 x 64 from it. */
export function inTiles({ driver }: CudaDevice, buffer: DeviceBuffer, rows: number, columns: number): CudaBuffer {
  const memory = new ArrayBuffer(mapBytes + Number(alignment));
  const tensorMap = { memory, hostAddress: ((koffi.address(memory) + alignment - 1n) / alignment) * alignment };
  const address = addressOf(buffer);
  driver.cuTensorMapEncodeTiled(
    ...[tensorMap.hostAddress, setting.sixteenBits, 2, address],
    ...[BigUint64Array.of(BigInt(columns), BigInt(rows)), BigUint64Array.of(BigInt(2 * columns))],
    ...[Uint32Array.of(64, 64), Uint32Array.of(1, 1)],
    ...[setting.noInterleave, setting.swizzle128, setting.fetch256, setting.fillZeros],
  );
  return { address, bytes: buffer.bytes, tensorMap, free() {} };
}
