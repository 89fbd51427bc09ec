import { type Config, IAM_MODES, type ServerOptions, type Store } from "../core/config.ts";
import { MillraceError } from "../core/errors.ts";
import { APIS } from "../services/catalog.ts";

export type { ServerOptions };

export function resolveConfig(options: ServerOptions): Config {
  const publicUrl = options.publicUrl === undefined ? undefined : parseHttpUrl(options.publicUrl, "--public-url");
  for (const [name, url] of Object.entries(options.forward ?? {})) checkForward(name, url);
  const { iam = "stacks" } = options;
  if (!IAM_MODES.includes(iam)) throw badOption(`--iam takes one of: ${IAM_MODES.join(", ")}.`);
  const allowedHosts = [...(options.allowHosts ?? []), ...(publicUrl ? [publicUrl.hostname] : [])];
  return {
    port: options.port ?? 0,
    host: options.host ?? "127.0.0.1",
    store: resolveStore(options),
    allowedHosts: allowedHosts.map((name) => name.toLowerCase()),
    keys: options.keys ?? [],
    tls: options.tls,
    publicUrl: publicUrl?.origin,
    forward: options.forward ?? {},
    logLevel: options.logLevel ?? "warn",
    writeLog: options.writeLog ?? ((text) => process.stderr.write(text)),
    iam,
    accountConcurrency: options.accountConcurrency ?? 1000,
    cpuLimit: options.cpuLimit ?? true,
    sandbox: options.sandbox ?? true,
    secretFiles: options.secretFiles ?? [],
    shardLimits: options.shardLimits ?? true,
    tableLimits: options.tableLimits ?? true,
    sfnMockConfig: options.sfnMockConfig,
    inspect: options.inspect,
    clock: options.clock ?? "running",
    testControls: options.testControls ?? false,
    chaos: options.chaos,
    handlers: new Map(Object.entries(options.handlers ?? {})),
  };
}

function checkForward(signingName: string, url: string): void {
  parseHttpUrl(url, "--forward");
  const builtIn = APIS.find((api) => api.signingName === signingName && !api.forwardable);
  if (builtIn) {
    throw badOption(
      `${builtIn.title} cannot be forwarded, as the other services share its transactions. Remove --forward ${signingName}.`,
    );
  }
}

export function resolveStore({ data, database }: Pick<ServerOptions, "data" | "database">): Store {
  if (data !== undefined && database !== undefined) throw badOption("Pass either --data or --database, not both.");
  if (database === undefined) return data === undefined ? { kind: "memory" } : { kind: "folder", path: data };
  if (!/^postgres(?:ql)?:\/\//.test(database)) throw badOption("--database takes a URL that starts with postgres://.");
  return { kind: "postgres", url: database };
}

export function badOption(message: string): MillraceError {
  return new MillraceError("BAD_OPTION", message);
}

export function parseHttpUrl(text: string, flag: string): URL {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  throw badOption(`${flag} takes a URL that starts with http:// or https://.`);
}
