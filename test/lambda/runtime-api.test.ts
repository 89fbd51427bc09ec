import { once } from "node:events";
import { request } from "node:http";
import { expect, test, vi } from "vitest";
import { Environment } from "../../src/services/lambda/execution/environment.ts";
import { FunctionLog } from "../../src/services/lambda/execution/function-log.ts";
import { notFound } from "../../src/services/lambda/extensions/http.ts";
import { RuntimeApi } from "../../src/services/lambda/processes/runtime-api.ts";

const HEADER = {
  requestId: "id-1",
  invokedArn: "arn",
  traceHeader: "Root=1",
  deadlineMs: 5,
  clientContext: '{\n"a":"é"}',
};

async function startApi() {
  const events = { ready: vi.fn(), answer: vi.fn(), streamStart: vi.fn(), streamChunk: vi.fn() };
  const api = new RuntimeApi(events, () => Promise.reject(notFound()));
  const base = `http://${await api.listen()}/2018-06-01/runtime`;
  const post = async (path, body, headers) => (await fetch(base + path, { method: "POST", body, headers })).status;
  const next = () => {
    api.send(HEADER, Buffer.from("{}"));
    return fetch(`${base}/invocation/next`);
  };
  const answer = () => {
    api.flush();
    const { kind, payload } = events.answer.mock.lastCall[0];
    return [kind, payload?.toString()];
  };
  return { events, base, post, next, answer, [Symbol.dispose]: () => api.close() };
}

test("the Runtime API hands out an event, and refuses calls that do not fit its state", async () => {
  using api = await startApi();
  const { headers } = await api.next();
  expect(api.events.ready).toHaveBeenCalledOnce();
  expect(headers.get("lambda-runtime-deadline-ms")).toBe("5");
  expect(JSON.parse(headers.get("lambda-runtime-client-context"))).toEqual({ a: "é" });
  expect(await api.post("/init/error", "{}")).toBe(403);
  expect(await api.post("/invocation/other/response", "1")).toBe(400);
  expect(await api.post("/invocation/id-1/response", "1", { origin: "https://shop.example" })).toBe(404);
  expect(await api.post("/invocation/id-1/response", Buffer.alloc(6_291_557))).toBe(413);
  expect(api.answer()).toEqual(["tooLarge", undefined]);
});

test("the Runtime API takes an init error", async () => {
  using api = await startApi();
  expect(await api.post("/init/error", "", { "lambda-runtime-function-error-type": "Runtime.NoConfig" })).toBe(202);
  expect(api.answer()).toEqual(["fatal", '{"errorType":"Runtime.NoConfig"}']);
});

test("the Runtime API takes a stream that ends in an error", async () => {
  using api = await startApi();
  await api.next();
  const headers = { "lambda-runtime-function-response-mode": "streaming", "content-type": "text/plain" };
  const streaming = request(`${api.base}/invocation/id-1/response`, { method: "POST", headers });
  streaming.write("part");
  streaming.addTrailers({
    "Lambda-Runtime-Function-Error-Type": "Late",
    "Lambda-Runtime-Function-Error-Body": btoa('"why"'),
  });
  await once(streaming.end(), "response");
  expect(api.events.streamStart).toHaveBeenCalledWith("text/plain");
  expect(api.events.streamChunk).toHaveBeenCalledWith(Buffer.from("part"));
  expect(api.answer()).toEqual(["error", '"why"']);
});

test.each([
  [15_000, undefined, /Phase: init\tStatus: timeout\nSTART .*\nEND .*\nREPORT .*\tDuration: 12000.00 ms/],
  [
    3000,
    "Unhandled",
    /Phase: init\tStatus: timeout\n.*Phase: invoke\tStatus: timeout\n.*Duration: 3000.00 ms.*Status: timeout/s,
  ],
])(
  "an init of 12 s is redone inside the first invocation, under a timeout of %i ms",
  async (timeoutMs, functionError, log) => {
    vi.useFakeTimers();
    try {
      const launch = (events) => {
        const timer = setTimeout(events.ready, 12_000);
        const send = () => events.answer({ kind: "result", payload: Buffer.from("1") });
        return { peakMb: 1, send, settle: (done) => done(), kill: () => clearTimeout(timer) };
      };
      const settings = { version: "1", memoryMb: 128, timeoutMs, enforceTimeout: true, provisioned: false, launch };
      const environment = new Environment({ ...settings, log: new FunctionLog({}, Date.now, () => {}) });
      await Promise.all([environment.init(), vi.runAllTimersAsync()]);
      const result = await environment.invoke({ ...HEADER }, Buffer.from("{}"), true);
      expect([result.functionError, result.logTail.toString()]).toEqual([functionError, expect.stringMatching(log)]);
    } finally {
      vi.useRealTimers();
    }
  },
);
