exports_files([
    "example.c",
    "grpc.md",
    "python.md",
    "scheme.md",
    "specification.md",
] + glob(["guides/*.md"]))
