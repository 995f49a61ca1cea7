"""A message's fields in a form that FastAPI can check and document."""

import dataclasses
from typing import Any

import msgspec


def fields_of(struct: type[msgspec.Struct]) -> Any:
    """A base class with the struct's fields and defaults, less the version."""

    def default(of: msgspec.structs.FieldInfo) -> Any:
        given = {"default": of.default, "default_factory": of.default_factory}
        return dataclasses.field(**{how: it for how, it in given.items() if it is not msgspec.NODEFAULT})

    fields = [
        (each.name, each.type, default(each)) for each in msgspec.structs.fields(struct) if each.name != "v"
    ]
    return dataclasses.make_dataclass(f"{struct.__name__}Fields", fields, kw_only=True)
