import msgspec


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of config.toml. A misspelt key is an error; so is a ValueError in __post_init__."""
