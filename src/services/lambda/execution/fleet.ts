import { sumOf } from "../../../core/values/lists.ts";
import type { Environment } from "./environment.ts";

/** About what an empty Node process takes. */
const SMALLEST_EXPECTED_MB = 50;

export interface Launcher {
  /** Its environments only report why the function cannot start. The next cold start looks again. */
  broken?: boolean;
  /** False once its unpacked code has been removed from the disk. */
  isWhole?(): boolean;
  create(provisioned: boolean): Environment;
  dispose(): void;
}

export interface FleetSource {
  /** The version's ARN. */
  arn: string;
  /** Changes whenever the version's code or configuration does. */
  revision: string;
  /** Under a debugger there is one environment, which callers wait for and which never expires. */
  debugged: boolean;
  /** The most memory that one environment can take. It is 0 for a closure, which has none of its own. */
  limitMb: number;
  prepare(): Promise<Launcher>;
}

export interface Waiter {
  provisioned: boolean;
  timer: NodeJS.Timeout | undefined;
  resolve(environment: Environment): void;
  reject(error: unknown): void;
}

/** The environments that run one revision of one function version. The pool moves them between its lists. */
export class Fleet {
  readonly environments = new Set<Environment>();
  /** Oldest first. The newest is used first, so that a surplus grows old and expires. */
  readonly idle: { environment: Environment; sinceMs: number }[] = [];
  /** The provisioned environments that have finished init, and those of them that are free. */
  readonly provisioned = new Set<Environment>();
  readonly idleProvisioned: Environment[] = [];
  readonly waiters = new Set<Waiter>();
  provisionedTarget = 0;
  onProvisionedLost: (() => void) | undefined;
  /** Cold starts that are waiting for the code to be unpacked. */
  preparing = 0;
  /** What a new environment is likely to take, going by the others. */
  expectedMb = SMALLEST_EXPECTED_MB;
  /** Whether `expectedMb` can be trusted: a call has ended, or has had time to grow. */
  tried = false;
  trial: NodeJS.Timeout | undefined;
  expiry: { cancel(): void } | undefined;
  retired = false;
  #launcher: Promise<Launcher> | undefined;
  /** Warm environments may still need what is left of their code. */
  readonly #damaged: Launcher[] = [];

  constructor(readonly source: FleetSource) {}

  get unused(): boolean {
    return this.environments.size + this.waiters.size + this.preparing === 0;
  }

  async launcher(): Promise<Launcher> {
    const known = this.#launcher;
    const earlier = await known;
    if (earlier?.isWhole?.() === false && known === this.#launcher) {
      this.#damaged.push(earlier);
      this.#launcher = undefined;
    }
    let usable = false;
    try {
      this.#launcher ??= this.source.prepare();
      const launcher = await this.#launcher;
      usable = !launcher.broken;
      return launcher;
    } finally {
      if (!usable) this.#launcher = undefined;
    }
  }

  usedMb(): number {
    let usedMb = 0;
    for (const { peakMb } of this.environments) {
      this.expectedMb = Math.max(this.expectedMb, peakMb);
      usedMb += Math.max(peakMb, SMALLEST_EXPECTED_MB);
    }
    return usedMb;
  }

  /** How much more its cold starts and its busy environments will probably take. */
  growthMb(): number {
    const shortfallMb = ({ peakMb }: Environment): number => this.expectedMb - Math.max(peakMb, SMALLEST_EXPECTED_MB);
    const idleMb = sumOf(this.idle, (one) => shortfallMb(one.environment)) + sumOf(this.idleProvisioned, shortfallMb);
    return this.preparing * this.expectedMb + sumOf(this.environments, shortfallMb) - idleMb;
  }

  takeWaiter(wanted: (waiter: Waiter) => boolean): Waiter | undefined {
    for (const waiter of this.waiters) {
      if (!wanted(waiter)) continue;
      this.waiters.delete(waiter);
      clearTimeout(waiter.timer);
      return waiter;
    }
    return undefined;
  }

  remove(environment: Environment): void {
    this.environments.delete(environment);
    this.expectedMb = Math.max(this.expectedMb, environment.peakMb);
    const idleAt = this.idle.findIndex((idle) => idle.environment === environment);
    if (idleAt >= 0) this.idle.splice(idleAt, 1);
    const provisionedAt = this.idleProvisioned.indexOf(environment);
    if (provisionedAt >= 0) this.idleProvisioned.splice(provisionedAt, 1);
    if (this.provisioned.delete(environment)) this.onProvisionedLost?.();
  }

  dispose(): void {
    for (const launcher of this.#damaged.splice(0)) launcher.dispose();
    this.#launcher?.then((launcher) => launcher.dispose()).catch(() => {});
    this.#launcher = undefined;
  }
}
