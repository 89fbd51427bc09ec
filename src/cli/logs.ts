import { once } from "node:events";
import type { Command } from "commander";
import { printable } from "../core/log.ts";
import { MINUTE_MS } from "../core/time/clock.ts";
import type { LogLine } from "../project/log-tail.ts";
import { parseDurationMs } from "./flag-values.ts";
import { paint } from "./paint.ts";
import { addRemoteFlags, projectRemoteFrom } from "./remote.ts";

type LogsFlags = { follow?: boolean; since?: number; filter?: string; request?: string };

export function addLogsCommand(program: Command): void {
  const command = program
    .command("logs")
    .description("print the logs of functions and workflows")
    .argument("[name...]", "logical IDs, or names of functions or log groups (default: all)")
    .option("-f, --follow", "keep printing new lines")
    .option("--since <duration>", "how far to go back, such as 90s or 2h (default: 10m)", parseDurationMs)
    .option("--filter <pattern>", "a filter pattern of CloudWatch Logs")
    .option("--request <id>", "only the lines of one invocation, however long ago");
  addRemoteFlags(command).action(printLogs);
}

async function printLogs(names: string[], flags: LogsFlags, command: Command): Promise<void> {
  const { json, call, connect } = await projectRemoteFrom(command);
  const { follow = false, request, since = request ? Number.POSITIVE_INFINITY : 10 * MINUTE_MS, filter } = flags;
  const { tailLogs } = await import("../project/log-tail.ts");
  // Lines carry the server's time, which may have been moved.
  const { now } = await call<{ now: string }>("GET", "/_millrace/clock");
  const options = { names, follow, filterPattern: filter, sinceMs: Math.max(0, Math.floor(Date.parse(now) - since)) };
  // The reader has had enough, as with `| head`.
  process.stdout.on("error", () => process.exit(0));
  let printed = false;
  const isWanted = request ? linesOfRequest(request) : () => true;
  using cloud = await connect();
  for await (const line of tailLogs(cloud, options)) {
    if (!isWanted(line)) continue;
    printed = true;
    const text = json ? JSON.stringify(line) : format(line, names.length !== 1);
    if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain");
  }
  if (!printed && !json) console.error("No lines in that time. Look further back with --since.");
}

/** An environment serves one request at a time, so all lines of its stream from START to REPORT are that request's. */
function linesOfRequest(requestId: string): (line: LogLine) => boolean {
  const openStreams = new Set<string>();
  return ({ logStream, message }) => {
    if (!message.includes(requestId)) return openStreams.has(logStream);
    if (/^START |"type":"platform\.start"/.test(message)) openStreams.add(logStream);
    if (/^REPORT |"type":"platform\.report"/.test(message)) openStreams.delete(logStream);
    return true;
  };
}

function format({ timestamp, logGroup, message }: LogLine, withSource: boolean): string {
  const source = withSource ? `${paint("cyan", logGroup.replace(/^\/aws\/lambda\//, ""))} ` : "";
  return `${paint("dim", new Date(timestamp).toISOString())} ${source}${printable(message.trimEnd().replaceAll("\r", "\n"))}`;
}
