import type { ChaosSettings } from "./chaos.ts";
import type { LogLevel } from "./log.ts";

export type Store = { kind: "folder"; path: string } | { kind: "memory" } | { kind: "postgres"; url: string };

export interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** Stands in for a function's code, in the process that started the server. */
export type InProcessHandler = (event: never, context: never) => unknown;

/** Whose permissions are enforced: those of calls between what stacks made, those of all calls, or none. */
export const IAM_MODES = ["stacks", "all", "off"] as const;
export type IamMode = (typeof IAM_MODES)[number];

/** What `millrace serve` takes as flags, and `startMillrace` as options. */
export interface ServerOptions {
  /** 0, the library's default, takes any free port. */
  port?: number;
  host?: string;
  /** A folder for the SQLite store. With neither this nor `database`, the library keeps everything in memory. */
  data?: string;
  /** A `postgres://` URL. */
  database?: string;
  /** Host names, besides IP addresses and local names, that requests may use. */
  allowHosts?: string[];
  /** With any keys, signatures are verified. */
  keys?: Keys[];
  tls?: { cert: Buffer; key: Buffer };
  /** The address by which clients reach the server, where a load balancer or proxy stands in front. */
  publicUrl?: string;
  /** Servers for other AWS services, such as `{ dynamodb: "http://127.0.0.1:8000" }`. `*` is for all the rest. */
  forward?: Record<string, string>;
  /** The library's default is `warn`. Functions' output is shown from `info`. */
  logLevel?: LogLevel;
  writeLog?: (text: string) => void;
  /** Where permissions are enforced: between what stacks made (the default), everywhere (`all`), or nowhere (`off`). */
  iam?: IamMode;
  accountConcurrency?: number;
  cpuLimit?: boolean;
  /** `false` lets functions see the machine's files and processes. */
  sandbox?: boolean;
  /** Files to hide from functions even if they lie among the system's or an interpreter's. */
  secretFiles?: string[];
  shardLimits?: boolean;
  tableLimits?: boolean;
  /** The path of a Step Functions Local mock file. */
  sfnMockConfig?: string;
  /** The function that a Node debugger can attach to. */
  inspect?: { functionName: string; port: number };
  /** A manual clock stands still until it is advanced. */
  clock?: "running" | "manual";
  /** Allows moving the clock and changing chaos over HTTP. */
  testControls?: boolean;
  chaos?: ChaosSettings;
  /** Closures that stand in for functions' code, by function name. */
  handlers?: Record<string, InProcessHandler>;
}

type WithoutDefault = "tls" | "publicUrl" | "sfnMockConfig" | "inspect" | "chaos";
type WithDefault = Exclude<keyof ServerOptions, WithoutDefault | "data" | "database" | "allowHosts" | "handlers">;

/** The options once they are checked, and have their defaults. */
export type Config = Required<Pick<ServerOptions, WithDefault>> & { [Name in WithoutDefault]: ServerOptions[Name] } & {
  store: Store;
  /** In lower case, and with the name in `publicUrl`. */
  allowedHosts: string[];
  /** By function name. Looked up at each invocation, so a test can change it at any time. */
  handlers: Map<string, InProcessHandler>;
};
