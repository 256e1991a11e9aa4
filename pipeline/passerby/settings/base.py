"""What all settings share."""

import re
from collections.abc import Collection
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

_UNITS_S = {
    spelling: seconds
    for seconds, spellings in {
        0.001: "ms millisecond milliseconds",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3_600: "h hr hrs hour hours",
        86_400: "d day days",
        604_800: "w wk wks week weeks",
        2_628_000: "mo mos month months",
        31_536_000: "y yr yrs year years",
    }.items()
    for spelling in spellings.split()
}
_TERM = re.compile(r"(\d+(?:\.\d+)?|\.\d+)\s*([A-Za-z]+)\s*")


def parse_duration(value: Any, ambiguous: Collection[str] = ("M",)) -> Any:
    """Seconds from `90`, `30s`, `5 min` or `1h 30m`. Anything but text is left for the caller to judge.

    The `ambiguous` spellings could mean months, so they pass for minutes only beside hours or seconds.
    """
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        text = value.strip()
    terms = _TERM.findall(text) if len(text) < 100 and not _TERM.sub("", text) else []
    if not terms or any(unit.lower() not in _UNITS_S for _, unit in terms):
        raise ValueError("should be a duration such as 30s, 5 min, 12 h, 30 days or 6 months")
    units_s = [_UNITS_S[unit.lower()] for _, unit in terms]
    for count, unit in terms:
        if unit in ambiguous and not {1, 3_600} & set(units_s):
            raise ValueError(f"{count}{unit} could be minutes or months: write {count} min or {count} months")
    return sum(float(count) * unit_s for (count, _), unit_s in zip(terms, units_s, strict=True))


Duration = BeforeValidator(parse_duration, json_schema_input_type=float | str)
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False), Duration]


def folded(word: object) -> str:
    """One spelling for `Data-Dir`, `data dir` and `data_dir`."""
    return re.sub(r"[-\s]", "_", str(word).strip().lower())


def _choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


class Section(BaseModel):
    # Inputs stay out of errors because some are passwords.
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        """Keys and choices match in any letter case, with dashes, spaces or underscores."""
        if not isinstance(given, dict):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        respelt = {}
        for spelling, value in given.items():
            key = folded(spelling) if folded(spelling) in fields else spelling
            if key in respelt:
                raise ValueError(f"{key} is given twice")
            if key in fields and isinstance(value, str):
                value = next((c for c in _choices(fields[key].annotation) if folded(c) == folded(value)), value)
            respelt[key] = value
        return respelt
