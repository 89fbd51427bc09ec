// Turns a stored function version into environments.

import { randomBytes } from "node:crypto";
import type { FunctionIdentity } from "../../../../runtimes/node/context.ts";
import type { Core } from "../../../core/service.ts";
import type { LogsPort } from "../../logs/port.ts";
import { type Interpreter, Interpreters } from "../code/interpreters.ts";
import { runtimeFamily } from "../configuration/runtime-names.ts";
import { findExtensions, wrapperOf } from "../extensions/discovery.ts";
import type { FunctionVersion, LambdaFunction } from "../model.ts";
import { functionArn } from "../names.ts";
import {
  CannotStart,
  checkAdditions,
  findEntryPoint,
  INVALID_ENTRY_POINT,
  type Installation,
  planProcess,
} from "../processes/process-plan.ts";
import { ProcessRuntime } from "../processes/process-runtime.ts";
import { Workshop } from "../processes/workshop.ts";
import type { PackageStore } from "../store/packages.ts";
import { closureRuntime } from "./closure-runtime.ts";
import { Environment } from "./environment.ts";
import type { FleetSource, Launcher } from "./fleet.ts";
import { FunctionLog } from "./function-log.ts";
import type { Runtime, RuntimeEvents } from "./runtime.ts";
import { Terminal } from "./terminal.ts";
import { type Placement, sessionKeys } from "./variables.ts";

type Launch = (placement: Placement, events: RuntimeEvents) => Runtime;

export class Launchers {
  readonly #core: Core;
  readonly #packages: PackageStore;
  readonly #logs: LogsPort;
  readonly #terminal: Terminal;
  readonly #interpreters: Interpreters;
  readonly #installing = new Set<Promise<Installation>>();
  /** The last one takes new code. Any before it have lost their folders, but may still run processes. */
  readonly #workshops: Workshop[] = [];

  constructor(core: Core, packages: PackageStore, logs: LogsPort) {
    this.#core = core;
    this.#packages = packages;
    this.#logs = logs;
    this.#terminal = new Terminal(core);
    this.#interpreters = new Interpreters(process.env.PATH ?? "", (message) => core.log.warn(message));
  }

