exports_files([
    "example.c",
    "grpc.md",
    "specification.md",
])
