import { expect, test } from "vitest";
import { excerptOf } from "../../src/core/trace/excerpt.ts";
import { KnownSecrets } from "../../src/core/trace/known-secrets.ts";

const event = {
  headers: { Authorization: 'Bearer s3cret"s3cret', "X-API-Key": "s3cret", cookie: "a=s3cret", accept: "text/html" },
  multiValueHeaders: { Authorization: ["s3cret", "]s3cret"], Accept: ["text/html"] },
  cookies: ["a=s3cret"],
  rawQueryString: "X-Amz-Signature=s3cret&page=2",
  queryStringParameters: { "X-Amz-Signature": "s3cret", page: "2" },
  hook: "https://user:s3cret@example.test/in",
  body: "order-17",
};

test.each([0, 1, 2])("credentials are left out of an event that is quoted %i times", (depth) => {
  let text = JSON.stringify(event);
  for (let level = 0; level < depth; level++) text = JSON.stringify({ Message: text });
  const { payload } = excerptOf(text);
  expect(payload).not.toContain("s3cret");
  let parsed = JSON.parse(payload);
  for (let level = 0; level < depth; level++) parsed = JSON.parse(parsed.Message);
  expect(parsed).toMatchObject({
    headers: { Authorization: "(hidden)", accept: "text/html" },
    rawQueryString: "X-Amz-Signature=(hidden)&page=2",
    body: "order-17",
  });
});

test("a credential is left out wherever the cut falls", () => {
  const text = JSON.stringify({ ...event, hook: undefined });
  for (let kept = 1; kept < text.length; kept++) {
    expect(excerptOf(" ".repeat(4096 - kept) + text).payload, `after ${kept}`).not.toContain("s3");
  }
});

test("a payload is kept up to 4 KB, in whole characters", () => {
  expect(excerptOf("a".repeat(4096))).toEqual({ payload: "a".repeat(4096), payloadCut: undefined });
  expect(excerptOf(Buffer.from("€".repeat(2000)))).toEqual({ payload: "€".repeat(1365), payloadCut: true });
});

test("text that is made to confuse the search for credentials is still kept", () => {
  for (const piece of ['"cookie":["', "\\", '\\"', "//a:", '"cookie":[""']) {
    expect(excerptOf(piece.repeat(5000)).payloadCut).toBe(true);
  }
});

test("a known secret is masked whole, however it is nested or cut, and what only resembles it is not", () => {
  const [url, topic] = ["amqps://app:pw@mq.example.test/v?token=abc", "arn:aws:sns:us-east-1:000000000000:alerts"];
  const known = new KnownSecrets();
  known.add(JSON.stringify({ db: [{ password: "nested-password", host: "db.example.test" }], url, topic }));
  const shown = (text) => excerptOf(text, [], known).payload;
  expect(shown(`nested-password, ${url}; nested-pass... at nested-pa`)).toBe(
    "(hidden), (hidden); (hidden)... at (hidden)",
  );
  const harmless = `${topic} db.example.test nested-passage.`;
  expect(shown(harmless)).toBe(harmless);
});

test.each([10, 5000])("a payload of %i characters is shown without its byte order mark", (length) => {
  expect(excerptOf(`\ufeff${"x".repeat(length)}`).payload).toMatch(/^x+$/);
});

test.each([
  "Authorization",
  "Proxy-Authorization",
  "authorizationToken",
  "Cookie",
  "Set-Cookie",
  "cookies",
  "X-API-Key",
  "apiKey",
  "identitySource",
  "X-Amz-Security-Token",
  "X-Amz-Credential",
  "X-Amz-Signature",
])("%s is hidden where it is a payload's only secret", (name) => {
  expect(excerptOf(`{"${name}":"s3cret"}`).payload).toBe(`{"${name}":"(hidden)"}`);
});

test.each([
  ["/a?Signature=s3cret", "/a?Signature=(hidden)"],
  ["postgres://me:s3cret@db/shop", "postgres://me:(hidden)@db/shop"],
])("so is the secret in %s", (given, shown) => {
  expect(excerptOf(given).payload).toBe(shown);
});
