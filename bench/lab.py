"""Runs the experiments of experiments/lab.h."""

import shutil
import subprocess

from rig import Figure, Rig


def experiment(rig: Rig, name: str, note: str, *servers: str) -> list[Figure]:
    """`note` goes beside the first figure."""
    directory = rig.directory(name)
    command = [rig.program("bench/experiments/experiments"), name, str(rig.scale), str(directory)]
    output = subprocess.run([*command, *servers], stdout=subprocess.PIPE, text=True, check=True)
    shutil.rmtree(directory)
    lines = map(str.split, output.stdout.splitlines())
    figures = [Figure(figure, float(value)) for value, figure in lines]
    figures[0].note = note
    return figures


def on_new_server(rig: Rig, name: str, note: str) -> list[Figure]:
    with rig.server() as server:
        figures = experiment(rig, name, note, server.address)
    shutil.rmtree(server.data)
    return figures


def late_point(rig: Rig) -> list[Figure]:
    with rig.server() as server:
        return experiment(rig, "late_point", "a flush of one late point, over that of an append",
                          server.address, f"/proc/{server.process.pid}/io")
