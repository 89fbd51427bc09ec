// The command line and the variables of a function's process. Nothing of the server's own environment gets in.

import { randomUUID } from "node:crypto";
import { open, readlink } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { packageFile } from "../../../core/machine/package-files.ts";
import type { Core } from "../../../core/service.ts";
import type { Bundle } from "../code/bundles.ts";
import type { Interpreter } from "../code/interpreters.ts";
import { type Command, underLimits } from "../code/mounts.ts";
import { layerPackageFolders } from "../code/node-modules.ts";
import { runtimeFamily } from "../configuration/runtime-names.ts";
import { functionVariables, type Placement, type Variables } from "../execution/variables.ts";
import { wrapped, wrapperOf } from "../extensions/discovery.ts";
import { MAX_EXTENSIONS } from "../extensions/extensions.ts";
import { withExtensions } from "../extensions/starter.ts";
import type { FunctionVersion } from "../model.ts";
import { confined } from "../sandbox/command.ts";
import { trustVariables } from "./local-trust.ts";
import type { ProcessPlan } from "./process-runtime.ts";

/** A version that is unpacked and ready to start. */
export interface Installation {
  version: FunctionVersion;
  bundle: Bundle;
  mounted: boolean;
  isConfined: boolean;
  /** Undefined for a `provided.*` function, which has an entry point instead. */
  interpreter: Interpreter | undefined;
  entryPoint: string;
  /** The names of its external extensions. */
  extensions: string[];
  debugPort: number | undefined;
}

export const INVALID_ENTRY_POINT = "Runtime.InvalidEntrypoint";

/** Why a function cannot start. It reaches the caller as the function's error. */
export class CannotStart extends Error {
  readonly errorType: string;

  constructor(message: string, errorType = INVALID_ENTRY_POINT) {
    super(message);
    this.errorType = errorType;
  }
}

export function checkAdditions(extensions: string[], wrapper: string | undefined): void {
  if (extensions.length > MAX_EXTENSIONS) {
    throw new CannotStart(`/opt/extensions may hold at most ${MAX_EXTENSIONS} files.`, "Extension.TooManyExtensions");
  }
  if (process.platform === "win32" && (wrapper || extensions.length > 0)) {
    throw new CannotStart("Millrace cannot run /opt/extensions or AWS_LAMBDA_EXEC_WRAPPER on Windows. Use WSL.");
  }
}

/** Finds `bootstrap` in the function, else in its layers. */
export async function findEntryPoint({ root, taskRoot, optRoot }: Bundle): Promise<string> {
  for (const [folder, seenFolder] of Object.entries({ task: taskRoot, opt: optRoot })) {
    const path = join(root, folder, "bootstrap");
    // A link into /opt leads to the layers only inside the environment.
    const linked = await readlink(path).catch(() => "");
    const inLayers = linked.startsWith(`${optRoot}/`) && join(root, "opt", linked.slice(optRoot.length));
    const firstLine = await readFirstLine(inLayers || path);
    if (firstLine === undefined) continue;
    if (/^\uFEFF#!|^#!.*\r/.test(firstLine)) {
      throw new CannotStart(
        "bootstrap starts with a byte order mark or has Windows line endings. Save it as UTF-8 with LF.",
      );
    }
    return join(seenFolder, "bootstrap");
  }
  throw new CannotStart("Couldn't find valid bootstrap(s): [/var/task/bootstrap /opt/bootstrap]");
}

async function readFirstLine(path: string): Promise<string | undefined> {
  const file = await open(path).catch(() => undefined);
  try {
    return (await file?.read(Buffer.alloc(256)))?.buffer.toString().split("\n")[0];
  } catch {
    return undefined;
  } finally {
    await file?.close();
  }
}

