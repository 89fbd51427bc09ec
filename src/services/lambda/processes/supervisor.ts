// Watches all of a server's function processes from outside, on one timer that runs only while one of them is awake.
import { closeSync, fstatSync, openSync } from "node:fs";
import type { Log } from "../../../core/log.ts";
import { repeat } from "../../../core/time/timers.ts";
import { sortedBy } from "../../../core/values/lists.ts";
import { type GroupLimits, ProcessGroup } from "./process-group.ts";
import { ProcFileSystem, usageByGroup } from "./process-table.ts";
import type { Reaper } from "./reaper.ts";

const PROC_INTERVAL_MS = 10;
const PS_INTERVAL_MS = 100;
const SCAN_INTERVAL_MS = 100;
const MEMORY_INTERVAL_MS = 20;
/** Too short for memory to grow by more than a few megabytes, which the next sample sees. A read would slow it by 6%. */
const MAX_UNREAD_WORK_MS = 2;
/** Freezing after every invocation would cost three quarters of the throughput. */
const FREEZE_AFTER_MS = 1000;
/** With many environments awake, sampling slows down so as to take at most this share of the server's time. */
const MAX_SAMPLING_SHARE = 0.05;

export class Supervisor {
  readonly #reaper: Reaper;
  readonly #log: Log;
  readonly #proc: ProcFileSystem | undefined;
  readonly #awake = new Set<ProcessGroup>();
  /** Every process seen in the last scan, with its environment if it has one. */
  readonly #owners = new Map<number, ProcessGroup | undefined>();
  /** Held open, so that the kernel cannot give a namespace's number to a stranger while we still go by it. */
  readonly #namespaces = new Map<ProcessGroup, { descriptor: number; id: number }>();
  #stopSampling: (() => void) | undefined;
  #pauseMs = PROC_INTERVAL_MS;
  #scannedAtMs = 0;

  constructor(reaper: Reaper, log: Log, hasProc = process.platform === "linux") {
    this.#reaper = reaper;
    this.#log = log;
    this.#proc = hasProc ? new ProcFileSystem() : undefined;
  }

  watch(leaderPid: number, limits: GroupLimits): ProcessGroup {
    const group = new ProcessGroup(leaderPid, limits);
    this.#owners.set(leaderPid, group);
    this.#reaper.add(-leaderPid);
    this.wake(group);
    return group;
  }

  /** For a group whose leader only waits for the rest. Once init has ended, the largest is the one worth measuring whole. */
  findMain(group: ProcessGroup, isConfined: boolean): void {
    const proc = this.#proc;
    if (!proc) return;
    this.#scan(proc);
    const pids = [...group.descendants.keys()];
    group.mainPid = sortedBy(pids, (pid) => -proc.privateKb(pid))[0] ?? group.leaderPid;
    if (isConfined) group.sandboxPid = pids.find((pid) => proc.info(pid)?.parentPid === group.leaderPid);
  }

