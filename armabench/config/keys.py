"""Dotted keys, as `--set` and `sweep` write them."""

from armabench.config.document import KeyPath


def split_key(key: str, values: object) -> KeyPath:
    """Split a dotted key into its names.

    A name that holds dots itself, such as the label `mine.py:Model`, stays whole.
    """
    head, dot, rest = key.partition(".")
    if head == "sweep" and dot:
        return (head, rest)
    block = values if isinstance(values, dict) else {}
    whole = [name for name in block if f"{key}.".startswith(f"{name}.")]
    head = max(whole, key=len, default=head)
    rest = key[len(head) + 1 :]
    return (head, *split_key(rest, block.get(head))) if rest else (head,)


def with_value(values: object, path: KeyPath, value: object) -> object:
    """Return a copy with one value replaced. Blocks off the path are shared, not copied."""
    if not path:
        return value
    block = values if isinstance(values, dict) else {}
    return block | {path[0]: with_value(block.get(path[0]), path[1:], value)}
