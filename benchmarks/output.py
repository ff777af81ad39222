from typing import Any


def as_lines(results: dict[str, Any], indent: str = "") -> str:
    return "\n".join(
        f"{indent}{name}\n{as_lines(value, indent + '  ')}"
        if isinstance(value, dict)
        else f"{indent}{name}: {round(value, 2) if isinstance(value, float) else value}"
        for name, value in results.items()
    )
