import { execFile } from "node:child_process";

const MB_PER_CORE = 1769;
/** The most CPU time that an idle environment can save up: one step of the kernel's counter. */
const MAX_CREDIT_MS = 10;

export interface GroupLimits {
  memoryMb: number;
  limitCpu: boolean;
  /** Off under a debugger, which a stopped process could not answer. */
  freeze: boolean;
  onOutOfMemory(): void;
}

/**
 * One environment's processes and their CPU account. They are stopped (SIGSTOP) while frozen or in debt.
 * Credit grows by the memory's share of each real millisecond, and debt carries over to the next invocation.
 */
export class ProcessGroup {
  readonly leaderPid: number;
  /** The process that is measured whole: the leader, unless that only waits for a confined runtime. */
  mainPid: number;
  /** Process 1 of a sandbox. It only waits, so it is not measured. */
  sandboxPid: number | undefined;
  readonly limits: GroupLimits;
  /** Descendants, and whether each has left the process group and so needs signals of its own. */
  readonly descendants = new Map<number, { stray: boolean }>();
  peakKb = 0;
  memoryReadAtMs = Number.NEGATIVE_INFINITY;
  wokenAtMs = 0;
  idleSinceMs: number | undefined;
  #metered = false;
  #frozen = false;
  #stopped = false;
  #creditMs = 0;
  #cpuMs = 0;
  #chargedAtMs = 0;

  constructor(leaderPid: number, limits: GroupLimits) {
    this.leaderPid = leaderPid;
    this.mainPid = leaderPid;
    this.limits = limits;
  }

  get stopped(): boolean {
    return this.#stopped;
  }

  /** The function's processes besides the main one. */
  otherPids(): number[] {
    return [...this.descendants.keys()].filter((pid) => pid !== this.mainPid && pid !== this.sandboxPid);
  }

  /** Init runs at full speed, so the account opens after it. */
  startMetering(cpuMs: number, nowMs: number): void {
    this.#metered = this.limits.limitCpu;
    this.#cpuMs = cpuMs;
    this.#chargedAtMs = nowMs;
    this.#creditMs = MAX_CREDIT_MS;
  }

  /** `cpuMs` is the total used so far, or undefined if it cannot have changed. */
  charge(cpuMs: number | undefined, nowMs: number): void {
    if (this.#metered) {
      const share = this.limits.memoryMb / MB_PER_CORE;
      // The total falls when a process ends unwaited for.
      const usedMs = Math.max(0, (cpuMs ?? this.#cpuMs) - this.#cpuMs);
      const creditMs = this.#creditMs + (nowMs - this.#chargedAtMs) * share - usedMs;
      this.#creditMs = Math.min(creditMs, MAX_CREDIT_MS * Math.max(1, 2 * share));
      this.#cpuMs = cpuMs ?? this.#cpuMs;
      this.#chargedAtMs = nowMs;
    }
    const stop = this.#frozen || this.#creditMs < 0;
    if (stop !== this.#stopped) this.signal(stop ? "SIGSTOP" : "SIGCONT");
    this.#stopped = stop;
  }

  recordMemory(usedKb: number): void {
    this.peakKb = Math.max(this.peakKb, usedKb);
    if (usedKb > this.limits.memoryMb * 1024) this.limits.onOutOfMemory();
  }

  setFrozen(frozen: boolean, nowMs: number): void {
    if (frozen === this.#frozen || !this.limits.freeze) return;
    this.#frozen = frozen;
    this.charge(undefined, nowMs);
  }

  terminateMain(): void {
    signalIfAlive(this.mainPid, "SIGTERM");
  }

  signal(name: "SIGSTOP" | "SIGCONT" | "SIGKILL"): void {
    if (process.platform === "win32") {
      if (name === "SIGKILL") execFile("taskkill", ["/pid", String(this.leaderPid), "/t", "/f"], () => {});
      return;
    }
    const strays = [...this.descendants].flatMap(([pid, { stray }]) => (stray || name === "SIGKILL" ? [pid] : []));
    for (const target of [-this.leaderPid, ...strays]) signalIfAlive(target, name);
  }
}

function signalIfAlive(target: number, name: NodeJS.Signals): void {
  try {
    process.kill(target, name);
  } catch {
    // It has ended already.
  }
}
