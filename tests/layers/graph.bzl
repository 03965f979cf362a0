"""Writes down what some programs are built from, for a test to read."""

_Graph = provider(fields = {"lines": "for a target and all below it", "sources": "their files"})

def _visit(target, ctx):
    attr = ctx.rule.attr
    below = [dep for dep in getattr(attr, "deps", []) if _Graph in dep]
    sources = [
        file
        for source in getattr(attr, "srcs", []) + getattr(attr, "hdrs", [])
        for file in source.files.to_list()
        if file.is_source
    ]
    lines = ["needs %s %s" % (target.label, dep.label) for dep in below]
    lines += ["has %s %s" % (target.label, file.path) for file in sources]
    return [_Graph(
        lines = depset(lines, transitive = [dep[_Graph].lines for dep in below]),
        sources = depset(sources, transitive = [dep[_Graph].sources for dep in below]),
    )]

_visitor = aspect(implementation = _visit, attr_aspects = ["deps"])

def _build_graph(ctx):
    graphs = [program[_Graph] for program in ctx.attr.programs]
    lines = depset(transitive = [graph.lines for graph in graphs])
    out = ctx.actions.declare_file(ctx.label.name + ".txt")
    ctx.actions.write(out, "".join([line + "\n" for line in lines.to_list()]))
    files = depset([out], transitive = [graph.sources for graph in graphs])
    return [DefaultInfo(files = files, runfiles = ctx.runfiles(transitive_files = files))]

build_graph = rule(
    doc = "NAME.txt, with lines of 'needs TARGET TARGET' and 'has TARGET FILE'; and those files.",
    implementation = _build_graph,
    attrs = {"programs": attr.label_list(aspects = [_visitor])},
)
