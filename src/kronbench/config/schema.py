"""Check a merged config against workflow/schemas, and say what is wrong in a line."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from kronbench.config.paths import HOME
from kronbench.config.text import read_yaml
from kronbench.errors import UserError, suggest

_TYPES = {
    "array": "a list, such as [a, b]",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "nothing",
    "number": "a number",
    "object": "indented `key: value` lines",
    "string": "text",
}


@cache
def _schema() -> dict[str, Any]:
    folder = HOME / "workflow" / "schemas"
    schema = read_yaml(folder / "config.schema.yaml")
    for key, part in schema["properties"].items():
        if "$ref" in part:
            schema["properties"][key] = read_yaml(folder / part["$ref"])
    return schema


def defaults() -> dict[str, Any]:
    """The keys that say where and how the fits run, with their defaults."""
    return {key: part["default"] for key, part in _schema()["properties"].items() if "default" in part}


def unknown(what: str, word: str, choices: Iterable[str]) -> str:
    return f"unknown {what} '{word}'. {suggest(word, choices)}"


def _explain(error: ValidationError) -> str:
    schema: Any = error.schema
    value: Any = error.instance
    wanted: Any = error.validator_value
    if error.validator == "additionalProperties":
        known = schema["properties"]
        problem = " ".join(unknown("key", key, known) for key in value if key not in known)
    elif error.validator == "enum":
        problem = unknown("value", str(value), wanted)
    elif error.validator in ("pattern", "type") and "pattern" in schema:
        problem = f"expected {schema.get('description', wanted)}, not {value!r}."
    elif error.validator == "type":
        kinds = [wanted] if isinstance(wanted, str) else wanted
        problem = f"expected {' or '.join(_TYPES[kind] for kind in kinds)}, not {value!r}."
    else:
        problem = f"{error.message}."
    return f"{'.'.join(map(str, error.absolute_path)) or 'config'}: {problem}"


def validate(config: Mapping[str, Any]) -> None:
    if problems := sorted(map(_explain, Draft202012Validator(_schema()).iter_errors(config))):
        raise UserError("\n".join(problems))
