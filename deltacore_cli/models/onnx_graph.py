"""Describing a computation in ONNX. Its few Protocol Buffers messages are encoded here, with the field numbers of
onnx.proto, since importing the `onnx` package would take longer than all the rest of loading a model.
"""

import struct

from store_format.arrays import Array

_IR_VERSION = 8
_OPERATOR_SETS = {"": 17, "com.microsoft": 1}
_ELEMENT_TYPES = {"float32": 1, "int8": 3, "int64": 7}
_FLOAT_ATTRIBUTE, _INTEGER_ATTRIBUTE = 1, 2
_EXTERNAL = 1
_LARGEST_INLINE = 1 << 16  # bytes


class Graph:
    """Operators in the order in which they run, and values known by name."""

    def __init__(self) -> None:
        self.external: dict[str, Array] = {}  # large constants, which the runtime is handed beside the encoded graph
        self._fields: list[bytes] = []

    def input(self, name: str) -> str:
        self._fields.append(_field(11, _declaration(name)))
        return name

    def apply(self, operator: str, *inputs: str | Array, **attributes: float) -> str:
        """Add an operator, such as `Add` or `com.microsoft.Gelu`. An input that is left out has an empty name."""
        domain, _, kind = operator.rpartition(".")
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = self._new_name()
        node = [*(_field(1, name) for name in names), _field(2, output), _field(4, kind), _field(7, domain)]
        node += [_field(5, _attribute(name, value)) for name, value in attributes.items()]
        self._fields.append(_field(1, b"".join(node)))
        return output

    def encode(self, output: str) -> bytes:
        graph = b"".join([*self._fields, _field(2, "graph"), _field(12, _declaration(output))])
        sets = [_field(8, _field(1, domain) + _field(2, version)) for domain, version in _OPERATOR_SETS.items()]
        return b"".join([_field(1, _IR_VERSION), *sets, _field(7, graph)])

    def _constant(self, values: Array) -> str:
        name = self._new_name()
        tensor = [_field(1, size) for size in values.shape]
        tensor += [_field(2, _ELEMENT_TYPES[values.dtype.name]), _field(8, name)]
        if values.nbytes > _LARGEST_INLINE:
            self.external[name] = values
            tensor += [_field(13, _field(1, "location") + _field(2, name)), _field(14, _EXTERNAL)]
        else:
            tensor.append(_field(9, values.tobytes()))
        self._fields.append(_field(5, b"".join(tensor)))
        return name

    def _new_name(self) -> str:
        return f"v{len(self._fields)}"


def _declaration(name: str) -> bytes:
    """A tensor of floats, of any shape."""
    return _field(1, name) + _field(2, _field(1, _field(1, _ELEMENT_TYPES["float32"])))


def _attribute(name: str, value: float) -> bytes:
    if isinstance(value, float):
        return _field(1, name) + _field(2, value) + _field(20, _FLOAT_ATTRIBUTE)
    return _field(1, name) + _field(3, value) + _field(20, _INTEGER_ATTRIBUTE)


def _field(number: int, value: float | str | bytes) -> bytes:
    """A field begins with its number, and three bits that say how its value is laid out."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    """Seven bits a byte, lowest first. The eighth says that more follow."""
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
