exports_files([
    "example.c",
    "grpc.md",
    "scheme.md",
    "specification.md",
])
