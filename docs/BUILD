exports_files([
    "example.c",
    "grpc.md",
    "inference-specification.md",
    "python.md",
    "scheme.md",
    "specification.md",
] + glob(["guides/*.md"]))
