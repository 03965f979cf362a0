"""A read-only TimeCrypt client that follows docs/specification.md and docs/grpc.md.

Start at __main__.py. Each module names the sections of the specification that it implements.
"""
