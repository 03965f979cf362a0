exports_files(["example.c"])
