"""A file that shows a pass's failure again."""

import shlex
import tempfile
import traceback

from hloopt.driver.execute import PassFailure, execute, load
from hloopt.errors import Source
from hloopt.formats.text import write


def write_reproducer(failure: PassFailure, source: Source) -> str:
    """Save the IR that the pass was given, and return the command that runs it on that.

    Passes depend on the IR alone, so running the earlier ones again recovers it, and a run that
    succeeds never pays for copies.
    """
    module = load(source.text, source.name)
    execute(tuple(failure.history), module)
    prefix = f"hloopt-{failure.call.name}-"
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", errors="replace", prefix=prefix, suffix=".mlir", delete=False
    ) as file:
        trace = "".join(traceback.format_exception(failure.__cause__))
        header = f"RUN: {failure.call.command} %s\n\n{trace}"
        file.writelines(f"// {line}".rstrip() + "\n" for line in header.splitlines())
        file.write(write(module))
    return f"{failure.call.command} {shlex.quote(file.name)}"
