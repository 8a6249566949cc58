// Installs the programs that the tests drive into the user's cache. Needs no root and changes nothing else.
import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { run } from "./project.mjs";

const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "burnwatch-test-tools");

/** @param {string} program */
const onPath = (program) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);

/**
 * Unpacks Debian packages without their services, and their missing dependencies if asked. Undefined without apt.
 * @param {string[]} packages
 */
function debian(packages, { withDependencies = false } = {}) {
  const prefix = join(cache, `debian-${packages.join("+")}`);
  if (existsSync(prefix)) return prefix;
  if (!onPath("apt-get")) return undefined;
  mkdirSync(join(cache, "apt/partial"), { recursive: true });
  const cwd = mkdtempSync(join(cache, "download-"));
  const apt = ["-qq", `-oDir::State::Lists=${cache}/apt`, `-oDir::Cache=${cwd}`, "-oAPT::Sandbox::User=root"];
  run("apt-get", [...apt, "update"]);
  run("apt-get", [...apt, "download", ...packages, ...(withDependencies ? toInstall(apt, packages) : [])], { cwd });
  for (const file of readdirSync(cwd).filter((name) => name.endsWith(".deb"))) {
    run("dpkg", ["--extract", file, "unpacked"], { cwd });
  }
  renameSync(join(cwd, "unpacked"), prefix);
  rmSync(cwd, { recursive: true });
  return prefix;
}

/**
 * What apt would add to this machine for these packages.
 * @param {string[]} apt
 * @param {string[]} packages
 */
function toInstall(apt, packages) {
  const plan = execFileSync("apt-get", [...apt, "install", "--simulate", "--no-install-recommends", ...packages]);
  return [...String(plan).matchAll(/^Inst (\S+)/gm)].map(([, name = ""]) => name);
}

/**
 * Creates an environment of conda-forge packages. Undefined where there is no conda client.
 * @param {string[]} packages
 */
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

/**
 * Installs npm packages that weigh too much for the project's own node_modules, without their peers.
 * @param {string[]} packages
 */
function npmPackages(...packages) {
  const prefix = join(cache, `npm-${packages.join("+").replaceAll("/", "-")}`);
  if (existsSync(prefix)) return prefix;
  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(join(cache, "download-"));
  const flags = ["--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--loglevel=error"];
  run("npm", ["install", `--prefix=${draft}`, ...flags, ...packages], { cwd: draft });
  renameSync(draft, prefix);
  return prefix;
}

/** A Vulkan driver that runs on the CPU. Dawn refuses Debian 12's lavapipe, and SwiftShader lacks f16. */
function softwareVulkan() {
  const lavapipe = condaForge("mesa-lavapipe=26", "libvulkan-loader");
  if (lavapipe) {
    const drivers = join(lavapipe, "share/vulkan/icd.d");
    return { driver: join(drivers, ...readdirSync(drivers).slice(0, 1)), loader: join(lavapipe, "lib/libvulkan.so.1") };
  }
  const chromium = debian(["chromium-common"]);
  if (!chromium) return undefined;
  const folder = join(chromium, "usr/lib/chromium");
  return { driver: join(folder, "vk_swiftshader_icd.json"), loader: join(folder, "libvulkan.so.1") };
}

/** The environment of a Vulkan driver that Dawn refuses. Only Debian 12 has one to download. */
function refusedVulkan() {
  const isDebian12 = existsSync("/etc/debian_version") && /^12\b/.test(readFileSync("/etc/debian_version", "utf8"));
  const prefix = isDebian12 && debian(["mesa-vulkan-drivers"], { withDependencies: true });
  if (!prefix) return undefined;
  const library = readdirSync(prefix, { recursive: true, encoding: "utf8" }).find((path) =>
    path.endsWith("libvulkan_lvp.so"),
  );
  if (!library) throw new Error(`${prefix} has no lavapipe.`);
  const driver = join(prefix, "lavapipe.json");
  const ICD = { api_version: "1.1.0", library_path: join(prefix, library) };
  writeFileSync(driver, JSON.stringify({ file_format_version: "1.0.0", ICD }));
  return { VK_DRIVER_FILES: driver, VK_ICD_FILENAMES: driver, LD_LIBRARY_PATH: dirname(ICD.library_path) };
}

