"""What commands print: results on standard output, and notices as plain lines on standard error."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator

DONE, FAILED, INTERRUPTED = 0, 1, 130
# The library's own lists, which would take a second to import. A test holds them equal.
METHODS = ("gibbs", "variational")
STARTS = ("search", "together", "apart", "variational")

_RUN_OPTIONS = ("chains", "checkpoint", "draws", "keep", "time_limit", "warmup", "workers")
_VARIATIONAL_OPTIONS = ("max_clusters", "max_views", "restarts")
_FILE_OPTIONS = ("decimal", "delimiter", "encoding", "header_row", "missing", "sheet", "text", "thousands")
_FLAGS = {name: "--" + name.replace("_", "-") for name in _RUN_OPTIONS + _VARIATIONAL_OPTIONS + _FILE_OPTIONS}
_FLAGS |= {"executor": "--scheduler", "types": "--type", "views": "--view"}
_FLAGS |= {"ignore": "--ignore", "names": "--name", "outcomes": "--compare", "weights": "--weights"}
_FLAGS |= {name: "--" + name.replace("_", "-") for name in ("adjust_for", "different", "labels", "same")}
_FLAGS |= {"sources": "--source"}
_SETTINGS = {
    " dayfirst=True": " --dayfirst",
    " dayfirst=False": " --monthfirst",
    " header_row=False": " --no-header",
    " index=False": " --no-index",
    " to read_table.": ".",
    " decimal='": " --decimal '",
    " encoding='": " --encoding '",
    **{f" method='{method}'": f" --method {method}" for method in METHODS},
    **{f" start='{start}'": f" --start {start}" for start in STARTS},
    " directed=True": " --directed",
    " directed=False": " --undirected",
    " pb.CrossCat()": " --model crosscat",
    " pb.CrossCat": " --model crosscat",
}
# Quoted text is the user's own, and is matched only so as to be passed over.
_OPTION = re.compile(rf"(?<!\w)'[^']*'|(?<!\S)({'|'.join(_FLAGS)})=(\d*)(?=[\s,.;:]|$)")
_IGNORE = re.compile(r" ignore=\[('[^']*')\]")
_CALLS = {
    "fit.segments(k) gives k segments": "`paintbox segments --segments K` gives K",
    " Convert them with pd.to_numeric.": " Choose a column of numbers.",
    " See fit.diagnostics(), or fit.resume().": " Continue with `paintbox resume`.",
    "call fit.resume()": "continue with `paintbox resume`",
    "fit.resume()": "`paintbox resume`",
}


def in_flags(advice: str) -> str:
    """Reword the library's advice, which names Python options, for the command line.

    >>> in_flags("Fit again with chains=4, or raise time_limit=, or continue with fit.resume().")
    'Fit again with --chains 4, or raise --time-limit, or continue with `paintbox resume`.'
    """
    for setting, flag in (_CALLS | _SETTINGS).items():
        advice = advice.replace(setting, flag)
    advice = _IGNORE.sub(r" --ignore \1", advice)
    return _OPTION.sub(
        lambda found: f"{_FLAGS[found[1]]} {found[2]}".strip() if found[1] else found[0], advice
    )


def show(text: str) -> None:
    """Print a result, whatever the terminal's encoding, and even if its reader has gone (`| head`)."""
    encoding = sys.stdout.encoding or "utf-8"
    with _unless_unread():
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def show_bytes(data: bytes) -> None:
    """Print a file's contents exactly, for a pipe or a redirection."""
    with _unless_unread():
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


@contextlib.contextmanager
def _unless_unread() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would flush again on exit
        if not isinstance(error, BrokenPipeError):
            raise


def notify(text: str) -> None:
    print(f"paintbox: {text}", file=sys.stderr)


def show_warning(shown: set[str], message: Warning | str, *details: object, **more: object) -> None:
    """Stand in for `warnings.showwarning`, leaving out the place in the source, and what was `shown` before."""
    if str(message) not in shown:
        shown.add(str(message))
        notify(f"warning: {in_flags(str(message))}")


def show_error(error: Exception) -> None:
    if isinstance(error, OSError) and error.filename is not None:
        notify(f"error: {error.filename}: {error.strerror}.")
    else:
        notify(f"error: {in_flags(str(error))}")
