"""The config's JSON Schema, for editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from passerby_workers.config.model import Config

_VARIABLE = {"type": "string", "pattern": r"\$\{"}


class _AsTyped(GenerateJsonSchema):
    """Editors read `0123` as a number and `${PORT}` as text. The loader takes both, so neither may be underlined."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_field_schema(self, schema: Any) -> dict[str, Any]:
        field = super().model_field_schema(schema)
        about = {key: field.pop(key) for key in ("default", "description") if key in field}
        options = field.get("anyOf", [field])
        kinds = {option.get("type") for option in options if not option.keys() & {"enum", "const", "pattern"}}
        if "string" in kinds:
            extra = [] if kinds & {"number", "integer"} else [{"type": "number"}]
        else:
            extra = [_VARIABLE] if any(o.get("type") not in (None, "object", "array", "null") for o in options) else []
        return ({"anyOf": options + extra} if extra else field) | about


def config_schema() -> dict[str, Any]:
    return {"$schema": _AsTyped.schema_dialect, **Config.model_json_schema(schema_generator=_AsTyped)}