  source(fn: LambdaFunction, version: FunctionVersion, asClosure: boolean): FleetSource {
    const { inspect } = this.#core.config;
    const debugPort = inspect?.functionName === fn.name ? inspect.port : undefined;
    const launcher = (launch: Launch): Launcher => ({
      create: (provisioned) => this.#environment(fn, version, launch, provisioned, debugPort !== undefined, asClosure),
      dispose() {},
    });
    const prepare = async (): Promise<Launcher> => {
      if (asClosure) return launcher((placement, events) => closureRuntime(this.#core, placement, events));
      try {
        const workshop = this.#workshop();
        const installing = this.#install(workshop, version, debugPort);
        this.#installing.add(installing);
        const installation = await installing.finally(() => this.#installing.delete(installing));
        const launch: Launch = (placement, events) =>
          new ProcessRuntime(planProcess(this.#core, installation, placement), workshop, events);
        const { isWhole, release } = installation.bundle;
        const dispose = (): void => void (workshop.shutdowns.ended(fn.name)?.then(release) ?? release());
        return { ...launcher(launch), isWhole, dispose };
      } catch (error) {
        const fromSystem = error instanceof Error && "syscall" in error && "path" in error;
        if (!(error instanceof CannotStart || fromSystem)) throw error;
        const reason = fromSystem ? `Cannot unpack the function: ${error.message}` : error.message;
        const errorType = error instanceof CannotStart ? error.errorType : INVALID_ENTRY_POINT;
        return { ...launcher((_placement, events) => failedRuntime(errorType, reason, events)), broken: true };
      }
    };
    const revision = asClosure ? `${version.deploymentId} closure` : version.deploymentId;
    const limitMb = asClosure ? 0 : version.settings.MemorySize;
    return { arn: functionArn(fn, version.version), revision, debugged: debugPort !== undefined, limitMb, prepare };
  }

  async close(): Promise<void> {
    // What is still being unpacked would bring the work folder back.
    await Promise.allSettled(this.#installing);
    await Promise.all(this.#workshops.map((workshop) => workshop.close()));
    this.#terminal.flush();
  }

  #workshop(): Workshop {
    const latest = this.#workshops.at(-1);
    if (latest?.hasFolder()) return latest;
    const workshop = new Workshop(this.#core, this.#packages);
    this.#workshops.push(workshop);
    return workshop;
  }

  async #interpreterFor(runtime: string): Promise<Interpreter | undefined> {
    const family = runtimeFamily(runtime);
    if (family === "provided") return undefined;
    if (!family) {
      throw new CannotStart(
        `Millrace cannot run ${runtime}. It runs Node, Python 3, and provided.* with a bootstrap file.`,
      );
    }
    const interpreter = await this.#interpreters.choose(runtime);
    if (interpreter) return interpreter;
    throw new CannotStart(`No working Python 3.8 or later is on Millrace's PATH. Install ${runtime}.`);
  }

  async #install(workshop: Workshop, version: FunctionVersion, debugPort: number | undefined): Promise<Installation> {
    const { Runtime: runtime, EphemeralStorage } = version.settings;
    const { mounted, hidden } = await workshop.prepare();
    const interpreter = await this.#interpreterFor(runtime);
    const code = version.code.digest;
    const layers = version.layers.map((layer) => layer.code.digest);
    const recipe = { code, layers, runtime, interpreter, tmpMb: EphemeralStorage.Size, mounted, hidden };
    const bundle = await workshop.bundles.acquire(recipe);
    try {
      const entryPoint = interpreter ? "" : await findEntryPoint(bundle);
      const extensions = layers.length > 0 ? findExtensions(bundle) : [];
      checkAdditions(extensions, wrapperOf(version));
      const isConfined = hidden !== undefined;
      return { extensions, version, bundle, mounted, isConfined, interpreter, entryPoint, debugPort };
    } catch (error) {
      bundle.release();
      throw error;
    }
  }

  #environment(
    fn: LambdaFunction,
    { version, settings }: FunctionVersion,
    launch: Launch,
    provisioned: boolean,
    debugged: boolean,
    asClosure: boolean,
  ): Environment {
    const { clock } = this.#core;
    const group = settings.LoggingConfig.LogGroup;
    const day = new Date(clock.nowMs()).toISOString().slice(0, 10).replaceAll("-", "/");
    // In a group that others may share, the stream's name says whose it is.
    const owner = group === `/aws/lambda/${fn.name}` ? "" : fn.name;
    const stream = `${day}/${owner}[${version}]${randomBytes(16).toString("hex")}`;
    const destination = { region: fn.region, group, stream, createGroup: true };
    const identity: FunctionIdentity = {
      functionName: fn.name,
      functionVersion: version,
      memoryLimitInMB: String(settings.MemorySize),
      logGroupName: group,
      logStreamName: stream,
    };
    const write = (message: string, isRoutine: boolean): void => {
      this.#logs.write(destination, [{ timestampMs: clock.nowMs(), message }]);
      this.#terminal.write(fn.name, message, isRoutine);
    };
    const keys = sessionKeys(this.#core, fn, settings, asClosure);
    return new Environment({
      accessKeyId: keys.accessKeyId,
      version,
      memoryMb: settings.MemorySize,
      timeoutMs: settings.Timeout * 1000,
      enforceTimeout: !debugged,
      provisioned,
      log: new FunctionLog(settings.LoggingConfig, () => clock.nowMs(), write),
      logStream: { group, stream },
      launch: (events) => launch({ region: fn.region, settings, identity, provisioned, keys }, events),
    });
  }
}

function failedRuntime(errorType: string, reason: string, events: RuntimeEvents): Runtime {
  queueMicrotask(() => {
    events.log(reason);
    events.answer({ kind: "aborted", errorType, reason });
  });
  return { peakMb: 0, send() {}, settle: (done) => done(), freeze() {}, kill() {} };
}