export function planProcess(core: Core, installation: Installation, placement: Placement): ProcessPlan {
  const { version, bundle, mounted, isConfined, interpreter, extensions, debugPort } = installation;
  const { settings } = version;
  const { taskRoot, optRoot } = bundle;
  const tmpFolder = mounted ? undefined : join(dirname(bundle.root), `tmp-${randomUUID()}`);
  const offsetMs = core.clock.offsetMs();
  const runtime = programOf(installation);
  const wrapper = wrapperOf(version);
  const started = wrapper ? wrapped(wrapper, bundle, runtime) : runtime;
  const extensionPaths = extensions.map((name) => join(optRoot, "extensions", name));
  const program = extensions.length > 0 ? withExtensions(extensionPaths, started) : started;

  const env: Variables = {
    TZ: ":UTC",
    LANG: "en_US.UTF-8",
    PATH: [interpreter && dirname(interpreter.executable), "/usr/local/bin", "/usr/bin", "/bin", join(optRoot, "bin")]
      .filter(Boolean)
      .join(delimiter),
    LD_LIBRARY_PATH: [taskRoot, join(taskRoot, "lib"), join(optRoot, "lib")].join(delimiter),
    TMPDIR: tmpFolder,
    ...(process.platform === "win32" && { TEMP: tmpFolder, TMP: tmpFolder }),
    // The JavaScript SDK follows a queue URL's origin, which is then https.
    NODE_EXTRA_CA_CERTS: core.config.tls && join(bundle.seenRoot, "ca.pem"),
    ...(core.localTls && trustVariables(core.localTls, bundle)),
    ...runtime.env,
    ...functionVariables(core, placement),
    AWS_EXECUTION_ENV: interpreter && `AWS_Lambda_${settings.Runtime}`,
    MILLRACE_OVER_HTTP: wrapper || extensions.length > 0 ? "true" : undefined,
    LAMBDA_TASK_ROOT: taskRoot,
    LAMBDA_RUNTIME_DIR: join(bundle.seenRoot, "runtime"),
    MILLRACE_LAYERS_ROOT: !mounted && version.layers.length > 0 ? optRoot : undefined,
    MILLRACE_CLOCK_OFFSET_MS: offsetMs !== 0 || core.config.testControls ? String(offsetMs) : undefined,
  };
  return {
    command: (runtimeApi) => {
      const all = { ...env, AWS_LAMBDA_RUNTIME_API: runtimeApi };
      if (isConfined) return confined(program, all, bundle.root);
      return { ...underLimits(program, mounted ? bundle.root : undefined), env: all };
    },
    isConfined,
    cwd: join(bundle.root, "task"),
    usesRuntimeApi: interpreter === undefined || env.MILLRACE_OVER_HTTP !== undefined,
    extensions,
    facts: {
      functionName: placement.identity.functionName,
      functionVersion: version.version,
      handler: settings.Handler,
      initializationType: env.AWS_LAMBDA_INITIALIZATION_TYPE ?? "",
    },
    tmpFolder,
    limits: {
      memoryMb: settings.MemorySize,
      limitCpu: core.config.cpuLimit && debugPort === undefined,
      freeze: debugPort === undefined,
    },
  };
}

function programOf(installation: Installation): Command & { env?: Record<string, string> } {
  const { version, bundle, interpreter, entryPoint, debugPort } = installation;
  const { taskRoot, optRoot } = bundle;
  const { Runtime, MemorySize, Environment } = version.settings;
  if (!interpreter) return { file: entryPoint, args: [] };

  if (runtimeFamily(Runtime) === "python") {
    const layerFolders = [join(optRoot, "python", "lib", Runtime, "site-packages"), join(optRoot, "python")];
    const script = packageFile("runtimes", "python", "bootstrap.py");
    // The bootstrap adds the user's packages last. With -s they come from the same place, whoever the kernel says we are.
    const env = { MILLRACE_PYTHON_PATHS: JSON.stringify([[taskRoot, ...layerFolders], interpreter.packagePaths]) };
    return { file: interpreter.executable, args: ["-B", "-s", "-X", "utf8", script], env };
  }

  // Told the memory size, V8 collects garbage before it gets there.
  const semiSpaceMb = Math.min(16, Math.floor(MemorySize / 20));
  const hasOwnHeapSize = /[-_]space[-_]size/.test(Environment?.Variables?.NODE_OPTIONS ?? "");
  const args = [
    ...(hasOwnHeapSize
      ? []
      : [`--max-old-space-size=${MemorySize - 2 * semiSpaceMb}`, `--max-semi-space-size=${semiSpaceMb}`]),
    ...(debugPort === undefined ? [] : [`--inspect=127.0.0.1:${debugPort}`]),
    packageFile("dist", "runtimes", "node.cjs"),
  ];
  const layerFolders = layerPackageFolders(Runtime).map((folder) => join(optRoot, folder));
  const searched = [...layerFolders, join(bundle.seenRoot, "node_modules"), taskRoot];
  // The function chose neither this Node nor Millrace's SDK, so the SDK's notice about the pair is not for its log.
  const env = { NODE_PATH: searched.join(delimiter), AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" };
  return { file: interpreter.executable, args, env };
}
