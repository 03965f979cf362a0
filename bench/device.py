"""Instructions, flash and RAM of the device writer on an emulated Cortex-M3.

A window has 60 rows of three columns, from a synthetic random walk. Each count is the mean of 16.
"""

import os
import pathlib
import re
import subprocess

from rig import Figure, Rig

EXAMPLE = pathlib.Path(__file__).parents[1] / "client/device/example"
COLUMNS = ["--column", "temperature:2", "--column", "humidity:2", "--column", "pressure"]

# Winternitz widths and strides. The first is the default.
SHAPES = [(4, 1), (4, 2), (4, 4), (2, 1), (8, 8), (8, 32)]


def flash_bytes(link_map: str, part: str) -> int:
    """The code and data that the linker kept from the objects in one of the Makefile's folders."""
    kept = link_map.split("Linker script and memory map")[1]
    sections = re.findall(r"^ \.(?:text|rodata|data)\S*\s+0x\w+\s+0x(\w+) (\S+)$", kept, re.M)
    return sum(int(size, 16) for size, path in sections if re.search(part, path))


def measure(rig: Rig, client: list[str], name: str, *flags: str) -> dict[str, int]:
    subprocess.run([*client, "provision", name, name, *COLUMNS, "--batch", "2", *flags],
                   cwd=rig.scratch, check=True, capture_output=True)
    done = subprocess.run(
        [EXAMPLE.resolve() / "run.sh", "firmware.elf", name, "/dev/urandom", str(int(bool(flags)))],
        cwd=rig.scratch, check=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return {key: int(value) for key, value in re.findall(r"^(\w+)=(\d+)$", done.stderr, re.M)}


def run(rig: Rig) -> list[Figure]:
    subprocess.run(["make", "-s", "-j2", "-f", EXAMPLE / "Makefile", "MAIN=bench/device/main.c",
                    f"SOURCES={os.environ['TIMECRYPT_FIRMWARE_SOURCES']}", f"OUT={rig.scratch}"],
                   check=True)
    link_map = (rig.scratch / "firmware.map").read_text()
    with rig.server() as server:
        client = [rig.program("client/cli/timecrypt"), "--home", rig.new_home(),
                  "--server", server.address]
        window = measure(rig, client, "unsigned")
        ed25519 = measure(rig, client, "ed25519", "--attest", "ed25519")
        shapes = [measure(rig, client, f"w{width}s{stride}", "--attest", "lms",
                          "--width", str(width), "--stride", str(stride))
                  for width, stride in SHAPES]
    figures = [
        Figure("writer_flash_bytes", flash_bytes(link_map, r"/writer/|\.a\("),
               "with all that the firmware uses of libc and libgcc"),
        Figure("coupons_flash_bytes", flash_bytes(link_map, "/coupons/"), "code"),
        Figure("library_flash_bytes", flash_bytes(link_map, "/library/"), "with Ed25519"),
        Figure("writer_ram_bytes", window["memory_bytes"] + window["stack_bytes"],
               f"of which {window['stack_bytes']} are stack, the cipher library's included"),
        Figure("lms_stack_bytes", shapes[0]["stack_bytes"]),
        Figure("open_instructions", window["open"]),
        Figure("plain_instructions", window["plain"], f"for {window['plain_bytes']} bytes"),
        Figure("window_instructions", window["window"], f"for {window['frame_bytes']} bytes"),
        Figure("window_ahead_instructions", window["window_ahead"],
               f"after {window['pads']} for its pads"),
        Figure("window_ratio", window["window"] / window["plain"], "against plain encoding"),
        Figure("window_ahead_ratio", window["window_ahead"] / window["plain"]),
        Figure("ed25519_instructions", ed25519["sign"], f"{ed25519['stack_bytes']} bytes of stack"),
        Figure("lms_instructions", shapes[0]["sign"], "with its Merkle path cached"),
        Figure("coupon_instructions", shapes[0]["sign_with_coupon"]),
        Figure("coupon_bytes", shapes[0]["coupon_bytes"]),
    ]
    for (width, stride), shape in zip(SHAPES, shapes):
        figures.append(Figure(
            "coupon_speedup" + (f"_w{width}_s{stride}" if shape is not shapes[0] else ""),
            shape["sign"] / shape["sign_with_coupon"],
            f"{shape['sign']} to {shape['sign_with_coupon']}; a coupon has {shape['coupon_bytes']} "
            f"bytes and takes {shape['make_coupon']}; a signature has {shape['signature_bytes']}"))
    return figures