  initEnded(group: ProcessGroup, hasOwnMounts: boolean): void {
    if (this.#proc) group.startMetering(this.#cpuMs(group, this.#proc) ?? 0, performance.now());
    else
      void usageByGroup().then(
        (all) => group.startMetering(all.get(group.leaderPid)?.cpuMs ?? 0, performance.now()),
        () => {},
      );
    group.idleSinceMs = performance.now();
    if (this.#proc) this.#readMemory(group, this.#proc, group.idleSinceMs);
    if (!hasOwnMounts) return;
    try {
      const descriptor = openSync(`/proc/${group.leaderPid}/ns/mnt`, "r");
      this.#namespaces.set(group, { descriptor, id: fstatSync(descriptor).ino });
    } catch {
      // The process has just ended.
    }
  }

  wake(group: ProcessGroup): void {
    group.idleSinceMs = undefined;
    group.wokenAtMs = performance.now();
    if (this.#awake.has(group)) return;
    group.setFrozen(false, group.wokenAtMs);
    this.#awake.add(group);
    if (process.platform === "win32") return;
    this.#stopSampling ??= repeat(
      this.#log,
      "watch functions' processes",
      () => this.#pauseMs,
      () => this.#sample(),
    );
  }

  /** Brings the peak up to date, since memory can grow by a hundred megabytes between two samples. */
  invocationEnded(group: ProcessGroup): void {
    const nowMs = performance.now();
    group.idleSinceMs = nowMs;
    if (this.#proc && nowMs - group.wokenAtMs >= MAX_UNREAD_WORK_MS) this.#readMemory(group, this.#proc, nowMs);
  }

  freeze(group: ProcessGroup): void {
    if (this.#awake.delete(group)) group.setFrozen(true, performance.now());
  }

  /** Kills the group and every descendant, also those that have made a session of their own. */
  kill(group: ProcessGroup): void {
    if (this.#proc) {
      group.signal("SIGSTOP");
      this.#scan(this.#proc);
    }
    group.signal("SIGKILL");
    for (const pid of [...group.descendants.keys(), group.leaderPid]) this.#forget(pid);
    this.#reaper.drop(-group.leaderPid);
    this.#awake.delete(group);
    const namespace = this.#namespaces.get(group);
    if (namespace) closeSync(namespace.descriptor);
    this.#namespaces.delete(group);
  }

  async #sample(): Promise<void> {
    const nowMs = performance.now();
    const cpuBefore = process.cpuUsage();
    if (this.#proc) this.#sampleProc(this.#proc, nowMs);
    else await this.#samplePs();
    for (const group of this.#awake) {
      if (group.idleSinceMs !== undefined && nowMs - group.idleSinceMs >= FREEZE_AFTER_MS) this.freeze(group);
    }
    // On a busy machine the elapsed time is mostly waiting, and the CPU time may be other threads'.
    const { user, system } = process.cpuUsage(cpuBefore);
    const costMs = Math.min((user + system) / 1000, performance.now() - nowMs);
    this.#pauseMs = this.#proc ? Math.max(PROC_INTERVAL_MS, costMs / MAX_SAMPLING_SHARE) : PS_INTERVAL_MS;
    if (this.#awake.size > 0) return;
    this.#stopSampling?.();
    this.#stopSampling = undefined;
  }

  #sampleProc(proc: ProcFileSystem, nowMs: number): void {
    if (nowMs - this.#scannedAtMs >= SCAN_INTERVAL_MS) this.#scan(proc);
    for (const group of this.#awake) {
      const wasStopped = group.stopped;
      group.charge(wasStopped ? undefined : this.#cpuMs(group, proc), nowMs);
      if (!wasStopped && nowMs - group.memoryReadAtMs >= MEMORY_INTERVAL_MS) this.#readMemory(group, proc, nowMs);
    }
  }

  async #samplePs(): Promise<void> {
    const all = await usageByGroup().catch(() => undefined);
    for (const group of this.#awake) {
      const usage = all?.get(group.leaderPid);
      group.charge(usage?.cpuMs, performance.now());
      group.recordMemory(usage?.memoryKb ?? 0);
    }
  }

  #cpuMs(group: ProcessGroup, proc: ProcFileSystem): number | undefined {
    let cpuMs = proc.info(group.mainPid, { keepOpen: true })?.cpuMs;
    if (cpuMs === undefined) return undefined;
    for (const pid of group.otherPids()) cpuMs += proc.info(pid)?.cpuMs ?? 0;
    return cpuMs;
  }

  #readMemory(group: ProcessGroup, proc: ProcFileSystem, nowMs: number): void {
    group.memoryReadAtMs = nowMs;
    const { residentKb, peakKb } = proc.memory(group.mainPid);
    let usedKb = residentKb;
    for (const pid of group.otherPids()) usedKb += proc.privateKb(pid);
    group.recordMemory(Math.max(usedKb, peakKb));
  }

  /** Finds the environment, if any, of each process that is new since the last scan. */
  #scan(proc: ProcFileSystem): void {
    this.#scannedAtMs = performance.now();
    const pids = proc.pids();
    if (!pids) return;
    for (const pid of this.#owners.keys()) if (!pids.has(pid) && !this.#isLeader(pid)) this.#forget(pid);
    for (const pid of pids) {
      const info = this.#owners.has(pid) ? undefined : proc.info(pid);
      if (!info) continue;
      const group = this.#owners.get(info.groupId) ?? this.#owners.get(info.parentPid) ?? this.#byNamespace(proc, pid);
      this.#owners.set(pid, group);
      if (!group) continue;
      const stray = info.groupId !== group.leaderPid;
      group.descendants.set(pid, { stray });
      if (stray) this.#reaper.add(pid);
    }
  }

  #byNamespace(proc: ProcFileSystem, pid: number): ProcessGroup | undefined {
    const id = this.#namespaces.size > 0 ? proc.mountNamespace(pid) : undefined;
    for (const [group, namespace] of this.#namespaces) if (namespace.id === id) return group;
    return undefined;
  }

  #isLeader(pid: number): boolean {
    return this.#owners.get(pid)?.leaderPid === pid;
  }

  #forget(pid: number): void {
    const group = this.#owners.get(pid);
    if (group?.mainPid === pid) group.mainPid = group.leaderPid;
    const descendants = group?.descendants;
    if (descendants?.get(pid)?.stray) this.#reaper.drop(pid);
    descendants?.delete(pid);
    this.#owners.delete(pid);
    this.#proc?.forget(pid);
  }
}
