import type { SetupProblem } from "@burnwatch/contract";

export const notAnswering = (what: string): SetupProblem => ({
  kind: "not-answering",
  message: `${what} is not answering`,
  advice: "Look for driver errors in the kernel log (dmesg). A hung driver usually needs a reboot.",
});

export const sourceFailed = (message: string): SetupProblem => ({
  kind: "error",
  message,
  advice: "Look for driver errors in the kernel log (dmesg). A container that has lost its GPUs needs a restart.",
});

export const noNvidiaDriver = (message: string): SetupProblem => ({
  kind: "no-driver",
  message,
  advice: "Install and load NVIDIA's driver. Start a container with `--gpus all` and the `utility` driver capability.",
});

export const noDevice = (message: string): SetupProblem => ({
  kind: "no-device",
  message,
  advice:
    "Check that the card is seated, powered and bound to its driver (lspci -k), and that a container is given it.",
});

/** Explains a status of NVML, or of nvidia-smi, which exits with the same numbers. */
export function nvidiaProblem(status: number | undefined, otherwise: string): SetupProblem {
  switch (status) {
    case 4:
      return {
        kind: "no-permission",
        message: "This user may not use the NVIDIA driver",
        advice: "Give the user access to /dev/nvidia*, often through the `video` group.",
      };
    case 8:
      return {
        kind: "error",
        message: "The NVIDIA driver says that a card's power cables are not properly attached",
        advice: "Power the host off, and seat every power connector of each card.",
      };
    case 9:
      return noNvidiaDriver("The NVIDIA kernel driver is not loaded");
    case 12:
      return noNvidiaDriver("The NVIDIA management library (NVML) was not found");
    case 17:
      return {
        kind: "no-permission",
        message: "The operating system blocks access to the NVIDIA driver",
        advice: "Allow /dev/nvidia* in the cgroup of the container, job or service.",
      };
    case 18:
      return {
        kind: "version-mismatch",
        message: "The NVIDIA library and kernel module have different versions, as after a driver upgrade",
        advice: "Reboot, or reload the nvidia kernel modules.",
      };
    case 28:
      return noDevice("The NVIDIA driver sees no GPU");
    default:
      return sourceFailed(otherwise);
  }
}
