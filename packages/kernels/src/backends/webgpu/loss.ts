import { DeviceLostError } from "../../api.ts";

/** How Vulkan and D3D12 say that the card hung, was reset or is gone. */
const lostByDriver = /VK_ERROR_DEVICE_LOST|DXGI_ERROR_DEVICE_(REMOVED|HUNG)/;

/**
 * Dawn also gives a device up for errors of its own, such as a shader that the driver cannot compile, or no memory for a
 * submission. Only its message tells those from a fault of the card.
 */
export function lossError(message: string): Error {
  const text = `WebGPU lost the device: ${message.split("\n")[0]}`;
  return lostByDriver.test(message) ? new DeviceLostError(text) : new Error(text);
}
