import { createPublicKey, sign, verify } from "node:crypto";
import { fromBER } from "asn1js";
import { expect, test } from "vitest";
import { generateSigningKey } from "../../src/services/sns/delivery/signing-key.ts";

test("the signing key is RSA-2048, and each of its parts is right", async () => {
  const key = await generateSigningKey(2048);
  expect(key.asymmetricKeyDetails).toEqual({ modulusLength: 2048, publicExponent: 65537n });
  const data = Buffer.from("order 1");
  expect(verify("sha256", data, createPublicKey(key), sign("sha256", data, key))).toBe(true);

  // With a wrong part, OpenSSL would still sign rightly, by a way that is several times slower.
  const read = (node) => node.toBigInt?.() ?? node.valueBlock.value.map(read);
  const [, n, e, , p, q, dp, dq, qInverse, [[r, dr, pqInverse]]] = read(
    fromBER(key.export({ type: "pkcs1", format: "der" })).result,
  );
  expect(p * q * r).toBe(n);
  expect([(e * dp) % (p - 1n), (e * dq) % (q - 1n), (e * dr) % (r - 1n)]).toEqual([1n, 1n, 1n]);
  expect([(q * qInverse) % p, (p * q * pqInverse) % r]).toEqual([1n, 1n]);
});
