import { types } from "node:util";

/** A failure of the runtime itself, under the name that AWS gives it. */
export class RuntimeError extends Error {
  constructor(name: string, message: string) {
    super(message);
    this.name = name;
  }
}

const MAX_MESSAGE_LENGTH = 256 * 1024;
const MISSING_SDK = /Cannot find (?:module|package) '(@aws-sdk\/[\w.-]+|aws-sdk)[/']/;

/** As on AWS, any object with a name, a message and a stack counts. So does an error from another realm, such as Jest's. */
function isError(value: unknown): value is Error {
  if (value instanceof Error || types.isNativeError(value)) return true;
  const { name, message, stack } = (value ?? {}) as Partial<Error>;
  return [name, message, stack].every((text) => typeof text === "string" && text !== "");
}

export function errorPayload(error: unknown): { errorType: string; errorMessage: string; trace: string[] } {
  try {
    if (!isError(error)) {
      return { errorType: typeof error, errorMessage: String(error).slice(0, MAX_MESSAGE_LENGTH), trace: [] };
    }
    return {
      errorType: String(error.name),
      errorMessage: withInstallHint(String(error.message).slice(0, MAX_MESSAGE_LENGTH)),
      trace: error.stack?.slice(0, MAX_MESSAGE_LENGTH).split("\n") ?? [],
    };
  } catch {
    return { errorType: "handled", errorMessage: "The function failed with a value that cannot be shown.", trace: [] };
  }
}

/** As on AWS, the log also has the error's own fields, such as `code`, which the caller does not get. */
export function loggedError(error: unknown): string {
  const { trace, ...summary } = errorPayload(error);
  try {
    const fields = isError(error) && !(error instanceof RuntimeError) ? error : undefined;
    return JSON.stringify({ ...summary, ...fields, stack: trace });
  } catch {
    // A field that JSON cannot hold.
    return JSON.stringify({ ...summary, stack: trace });
  }
}

function withInstallHint(message: string): string {
  const missing = MISSING_SDK.exec(message)?.[1];
  if (!missing) return message;
  return `${message}\nAWS's runtime includes ${missing}. Run "npm install ${missing}" in the folder where Millrace starts and restart it, or add the package to the function's zip.`;
}
