// node seal.js NODE_SEAL: takes the JSON of ciphertexts.c on standard input, and prints what SEAL
// makes of it. node-seal needs a prime as the plaintext modulus, so its unit cannot be our 2^shift.
// It is given a finer one, and what it decrypts is rounded to ours.
(async () => {
  const { process } = /** @type {any} */ (globalThis);
  const DEGREE = 2048, MODULUS = 2 ** 50 - 2 ** 14 + 1;
  let text = "";
  for await (const part of process.stdin) {
    text += part;
  }
  /** @typedef {{a: number[], b: number[], weights: number[]}} Input */
  /** @type {{inputs: Input[], negatedKey: number[], shift: number}} */
  const ours = JSON.parse(text);

  const seal = await (await import(process.argv[2])).default();
  const parameters = seal.EncryptionParameters(seal.SchemeType.bfv);
  parameters.setPolyModulusDegree(DEGREE);
  parameters.setCoeffModulus(seal.CoeffModulus.Create(DEGREE, Int32Array.of(50)));
  parameters.setPlainModulus(seal.PlainModulus.Batching(DEGREE, 32));
  const plainModulus = Number(parameters.plainModulus.value);
  const context = seal.Context(parameters, false, seal.SecurityLevel.tc128);
  const evaluator = seal.Evaluator(context), generator = seal.KeyGenerator(context);

  // What SEAL saves ends with an object's residues.
  const saved = (/** @type {any} */ object, /** @type {number} */ count) => {
    const bytes = object.saveArray(seal.ComprModeType.none);
    return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset + bytes.length - 8 * count) };
  };
  const overwritten = (/** @type {any} */ object, /** @type {number[]} */ residues) => {
    const { bytes, view } = saved(object, residues.length);
    residues.forEach((residue, i) => view.setBigUint64(8 * i, BigInt(residue), true));
    object.loadArray(context, bytes);
    return object;
  };
  const residuesOf = (/** @type {any} */ object, /** @type {number} */ count) => {
    const { view } = saved(object, count);
    return Array.from({ length: count }, (_, i) => Number(view.getBigUint64(8 * i, true)));
  };
  const centred = (/** @type {number} */ residue, /** @type {number} */ modulus) =>
    residue > modulus / 2 ? residue - modulus : residue;
  const plaintext = (/** @type {number[]} */ numbers) =>
    overwritten(seal.PlainText({ capacity: DEGREE, coeffCount: DEGREE }),
      numbers.map((number) => (number + plainModulus) % plainModulus));

  const key = overwritten(generator.secretKey(),
    ours.negatedKey.map((residue) => (MODULUS - residue) % MODULUS));
  const encryptor = seal.Encryptor(context, generator.createPublicKey());
  const decryptor = seal.Decryptor(context, key), unit = MODULUS / plainModulus / 2 ** ours.shift;
  const decrypted = (/** @type {any} */ ciphertext) => {
    const plain = decryptor.decrypt(ciphertext), residues = residuesOf(plain, plain.coeffCount);
    return Array.from({ length: DEGREE },
      (_, i) => Math.round(centred(residues[i] ?? 0, plainModulus) * unit));
  };

  const inputs = [], products = [];
  for (const { a, b, weights } of ours.inputs) {
    const any = evaluator.cipherTransformToNtt(encryptor.encrypt(plaintext(Array(DEGREE).fill(1))));
    const ciphertext = evaluator.cipherTransformFromNtt(overwritten(any, [...b, ...a]));
    inputs.push(decrypted(ciphertext));
    products.push(evaluator.multiplyPlain(ciphertext,
      plaintext(weights.map((residue) => centred(residue, MODULUS)))));
  }
  const sum = products.reduce((one, other) => evaluator.add(one, other));
  process.stdout.write(JSON.stringify({
    modulus: Number(parameters.coeffModulus[0]),
    inputs,
    a: residuesOf(evaluator.cipherTransformToNtt(sum), DEGREE),
    b: residuesOf(sum, 2 * DEGREE).slice(0, DEGREE),
    results: decrypted(sum),
  }));
})();
