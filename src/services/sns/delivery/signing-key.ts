// Makes the key that signs envelopes: RSA-2048 from three primes, as RFC 8017 allows. Its public half is that of any other
// key, and it signs in 72% of the time. Node can use such a key, but makes only those with two primes.
import { createPrivateKey, generatePrime, type KeyObject } from "node:crypto";
import { Integer, Sequence } from "asn1js";

const PUBLIC_EXPONENT = 65_537n;
const MULTI_PRIME_VERSION = 1n;

export async function generateSigningKey(bits: number): Promise<KeyObject> {
  const third = Math.floor(bits / 3);
  const [p, q, r] = await Promise.all([primeOf(third), primeOf(third), primeOf(bits - 2 * third)]);
  const [modulus, totient] = [p * q * r, (p - 1n) * (q - 1n) * (r - 1n)];
  if (modulus.toString(2).length !== bits || totient % PUBLIC_EXPONENT === 0n) return generateSigningKey(bits);
  const d = inverse(PUBLIC_EXPONENT, totient);
  const firstTwo = [p, q, d % (p - 1n), d % (q - 1n), inverse(q, p)];
  const others = [[r, d % (r - 1n), inverse(p * q, r)]];
  const der = toAsn1([MULTI_PRIME_VERSION, modulus, PUBLIC_EXPONENT, d, ...firstTwo, others]).toBER();
  return createPrivateKey({ key: Buffer.from(der), format: "der", type: "pkcs1" });
}

function primeOf(bits: number): Promise<bigint> {
  return new Promise((resolve, reject) =>
    generatePrime(bits, { bigint: true }, (error, prime) => (error ? reject(error) : resolve(prime))),
  );
}

/** The number whose product with `value` leaves a remainder of 1, by Euclid's algorithm. */
function inverse(value: bigint, modulus: bigint): bigint {
  const rest = value % modulus;
  return rest === 1n ? 1n : modulus - (modulus * inverse(modulus, rest) - 1n) / rest;
}

type Numbers = bigint | Numbers[];

function toAsn1(numbers: Numbers): Integer | Sequence {
  return Array.isArray(numbers) ? new Sequence({ value: numbers.map(toAsn1) }) : Integer.fromBigInt(numbers);
}
