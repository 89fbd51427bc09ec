type Replies = [httpStatus: number, restStatus: number, restMessage: string | null, restResponseType: string];

/** Why a request gets no answer from its integration, and how an HTTP API and a REST API reply to each. */
export const FAILURES = {
  NoRoute: [404, 403, "Missing Authentication Token", "MISSING_AUTHENTICATION_TOKEN"],
  Unsigned: [403, 403, "Missing Authentication Token", "MISSING_AUTHENTICATION_TOKEN"],
  BadSignature: [403, 403, "Forbidden", "INVALID_SIGNATURE"],
  Unauthorized: [401, 401, "Unauthorized", "UNAUTHORIZED"],
  Denied: [403, 403, "User is not authorized to access this resource", "ACCESS_DENIED"],
  AuthorizerFailure: [500, 500, null, "AUTHORIZER_FAILURE"],
  BadAuthorizerReply: [500, 500, null, "AUTHORIZER_CONFIGURATION_ERROR"],
  BadKey: [403, 403, "Forbidden", "INVALID_API_KEY"],
  BadBody: [400, 400, "Invalid request body", "BAD_REQUEST_BODY"],
  BadParameters: [400, 400, "Bad Request", "BAD_REQUEST_PARAMETERS"],
  UnsupportedMediaType: [415, 415, "Unsupported Media Type", "UNSUPPORTED_MEDIA_TYPE"],
  TooLarge: [413, 413, "Request Too Long", "REQUEST_TOO_LARGE"],
  Throttled: [429, 429, "Too Many Requests", "THROTTLED"],
  QuotaExceeded: [429, 429, "Limit Exceeded", "QUOTA_EXCEEDED"],
  Misconfigured: [500, 500, "Internal server error", "API_CONFIGURATION_ERROR"],
  Unserved: [501, 501, "Not Implemented", "DEFAULT_5XX"],
  Busy: [503, 500, "Internal server error", "DEFAULT_5XX"],
  FunctionError: [500, 502, "Internal server error", "DEFAULT_5XX"],
  BadReply: [500, 502, "Internal server error", "DEFAULT_5XX"],
  Unreachable: [503, 504, "Network error communicating with endpoint", "INTEGRATION_FAILURE"],
  Timeout: [503, 504, "Endpoint request timed out", "INTEGRATION_TIMEOUT"],
} satisfies Record<string, Replies>;

export type GatewayFailure = keyof typeof FAILURES;

/** Its message is for the API's developer. The caller gets the gateway's usual words, or else `shown`. */
export class GatewayError extends Error {
  readonly failure: GatewayFailure;
  readonly shown: string | undefined;

  constructor(failure: GatewayFailure, cause: string, shown?: string) {
    super(cause);
    this.failure = failure;
    this.shown = shown;
  }
}

export function noRoute(method: string, path: string): GatewayError {
  return new GatewayError("NoRoute", `No route of the deployed stage matches ${method} ${path}.`);
}

export function throttled(): GatewayError {
  return new GatewayError("Throttled", "The route is over the rate or burst limit that its stage sets.");
}
