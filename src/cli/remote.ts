// For the commands that talk to a running server.

import type { Command } from "commander";
import { DEFAULT_REGION } from "../core/aws/arn.ts";
import type { RemoteCloud } from "../project/remote-cloud.ts";
import { type ClientConfig, clientConfigFor } from "../server/client-settings.ts";
import { parseHttpUrl } from "../server/options.ts";
import { callServer } from "../wire/call-server.ts";
import { readKeys } from "./keys.ts";
import { findServer } from "./local-server.ts";
import { flag } from "./server-flags.ts";

export interface Remote {
  /** For any client of the AWS SDK. */
  clientConfig: ClientConfig;
  /** Whether `--json` was given. */
  json: boolean;
  /** Calls a `/_millrace` route. */
  call<Result>(method: string, path: string, input?: unknown): Promise<Result>;
  /** For AWS's operations. */
  connect(): Promise<RemoteCloud>;
}

type RemoteFlags = { endpoint: string; region: string; keysFile?: string; json?: boolean };

export function shellRegion(): string {
  return process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || DEFAULT_REGION;
}

export function addRemoteFlags(command: Command): Command {
  const { MILLRACE_PORT } = process.env;
  // AWS_ENDPOINT_URL and the AWS keys are not read: they may be those of a real account.
  return command
    .addOption(flag("--endpoint <url>", "the running server").default(`http://127.0.0.1:${MILLRACE_PORT || 4566}`))
    .addOption(flag("--region <region>", "the region to work in").default(shellRegion()))
    .addOption(flag("--keys-file <file>", "sign with the first ID:SECRET in this file"))
    .option("--json", "print JSON");
}

/** Without --endpoint or `MILLRACE_PORT`, the server that `up` runs in this folder comes before the default port. */
export function remoteFrom(command: Command): Remote {
  const isNamed = command.getOptionValueSource("endpoint") !== "default" || process.env.MILLRACE_PORT;
  const found = isNamed ? undefined : findServer(process.cwd());
  const { endpoint, region, keysFile, json = false } = command.opts<RemoteFlags>();
  const { origin } = parseHttpUrl(found ?? endpoint, "--endpoint");
  const clientConfig = clientConfigFor(origin, readKeys(keysFile)[0], region);
  return {
    clientConfig,
    json,
    call: (method, path, input) => callServer(clientConfig, method, path, input),
    connect: async () => new (await import("../project/remote-cloud.ts")).RemoteCloud(clientConfig),
  };
}

/** Like `remoteFrom`, but without --region it works where `millrace up` deploys this folder's app. */
export async function projectRemoteFrom(command: Command): Promise<Remote> {
  if (command.getOptionValueSource("region") === "default") {
    const { projectRegion } = await import("../project/app.ts");
    const region = await projectRegion(process.cwd());
    if (region) command.setOptionValue("region", region);
  }
  return remoteFrom(command);
}
