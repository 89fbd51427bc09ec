import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { printable } from "../core/log.ts";
import { parseJson } from "../core/values/json.ts";
import { readFlagFile } from "./flag-values.ts";
import { paint } from "./paint.ts";
import { addRemoteFlags, projectRemoteFrom } from "./remote.ts";

export function addInvokeCommand(program: Command): void {
  const command = program
    .command("invoke")
    .description("call a function, and print its result; its log goes to stderr")
    .argument("<function>", "its logical ID, name or ARN, with :alias or :version if wanted")
    .option("--payload <json|file>", "the event: JSON, a file, or - for standard input", "{}")
    .option("--async", "queue the event, and do not wait for the result");
  addRemoteFlags(command).action(invoke);
}

async function invoke(name: string, flags: { payload: string; async?: boolean }, command: Command): Promise<void> {
  const { clientConfig, json, connect } = await projectRemoteFrom(command);
  const Payload = await readPayload(flags.payload);
  const { functionNameOf } = await import("../project/lookup.ts");
  const FunctionName = await functionNameOf(clientConfig, name);
  using cloud = await connect();
  const mode = flags.async ? { InvocationType: "Event" } : { LogType: "Tail" };
  const reply = await cloud.call("lambda", "Invoke", { FunctionName, Payload, ...mode });

  const { FunctionError: functionError, DurableExecutionArn: durableExecutionArn } = reply;
  const result = flags.async ? "" : new TextDecoder().decode(reply.Payload);
  const log = Buffer.from(reply.LogResult ?? "", "base64").toString();
  if (functionError) process.exitCode = 1;
  if (json) {
    // A streaming function or a custom runtime may answer with anything.
    const parsed = parseJson(result);
    const payload = parsed === undefined ? result : parsed;
    const head = { statusCode: reply.StatusCode, functionError, executedVersion: reply.ExecutedVersion };
    return console.log(JSON.stringify({ ...head, durableExecutionArn, payload, log }));
  }
  const accepted = durableExecutionArn ? `Started ${durableExecutionArn}` : "The event is queued.";
  console.error(paint("dim", flags.async ? accepted : log.trimEnd(), process.stderr));
  if (result) console.log(printable(result));
}

async function readPayload(source: string): Promise<string> {
  if (/^\s*(?:[{["]|(?:-?[\d.]+|true|false|null)\s*$)/.test(source)) return source;
  return new TextDecoder().decode(source === "-" ? await buffer(process.stdin) : readFlagFile(source, "--payload"));
}
