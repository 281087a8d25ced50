from collections.abc import Iterator

from pydantic.fields import FieldInfo

from api.settings import Settings
from scripts.reference.markdown import as_code, described, table


def _default(field: FieldInfo) -> str:
    # What a factory gives depends on the machine, so its description has to say it.
    if field.default_factory or field.default in (None, [], {}):
        return ""
    if isinstance(field.default, bool):
        return "`on`" if field.default else "`off`"
    return as_code(field.default if isinstance(field.default, list) else [field.default])


def page() -> Iterator[str]:
    yield "# Settings"
    yield (
        "The server reads these environment variables when it starts. An empty one means the "
        "default. [Running Tocsin](../running.md) explains them."
    )
    rows = []
    for name, field in Settings.model_fields.items():
        variable = f"{Settings.model_config['env_prefix']}{name.upper()}"
        rows.append((f"`{variable}`", _default(field), described(variable, field.description)))
    yield table(("Variable", "Default", "Meaning"), rows)