/** How to start the machine's Chromium, or else Debian's with the libraries and the font that it needs. */
function browser() {
  const installed = onPath("chromium");
  if (installed) return { executablePath: installed };
  const prefix = debian(["chromium", "fonts-liberation"], { withDependencies: true });
  if (!prefix) return undefined;
  const fonts = join(prefix, "fonts.conf");
  const folders = `<dir>${prefix}/usr/share/fonts</dir><cachedir>${prefix}/font-cache</cachedir>`;
  const fallback = `<match><edit name="family" mode="append_last"><string>Liberation Sans</string></edit></match>`;
  writeFileSync(fonts, `<fontconfig>${folders}${fallback}</fontconfig>`);
  const libraries = readdirSync(prefix, { recursive: true, encoding: "utf8" }).filter((path) =>
    /linux-gnu(\/pulseaudio)?$/.test(path),
  );
  const LD_LIBRARY_PATH = libraries.map((path) => join(prefix, path)).join(delimiter);
  return {
    executablePath: join(prefix, "usr/lib/chromium/chromium"),
    env: { LD_LIBRARY_PATH, FONTCONFIG_FILE: fonts },
  };
}

/**
 * Debian's Alertmanager has the folder of its templates compiled in, with no flag for it. In this copy the path is
 * relative and of the same length, so it runs from the folder that it is in.
 */
function relocatedAlertmanager() {
  const prefix = debian(["prometheus-alertmanager"]);
  if (!prefix) return undefined;
  const copy = join(prefix, "alertmanager");
  if (existsSync(copy)) return copy;
  const program = readFileSync(join(prefix, "usr/bin/prometheus-alertmanager"), "latin1");
  const relocated = program.replaceAll("/usr/share/prometheus/alertmanager", "usr//share/prometheus/alertmanager");
  writeFileSync(`${copy}.${process.pid}`, relocated, { encoding: "latin1", mode: 0o755 });
  renameSync(`${copy}.${process.pid}`, copy);
  return copy;
}

/** The folder of CUDA 12.0's compiler, whose PTX loads on driver 525 and later. */
export function cudaCompiler() {
  return condaForge("cuda-nvrtc=12.0", "cuda-nvcc-tools=12.0");
}

/** The folder of the Clang that builds the CPU's kernels. */
export function wasmCompiler() {
  return condaForge("clang-18=18.1.8", "lld=18.1.8");
}

/** The environment in which the tests find every tool that could be installed. */
export function testEnvironment() {
  const env = { ...process.env };
  const prometheus = debian(["prometheus"]);
  if (prometheus) env.PATH = join(prometheus, "usr/bin") + delimiter + env.PATH;
  const alertmanager = relocatedAlertmanager();
  if (alertmanager) env.TEST_ALERTMANAGER = alertmanager;
  const compose = condaForge("docker-compose");
  if (compose) env.TEST_DOCKER_COMPOSE = join(compose, "bin/docker-compose");
  const kubernetes = condaForge("kubernetes-helm", "kubernetes-server=1.34", "kubernetes-client=1.34", "etcd");
  if (kubernetes) env.TEST_KUBERNETES = join(kubernetes, "bin");
  const slurm = debian(["slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins"], { withDependencies: true });
  if (slurm) env.TEST_SLURM = slurm;
  const systemd = debian(["systemd", "libsystemd-shared", "strace"], { withDependencies: true });
  if (systemd) env.TEST_SYSTEMD = systemd;
  const vulkan = softwareVulkan();
  if (vulkan) {
    // The loader alone goes on the library path: its neighbours would replace the system's C++ library.
    const libraries = join(cache, "vulkan-loader");
    mkdirSync(libraries, { recursive: true });
    run("cp", ["-uL", vulkan.loader, libraries]);
    env.LD_LIBRARY_PATH = [libraries, env.LD_LIBRARY_PATH].filter(Boolean).join(delimiter);
    env.TEST_VULKAN_DRIVER = vulkan.driver;
  }
  const refused = refusedVulkan();
  if (refused) env.TEST_REFUSED_VULKAN = JSON.stringify(refused);
  const compiler = cudaCompiler();
  if (compiler) env.TEST_CUDA_COMPILER = compiler;
  const nccl = condaForge("nccl=2.27");
  if (nccl) env.TEST_NCCL = nccl;
  const clang = wasmCompiler();
  if (clang) env.TEST_WASM_COMPILER = clang;
  const blas = condaForge("libopenblas");
  if (blas) env.TEST_OPENBLAS = join(blas, "lib");
  env.TEST_GRAFANA_SCENES = npmPackages("@grafana/scenes@9.2.2", "@grafana/data@13.2.3", "rxjs@7", "react@19");
  const chromium = browser();
  if (chromium) env.TEST_CHROMIUM = JSON.stringify(chromium);
  return env;
}
