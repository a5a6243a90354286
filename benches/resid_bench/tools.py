"""The command lines of our tools and of their peers."""

from pathlib import Path


def residc(source: Path, output: str, *flags: str) -> list[str]:
    return ["residc", str(source), "-o", output, *flags]


def gcc(source: Path, output: str, *flags: str) -> list[str]:
    return ["gcc", *flags, str(source), "-o", output, "-lm"]


def clang(source: Path, output: str, *flags: str) -> list[str]:
    return ["clang", *flags, str(source), "-o", output, "-lm"]


def resid_debug(program: list[str], commands: list[str]) -> list[str]:
    return ["resid-debug", "--batch", *_each("-ex", commands), "--args", *program]


def replay(recording: Path, commands: list[str]) -> list[str]:
    return ["resid-debug", "--batch", *_each("-ex", commands), "--replay", str(recording)]


def gdb(program: list[str], commands: list[str]) -> list[str]:
    """gdb at its quickest: it looks for no separate debug files."""
    settings = ["set debuginfod enabled off", "set debug-file-directory"]
    options = [*_each("-iex", settings), *_each("-ex", commands)]
    return ["gdb", "-nx", "--batch", *options, "--args", *program]


def lldb(program: list[str], commands: list[str]) -> list[str]:
    settings = ["settings set symbols.enable-external-lookup false"]
    options = [*_each("-O", settings), *_each("-o", commands)]
    return ["lldb-19", "--no-lldbinit", "--batch", *options, "--", *program]


def line_of(source: Path, marker: str) -> str:
    """`FILE:LINE` of the one line that holds the marker."""
    lines = source.read_text(encoding="utf-8").splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if marker in line]
    return f"{source.name}:{number}"


def _each(option: str, values: list[str]) -> list[str]:
    return [word for value in values for word in (option, value)]
