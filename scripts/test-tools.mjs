// Installs the programs that the tests drive into the user's cache. Needs no root and changes nothing else.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { run } from "./project.mjs";

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "burnwatch-test-tools");

const onPath = (program) => process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, program)));

/** Unpacks Debian packages, without their dependencies or services. Undefined where there is no apt. */
function debian(...packages) {
  const prefix = join(cache, `debian-${packages.join("+")}`);
  if (existsSync(prefix)) return prefix;
  if (!onPath("apt-get")) return undefined;
  mkdirSync(join(cache, "apt/partial"), { recursive: true });
  const cwd = mkdtempSync(join(cache, "download-"));
  const apt = ["-qq", `-oDir::State::Lists=${cache}/apt`, `-oDir::Cache=${cwd}`, "-oAPT::Sandbox::User=root"];
  run("apt-get", [...apt, "update"]);
  run("apt-get", [...apt, "download", ...packages], { cwd });
  for (const file of readdirSync(cwd).filter((name) => name.endsWith(".deb"))) {
    run("dpkg", ["--extract", file, "unpacked"], { cwd });
  }
  renameSync(join(cwd, "unpacked"), prefix);
  rmSync(cwd, { recursive: true });
  return prefix;
}

/** Creates an environment of conda-forge packages. Undefined where there is no conda client. */
function condaForge(...packages) {
  const prefix = join(cache, `conda-${packages.join("+").replaceAll("=", "-")}`);
  const finished = join(prefix, "finished");
  if (existsSync(finished)) return prefix;
  const client = ["micromamba", "mamba", "conda"].find(onPath);
  if (!client) return undefined;
  rmSync(prefix, { recursive: true, force: true });
  run(client, ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages]);
  mkdirSync(finished);
  return prefix;
}

/** A Vulkan driver that runs on the CPU. Dawn refuses Debian 12's lavapipe, and SwiftShader lacks f16. */
function softwareVulkan() {
  const lavapipe = condaForge("mesa-lavapipe=26", "libvulkan-loader");
  if (lavapipe) {
    const drivers = join(lavapipe, "share/vulkan/icd.d");
    return { driver: join(drivers, readdirSync(drivers)[0]), loader: join(lavapipe, "lib/libvulkan.so.1") };
  }
  const chromium = debian("chromium-common");
  if (!chromium) return undefined;
  const folder = join(chromium, "usr/lib/chromium");
  return { driver: join(folder, "vk_swiftshader_icd.json"), loader: join(folder, "libvulkan.so.1") };
}

/** The folder of CUDA 12.0's compiler, whose PTX loads on driver 525 and later. */
export function cudaCompiler() {
  return condaForge("cuda-nvrtc=12.0", "cuda-nvcc-tools=12.0");
}

/** The environment in which the tests find every tool that could be installed. */
export function testEnvironment() {
  const env = { ...process.env };
  const prometheus = debian("prometheus");
  if (prometheus) env.PATH = join(prometheus, "usr/bin") + delimiter + env.PATH;
  const vulkan = softwareVulkan();
  if (vulkan) {
    // The loader alone goes on the library path: its neighbours would replace the system's C++ library.
    const libraries = join(cache, "vulkan-loader");
    mkdirSync(libraries, { recursive: true });
    run("cp", ["-uL", vulkan.loader, libraries]);
    env.LD_LIBRARY_PATH = [libraries, env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter);
    env.TEST_VULKAN_DRIVER = vulkan.driver;
  }
  const compiler = cudaCompiler();
  if (compiler) env.TEST_CUDA_COMPILER = compiler;
  return env;
}
