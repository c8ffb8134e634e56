"""The containers that a sample or a batch may nest: tuples, lists, mappings and dataclasses."""

import copy
import dataclasses
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from typing import Any

PLAIN = frozenset({int, float, bool, str, bytes, type(None)})


def keys_of(node: Any) -> Sequence[Any] | None:
    """None for a leaf. A mapping's are sorted, so that samples agree on them however each was filled."""
    if type(node) in PLAIN:
        return None
    if isinstance(node, (tuple, list)):
        return range(len(node))
    if isinstance(node, (dict, Mapping)):
        return sorted(node, key=str)
    if hasattr(type(node), "__dataclass_fields__"):
        return [field.name for field in dataclasses.fields(node)]
    return None


def child(node: Any, key: Any) -> Any:
    return node[key] if isinstance(node, (dict, tuple, list, Mapping)) else getattr(node, key)


def rebuilt(node: Any, children: dict[Any, Any]) -> Any:
    """A container like `node`, with these children under its keys."""
    if isinstance(node, Mapping) and not isinstance(node, MutableMapping):
        return {key: children[key] for key in node}
    if isinstance(node, tuple):
        return type(node)(*children.values()) if hasattr(node, "_fields") else type(node)(children.values())
    clone = copy.copy(node)
    for key, value in children.items():
        if isinstance(node, (list, MutableMapping)):
            clone[key] = value
        else:
            # A dataclass may be frozen.
            object.__setattr__(clone, key, value)
    return clone


def map_leaves(function: Callable[[Any], Any], node: Any, is_leaf: Callable[[Any], bool] = lambda _: False) -> Any:
    keys = None if is_leaf(node) else keys_of(node)
    if keys is None:
        return function(node)
    return rebuilt(node, {key: map_leaves(function, child(node, key), is_leaf) for key in keys})
