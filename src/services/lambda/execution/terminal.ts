import type { Core } from "../../../core/service.ts";
import { terminalText } from "./terminal-text.ts";

const FLUSH_MS = 20;

/** Shows functions' lines in the server's log. They are gathered for a moment, since each write is a system call. */
export class Terminal {
  readonly #core: Core;
  readonly #lines = new Map<string, string[]>();
  #timer: NodeJS.Timeout | undefined;

  constructor(core: Core) {
    this.#core = core;
    core.activity.beforeIdle(() => this.flush());
  }

  write(functionName: string, line: string, isRoutine: boolean): void {
    if (!this.#core.log.enabled(isRoutine ? "debug" : "info")) return;
    const lines = this.#lines.get(functionName);
    if (lines) lines.push(line);
    else this.#lines.set(functionName, [line]);
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { log } = this.#core;
    for (const [functionName, lines] of this.#lines) {
      const shown = log.enabled("debug") ? lines : lines.map(terminalText).filter((line) => line !== undefined);
      if (shown.length > 0) log.output(functionName, shown);
    }
    this.#lines.clear();
  }
}
