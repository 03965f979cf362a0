"""The project's C rules: one set of compiler flags, and a self-contained static library."""

COPTS = [
    "-std=c17",
    "-D_GNU_SOURCE",
    "-fvisibility=hidden",
    # Decimal detection compares rounded products, so a fused multiply-add would change sums.
    "-ffp-contract=off",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Wformat=2",
    "-Wmissing-prototypes",
    "-Wshadow",
    "-Wstrict-prototypes",
    "-Wvla",
]

def tc_library(name, modules = [], srcs = [], hdrs = [], copts = [], **kwargs):
    """A library. Each of `modules` stands for a .c and a .h file of that name."""
    native.cc_library(
        name = name,
        srcs = srcs + [module + ".c" for module in modules],
        hdrs = hdrs + [module + ".h" for module in modules],
        copts = COPTS + copts,
        linkstatic = True,
        **kwargs
    )

def tc_proto_library(name, protos, **kwargs):
    """What protoc-c makes of `protos`, which are named without their ending."""
    native.genrule(
        name = name + "_sources",
        srcs = [proto + ".proto" for proto in protos],
        outs = [proto + ending for proto in protos for ending in [".pb-c.c", ".pb-c.h"]],
        cmd = "protoc-c --c_out=$(GENDIR) $(SRCS)",
    )
    tc_library(name = name, modules = [proto + ".pb-c" for proto in protos], **kwargs)

def tc_binary(name, **kwargs):
    native.cc_binary(name = name, copts = COPTS, **kwargs)

def tc_test(name, linkopts = [], **kwargs):
    """A Criterion test program."""
    native.cc_test(
        name = name,
        copts = COPTS,
        # Criterion finds tests in sections that nothing refers to.
        linkopts = linkopts + ["-lcriterion", "-Wl,--no-gc-sections"],
        **kwargs
    )

def tc_plain_test(name, **kwargs):
    """A test program with its own main, for the tools under which Criterion does not run."""
    native.cc_test(name = name, copts = COPTS, **kwargs)

def _static_library(ctx):
    archives = [
        library.pic_static_library or library.static_library
        for linker_input in ctx.attr.library[CcInfo].linking_context.linker_inputs.to_list()
        for library in linker_input.libraries
    ]
    ctx.actions.run_shell(
        inputs = archives,
        outputs = [ctx.outputs.out],
        arguments = [ctx.outputs.out.path] + [archive.path for archive in archives],
        command = """
            out=$1; shift
            ld -r -o "$out.o" --whole-archive "$@" &&
            objcopy --localize-hidden "$out.o" &&
            ar rcsD "$out" "$out.o" && rm "$out.o"
        """,
        use_default_shell_env = True,
    )

tc_static_library = rule(
    doc = "One archive of a library and its dependencies, exposing only the public symbols.",
    implementation = _static_library,
    attrs = {
        "library": attr.label(providers = [CcInfo]),
        "out": attr.output(),
    },
)
