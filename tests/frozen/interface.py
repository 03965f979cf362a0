"""Describes the public interface in forms that can be compared between releases."""

import pathlib
import re
import subprocess
import tempfile

from google.protobuf import descriptor_pb2

import release
import harness

HEADER = harness.built("client/flat/timecrypt.h")
PROTO = release.TESTS.parent / "proto/timecrypt/v1/timecrypt.proto"
BENCH = harness.program("bench/load/timecrypt-bench")
COMMAND_IN_HELP = r"^  ([a-z]+(?= .*(?:  |--))|[a-z]+-[a-z]+(?= ))"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def build_shell(header, directory):
    """A library with the header's functions and no bodies. It has the real one's ABI, and debugging
    information in which the handles are as opaque as they are to a caller.

    One more function takes the constants that callers compile in, as an enum.
    """
    constants = re.findall(r"^#define (TC_\w+) (?:\d+|INT64_M..)$", header, re.M)
    source = re.sub(r"^(TC_API [^;]*);", r"\1 { __builtin_trap(); }", header, flags=re.M)
    source += "enum tc_constants {%s};\nvoid tc_constants(enum tc_constants all) {}\n" % ", ".join(
        f"value_of_{name} = {name}" for name in constants)
    library = pathlib.Path(directory, "libtimecrypt.so")
    subprocess.run(["cc", "-g", "-w", "-shared", "-fPIC", "-Wl,-soname,libtimecrypt.so.0",
                    "-x", "c", "-", "-o", library], input=source.encode(), check=True)
    return library


def abi_of(header):
    with tempfile.TemporaryDirectory() as directory:
        return output_of("abidw", "--no-architecture", "--no-corpus-path", "--no-comp-dir-path",
                         "--no-show-locs", "--no-elf-needed", build_shell(header, directory))


def abi_breaks(baseline, header):
    """abidiff's report, or nothing if the header only adds to the baseline."""
    with tempfile.TemporaryDirectory() as directory:
        done = subprocess.run(
            ["abidiff", "--no-architecture", "--no-added-syms", "--no-default-suppression",
             baseline, build_shell(header, directory)], capture_output=True, encoding="utf-8")
    return f"{done.stdout}{done.stderr}exit {done.returncode}" if done.returncode else ""


def proto_facts(text):
    """All that generated code or the wire depends on, as a set of lines."""
    with tempfile.TemporaryDirectory() as directory:
        pathlib.Path(directory, "api.proto").write_text(text)
        subprocess.run(["protoc-c", "-o", "set", "api.proto"], cwd=directory, check=True)
        file, = descriptor_pb2.FileDescriptorSet.FromString(
            pathlib.Path(directory, "set").read_bytes()).file

    def of_types(scope, messages, enums):
        for enum in enums:
            yield from (f"{scope}.{enum.name}.{each.name} = {each.number}" for each in enum.value)
        for message in messages:
            name = f"{scope}.{message.name}"
            yield name
            for field in message.field:
                oneof = field.HasField("oneof_index") and message.oneof_decl[field.oneof_index].name
                yield (f"{name}.{field.name} = {field.number}: label {field.label}, "
                       f"type {field.type} {field.type_name}, oneof {oneof}")
            yield from of_types(name, message.nested_type, message.enum_type)

    return {*of_types(file.package, file.message_type, file.enum_type),
            *(f"{file.package}.{service.name}/{each.name}: "
              f"{each.input_type} {each.client_streaming}, "
              f"{each.output_type} {each.server_streaming}"
              for service in file.service for each in service.method)}


def flags():
    """A line for each command, and for each of its flags, as --help lists them."""
    def of(program, *words):
        text = output_of(program, *words, "--help")
        command = " ".join([program.name, *words])
        yield command
        yield from (f"{command} {flag}" for flag in re.findall(r"^ +(--[\w-]+)", text, re.M))
        for word in re.findall(COMMAND_IN_HELP, text, re.M) if program != BENCH else []:
            has_own_help = program == harness.CLIENT and not words
            if word != "timecrypt":
                yield from of(program, word) if has_own_help else [f"{command} {word}"]

    return {line for program in (harness.CLIENT, harness.SERVER, BENCH) for line in of(program)}
