// node seal.js NODE_SEAL: prints the microseconds that Microsoft SEAL, as WebAssembly, takes for
// each operation on one polynomial, with our degree and modulus.
(async () => {
  /** @type {{argv: string[]}} */
  const process = Reflect.get(globalThis, "process");
  const DEGREE = 2048, RUNS = 500;
  const seal = await (await import(process.argv[2])).default();
  const parameters = seal.EncryptionParameters(seal.SchemeType.bfv);
  parameters.setPolyModulusDegree(DEGREE);
  parameters.setCoeffModulus(seal.CoeffModulus.Create(DEGREE, Int32Array.of(50)));
  parameters.setPlainModulus(seal.PlainModulus.Batching(DEGREE, 20));
  const context = seal.Context(parameters, false, seal.SecurityLevel.tc128);
  const generator = seal.KeyGenerator(context), evaluator = seal.Evaluator(context);
  const encryptor = seal.Encryptor(context, generator.createPublicKey(), generator.secretKey());
  const decryptor = seal.Decryptor(context, generator.secretKey());
  const plain = seal.BatchEncoder(context).encode(Int32Array.from({ length: DEGREE }, (_, i) => i));
  const ciphertext = encryptor.encryptSymmetric(plain), opened = seal.PlainText();
  const values = evaluator.cipherTransformToNtt(ciphertext), sum = values.clone();
  const product = values.clone(), weights = seal.PlainText();
  const operations = {
    encrypt: () => encryptor.encryptSymmetric(plain, ciphertext),
    decrypt: () => decryptor.decrypt(ciphertext, opened),
    product: () => {
      evaluator.plainTransformToNtt(plain, context.firstParmsId, weights);
      evaluator.multiplyPlain(values, weights, product);
      evaluator.add(sum, product, sum);
    },
  };
  for (const [name, operation] of Object.entries(operations)) {
    const rounds = Array.from({ length: 5 }, () => {
      const began = performance.now();
      for (let run = 0; run < RUNS; run++) {
        operation();
      }
      return ((performance.now() - began) * 1000) / RUNS;
    });
    console.log(rounds.sort((a, b) => a - b)[2], name);
  }
})();
