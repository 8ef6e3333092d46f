"""Between the buffers of the plugin interface and what a Python function takes and returns."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from lockstep._arrays import LIBRARY_NAMES, Library, dtype_name
from lockstep._kernel import Kernel, Unsupported
from lockstep._reference import as_list

_WAYS_TO_DEFER = ("__array__", "__torch_function__", "__call__", "__next__", "__await__", "result")


class Buffer(NamedTuple):
    address: int
    dtype: str
    shape: list[int]
    strides: list[int]

    def merged(self, axes: int) -> "Buffer":
        """With its first axes as one. Raises Unsupported if no stride describes that."""
        moving = [(size, stride) for size, stride in zip(self.shape[:axes], self.strides, strict=False) if size > 1]
        if 0 not in self.shape and any(
            outer != size * inner for (_, outer), (size, inner) in itertools.pairwise(moving)
        ):
            raise Unsupported("the function takes fewer axes than this layout has")
        dense = self.shape[axes] * self.strides[axes] if axes < len(self.shape) else 1
        stride = moving[-1][1] if moving else self.strides[axes - 1] if axes else dense
        return self._replace(
            shape=[math.prod(self.shape[:axes]), *self.shape[axes:]], strides=[stride, *self.strides[axes:]]
        )

    def flat(self) -> "Buffer":
        return self.merged(len(self.shape))

    def matrix(self) -> "Buffer":
        return self.merged(len(self.shape) - 1) if self.shape else Buffer(self.address, self.dtype, [1, 1], [1, 1])


class BadResult(Exception):
    """What the function returned has not the form of the operation's result."""


def simplified(kernel: Kernel, inputs: list[Buffer], outputs: list[Buffer]) -> tuple[list[Buffer], list[Buffer]]:
    """The contract takes any rank, where most kernels take a matrix or a vector."""
    if kernel.operation or kernel.strict or kernel.declaration.get("rejects_bad_input", True):
        return inputs, outputs
    match kernel.op:
        case "topk":
            return [inputs[0].matrix()], [output.matrix() for output in outputs]
        case "segmented_topk" if kernel.declaration.get("segments") != "padded":
            return [inputs[0].flat(), inputs[1]], outputs
        case "searchsorted" if kernel.declaration.get("tables") != 1:
            table, queries, positions = (
                buffer if len(inputs[0].shape) > 1 else buffer.flat() for buffer in inputs + outputs
            )
            return [table.matrix(), queries.matrix()], [positions.matrix()]
        case "searchsorted" | "bucketize":
            return [buffer.flat() for buffer in inputs], [outputs[0].flat()]
        case "dynamic_partition":
            return [inputs[0].merged(len(inputs[1].shape)), inputs[1].flat()], outputs
        case "dynamic_stitch":
            indices, data = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
            slices = [buffer.merged(len(index.shape)) for index, buffer in zip(indices, data, strict=True)]
            return [index.flat() for index in indices] + slices, outputs
    return inputs, outputs


def promised_outputs(kernel: Kernel, count: int) -> list[int]:
    every = [place for place in range(count) if place not in kernel.schema.in_place]
    return {"values": [0], "indices": [1]}.get(kernel.declaration.get("returns", ""), every)


def refuse_lazy(library: Library, result: Any, was_timed: bool) -> None:
    """Raises BadResult for what may do its work only when it is read, and so after the clock has stopped."""
    for value in as_list(result):
        kind = type(value)
        is_foreign = kind.__module__.partition(".")[0] not in (*LIBRARY_NAMES, "jaxlib")
        if isinstance(value, library.array_type):
            if was_timed and is_foreign:
                raise BadResult(f"lazy result: it returned {kind.__qualname__}, not a plain array of {library.name}")
        elif is_foreign and any(hasattr(kind, name) for name in _WAYS_TO_DEFER):
            raise BadResult(f"lazy result: it returned {kind.__qualname__}, not an array of {library.name}")


def store(kernel: Kernel, library: Library, result: Any, outputs: list[Any]) -> None:
    """Copies what the function returned into the outputs. Raises BadResult."""
    if kernel.operation:
        _store_declared(kernel, library, result, outputs)
        return
    is_one = not isinstance(result, tuple | list)
    arrays = [_as_array(library, array) for array in ([result] if is_one else result)]
    if kernel.op == "dynamic_partition":
        _store_partitions(library, arrays, *outputs)
        return
    places = [0] if kernel.op == "where" else promised_outputs(kernel, len(outputs))
    if len(arrays) != len(places):
        hint = (
            '; if that is meant, declare returns="indices" or "values"' if is_one and kernel.op.endswith("topk") else ""
        )
        raise BadResult(f"it returned {len(arrays)} array{'' if len(arrays) == 1 else 's'}, not {len(places)}{hint}")
    for place, returned in zip(places, arrays, strict=True):
        array, output = returned, outputs[place]
        if kernel.op == "where" and array.ndim == 2:
            outputs[1][...] = array.shape[0]
            array, output = array[: output.shape[0]], output[: array.shape[0]]
        if kernel.op == "dynamic_stitch" and "rows" not in kernel.keywords and array.ndim > 0:
            output[array.shape[0] :] = 0
            output = output[: array.shape[0]]
        is_index = kernel.schema.index_output == place and "index_type" in kernel.declaration
        _copy(f"output {place}", array, output, is_index or (kernel.op == "where" and not kernel.strict))


def _store_declared(kernel: Kernel, library: Library, result: Any, outputs: list[Any]) -> None:
    returned = as_list(result)
    # What is written in place must be there already, whether or not it is returned too.
    places = [place for place in range(len(outputs)) if place not in kernel.schema.in_place]
    if len(returned) == len(outputs):
        returned = [returned[place] for place in places]
    if len(returned) != len(places):
        raise BadResult(f"it returned {len(returned)} array{'' if len(returned) == 1 else 's'}, not {len(outputs)}")
    for place, array in zip(places, returned, strict=True):
        _copy(f"output {place}", _as_array(library, array), outputs[place])


def _as_array(library: Library, array: Any) -> Any:
    if library.name == "numpy" and isinstance(array, np.generic):
        return np.asarray(array)
    if not isinstance(array, library.array_type):
        raise BadResult(f"it returned {type(array).__qualname__}, not an array of {library.name}")
    return array


def _copy(what: str, array: Any, output: Any, any_integer: bool = False) -> None:
    dtypes = dtype_name(array.dtype), dtype_name(output.dtype)
    if tuple(array.shape) != tuple(output.shape) or not (
        dtypes[0] == dtypes[1] or (any_integer and "int" in dtypes[0])
    ):
        wanted = "integers" if any_integer else dtypes[1]
        raise BadResult(f"{what} is {dtypes[0]}{list(array.shape)}, not {wanted}{list(output.shape)}")
    output[...] = array


def _store_partitions(library: Library, partitions: list[Any], stacked: Any, offsets: Any) -> None:
    ends = list(itertools.accumulate((part.shape[0] if part.ndim else 0 for part in partitions), initial=0))
    if len(ends) != offsets.shape[0] or ends[-1] != stacked.shape[0]:
        raise BadResult(
            f"it returned {len(partitions)} partitions of {ends[-1]} slices, "
            f"not {offsets.shape[0] - 1} of {stacked.shape[0]}"
        )
    offsets[...] = library.from_host(offsets, np.array(ends, np.int64))
    for number, part in enumerate(partitions):
        _copy(f"partition {number}", part, stacked[ends[number] : ends[number + 1]])
