import { randomInt } from "node:crypto";
import { type Command, Option } from "commander";
import type { ChaosRule, ChaosSettings, Fault } from "../core/chaos.ts";
import { IAM_MODES } from "../core/config.ts";
import { LOG_LEVELS } from "../core/log.ts";
import { badOption, type ServerOptions } from "../server/options.ts";
import { integerIn, readFlagFile } from "./flag-values.ts";
import { readKeys } from "./keys.ts";

export const DEFAULT_DATA_DIR = "./.millrace";

/** Most flags are the library's options as they are. These are the others. */
interface ServerFlags extends Omit<ServerOptions, "forward" | "inspect" | "chaos"> {
  allowHost?: string[];
  keysFile?: string;
  tlsCert?: string;
  tlsKey?: string;
  forward?: string[];
  inspect?: string;
  inspectPort: number;
  chaos?: boolean;
  chaosSeed?: number;
  chaosRule?: string[];
}

/** A flag with its `MILLRACE_*` variable. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `MILLRACE_${option.name().toUpperCase().replaceAll("-", "_")}`;
  // Commander takes a switch as given whenever its variable exists, even as MILLRACE_MEMORY=false.
  const off = option.required ? /^$/ : /^(?:|0|false|no|off)$/i;
  if (off.test(process.env[variable] ?? "")) delete process.env[variable];
  return option.env(variable);
}

function repeatable(option: Option): Option {
  return option.argParser((text: string, earlier: string[] = []) => [...earlier, ...text.split(",")]);
}

export function addServerFlags(command: Command): Command {
  const groups: Record<string, Option[]> = {
    "Address:": [
      flag("--port <number>", "the port for every service; 0 takes a free one")
        .argParser(integerIn(0, 65_535))
        .default(4566),
      flag("--host <address>", "the address to listen on; any but loopback needs keys").default("127.0.0.1"),
      repeatable(flag("--allow-host <name>", "also answer to this host name (repeatable)")),
      flag("--public-url <url>", "the URL by which clients reach the server, behind a load balancer"),
    ],
    "Storage:": [
      flag("--data <folder>", `keep state in SQLite in this folder (default: ${DEFAULT_DATA_DIR})`),
      flag("--memory", "keep state in memory only"),
      flag("--database <url>", "keep state in PostgreSQL, which several nodes can share"),
    ],
    "Access:": [
      flag("--keys-file <file>", "verify signatures against these keys, one ID:SECRET on each line"),
      flag("--iam <mode>", "enforce permissions between what stacks made, everywhere, or nowhere")
        .choices(IAM_MODES)
        .default("stacks"),
      flag("--tls-cert <file>", "serve HTTPS with this PEM certificate"),
      flag("--tls-key <file>", "the certificate's private key"),
    ],
    "Services:": [
      flag("--account-concurrency <number>", "Lambda's quota for each region")
        .argParser(integerIn(1, 1e6))
        .default(1000),
      flag("--no-cpu-limit", "let functions use more CPU than their memory buys"),
      flag("--no-sandbox", "let functions see this machine's files and processes"),
      flag("--no-shard-limits", "lift the throughput limits of Kinesis shards"),
      flag("--no-table-limits", "never throttle a DynamoDB table at its capacity"),
      flag("--sfn-mock-config <file>", "a mock file of Step Functions Local"),
      repeatable(flag("--forward <[service=]url>", "pass another AWS service's requests to this server (repeatable)")),
    ],
    "Development:": [
      flag("--log-level <level>", "functions' output is shown from info").choices(LOG_LEVELS).default("info"),
      flag("--inspect <function>", "let a Node debugger attach to this function"),
      flag("--inspect-port <number>", "the debugger's port").argParser(integerIn(0, 65_535)).default(9229),
      flag("--test-controls", "allow moving the clock, changing chaos and resetting over HTTP"),
      flag("--chaos", "duplicate, reorder and throttle, as AWS may"),
      flag("--chaos-seed <number>", "repeat an earlier run's faults").argParser(integerIn(0, Number.MAX_SAFE_INTEGER)),
      repeatable(flag("--chaos-rule <fault[@resource][=rate]>", "cause only the faults named so (repeatable)")),
    ],
  };
  for (const [heading, options] of Object.entries(groups)) {
    for (const option of options) command.addOption(option.helpGroup(heading));
  }
  return command;
}

export function serverOptionsFrom(command: Command): ServerOptions {
  const flags = command.opts<ServerFlags>();
  const { tlsCert, tlsKey, inspect, inspectPort } = flags;
  if ((tlsCert === undefined) !== (tlsKey === undefined)) throw badOption("--tls-cert and --tls-key go together.");
  return {
    ...flags,
    ...storeFrom(command),
    allowHosts: flags.allowHost,
    keys: readKeys(flags.keysFile),
    secretFiles: [flags.keysFile, tlsKey].flatMap((path) => path ?? []),
    tls:
      tlsCert && tlsKey
        ? { cert: readFlagFile(tlsCert, "--tls-cert"), key: readFlagFile(tlsKey, "--tls-key") }
        : undefined,
    forward: Object.fromEntries((flags.forward ?? []).map(parseForward)),
    inspect: inspect === undefined ? undefined : { functionName: inspect, port: inspectPort },
    chaos: chaosFrom(flags),
  };
}

/** A store named on the command line wins over one named by a variable. */
function storeFrom(command: Command): Pick<ServerOptions, "data" | "database"> {
  const { data, database } = command.opts<ServerFlags>();
  const namedBy = (source: string): string[] =>
    ["data", "memory", "database"].filter((name) => command.getOptionValueSource(name) === source);
  const [kind = "data", other] = namedBy("cli").length > 0 ? namedBy("cli") : namedBy("env");
  if (other) throw badOption(`Pass either --${kind} or --${other}, not both.`);
  return {
    data: kind === "data" ? (data ?? DEFAULT_DATA_DIR) : undefined,
    database: kind === "database" ? database : undefined,
  };
}

function parseForward(text: string): [service: string, url: string] {
  const [, service = "*", url = ""] = /^(?:([\w.-]+)=)?(.*)$/s.exec(text) ?? [];
  return [service.toLowerCase(), url];
}

function chaosFrom({ chaos, chaosSeed, chaosRule }: ServerFlags): ChaosSettings | undefined {
  if (!chaos && chaosSeed === undefined && !chaosRule) return undefined;
  return { seed: chaosSeed ?? randomInt(1e9), rules: chaosRule?.map(parseChaosRule) };
}

function parseChaosRule(text: string): ChaosRule {
  const [, fault = "", resource, rate = "1"] = /^([^@=]*)(?:@([^=]+))?(?:=(.+))?$/.exec(text) ?? [];
  return { fault: fault as Fault, resource, rate: Number(rate) };
}
