"""The operations of _operations.py for JAX. The kernels give the results, and JAX's indexing their derivatives."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from lockstep._call import all_coordinates, rows_named_by
from lockstep._jax_kernels import has_64_bits, run
from lockstep._outputs import index_code, selecting


def _exactly(value: Any, dtype: Any, what: str) -> Any:
    """As an array of that dtype, if no number changes."""
    if isinstance(value, jax.Array):
        if value.dtype == dtype:
            return value
        raise TypeError(f"{what} must be {np.dtype(dtype).name}, not {value.dtype}")
    host = np.asarray(value)
    with np.errstate(invalid="ignore", over="ignore"):
        converted = host.astype(jax.dtypes.canonicalize_dtype(dtype))
    if not np.array_equal(converted.astype(host.dtype), host, equal_nan=True):
        raise ValueError(f"{what} does not fit {converted.dtype}")
    return jnp.asarray(converted)


def integers(like: Any, value: Any, what: str, dtype: str = "int64") -> Any:
    return value if isinstance(value, jax.Array) else _exactly(value, dtype, what)


def _with_tangents(forward: Callable[..., list[Any]], linear: Callable[..., list[Any]], data: Any, *rest: Any) -> Any:
    """`forward(data, *rest)`. `linear(tangent, outputs, *rest)` gives the tangents of all but its integer outputs."""
    if not jnp.issubdtype(jax.tree.leaves(data)[0].dtype, jnp.inexact):
        return forward(data, *rest)
    function = jax.custom_jvp(forward)

    def derive(primals: Any, tangents: Any) -> tuple[Any, Any]:
        outputs = function(*primals)
        moved = linear(tangents[0], outputs, *primals[1:])
        return outputs, moved + [np.zeros(each.shape, jax.dtypes.float0) for each in outputs[len(moved) :]]

    function.defjvp(derive)
    return function(data, *rest)


def _take(slices: Any, places: Any) -> Any:
    """The place -1 gives zeros."""
    if len(slices) == 0:
        return jnp.zeros(places.shape + slices.shape[1:], slices.dtype)
    return slices.at[places].get(mode="fill", fill_value=0, wrap_negative_indices=False)


def _slices(data: Any, ids: Any) -> Any:
    return data.reshape(ids.size, *data.shape[ids.ndim :])


def _counting(ids: Any) -> Any:
    return jnp.arange(ids.size).reshape(ids.shape)


def _as_int32(limits: Any) -> Any:
    return jnp.zeros(0, np.int32) if limits is None else jnp.clip(limits, 0, 2**31 - 1).astype(np.int32)


def topk(
    data: Any,
    k: int,
    largest: bool,
    is_sorted: bool,
    out_int32: bool,
    algorithm: str,
    values: bool,
    lengths: Any,
    ks: Any,
) -> Any:
    if not 0 <= operator.index(k) <= data.shape[-1]:
        raise ValueError("topk: k is negative" if k < 0 else "topk: k is above the row's length")
    attributes = selecting(k, largest, is_sorted, out_int32 or not has_64_bits(), values)
    limits = (lengths, ks) if ks is not None else () if lengths is None else (lengths,)

    def linear(tangent: Any, outputs: list[Any], *_: Any) -> list[Any]:
        places = outputs[1][..., : outputs[0].shape[-1]]
        return [jnp.where(places < 0, 0, jnp.take_along_axis(tangent, places, -1))]

    return _with_tangents(lambda *x: run("topk", algorithm, x, attributes), linear, data, *map(_as_int32, limits))


def segmented_topk(
    data: Any,
    offsets: Any,
    k: int,
    largest: bool,
    is_sorted: bool,
    values: bool,
    out_int32: bool,
    validate: bool,
    algorithm: str,
) -> Any:
    attributes = selecting(k, largest, is_sorted, out_int32 or not has_64_bits(), values)

    def linear(tangent: Any, outputs: list[Any], bounds: Any) -> list[Any]:
        indices = outputs[1][:, : outputs[0].shape[1]]
        begins = bounds[:-1, None] if bounds.ndim == 1 else bounds[:, :1]
        return [_take(tangent.reshape(-1), jnp.where(indices < 0, -1, begins + indices))]

    bounds = integers(data, offsets, "offsets")
    return _with_tangents(lambda *x: run("segmented_topk", algorithm, x, attributes, validate), linear, data, bounds)


def searchsorted(table: Any, queries: Any, right: bool, out_int32: bool, algorithm: str) -> Any:
    attributes = {"side": int(right), "index_dtype": index_code(out_int32 or not has_64_bits())}

    search = jax.custom_batching.custom_vmap(lambda *both: run("searchsorted", algorithm, both, attributes)[0])

    def search_batch(size: int, batched: Sequence[bool], table: Any, queries: Any) -> tuple[Any, bool]:
        if not batched[0] and table.ndim == 1:
            return search(table, queries), True
        table, queries = (
            each if is_batched else jnp.broadcast_to(each, (size, *each.shape))
            for each, is_batched in zip((table, queries), batched, strict=True)
        )
        in_rows = jax.lax.collapse(queries[..., None], table.ndim - 1)
        return search(table, in_rows).reshape(queries.shape), True

    search.def_vmap(search_batch)
    return search(*map(jax.lax.stop_gradient, (table, _exactly(queries, table.dtype, "searchsorted: input"))))


def bucketize(data: Any, boundaries: Any, validate: bool, algorithm: str) -> Any:
    if isinstance(boundaries, Sequence) and jnp.issubdtype(data.dtype, jnp.floating) and data.dtype.itemsize <= 4:
        boundaries = [float(np.float32(edge)) if type(edge) is float else edge for edge in boundaries]
    if isinstance(boundaries, jax.Array) and jnp.issubdtype(boundaries.dtype, jnp.floating):
        boundaries = boundaries.astype(jnp.promote_types(boundaries.dtype, np.float32))
    edges = _exactly(boundaries, np.float32, "bucketize: boundaries")
    if edges.ndim != 1:
        raise ValueError("bucketize: the boundaries must be of rank 1")
    return run("bucketize", algorithm, [data, edges], {}, validate)[0]


def concat(parts: Sequence[Any], dim: int, algorithm: str) -> Any:
    return _with_tangents(
        lambda x: run("concat", algorithm, x, {"axis": dim}),
        lambda tangents, _: [jnp.concatenate(tangents, dim)],
        [jnp.asarray(part) for part in parts],
    )[0]


def split_v(whole: Any, sizes: Sequence[int], dim: int, algorithm: str) -> Any:
    attributes = {"axis": dim, "size_splits": [operator.index(size) for size in sizes]}
    return _with_tangents(
        lambda x: run("split_v", algorithm, [x], attributes),
        lambda tangent, parts: list(jax.lax.split(tangent, [part.shape[dim] for part in parts], dim)),
        whole,
    )


def dynamic_stitch(
    indices: Sequence[Any], data: Sequence[Any], rows: int | None, unique: bool, validate: bool, algorithm: str
) -> Any:
    given = [integers(data[0], each, "an index tensor") for each in indices]
    attributes = {"rows": rows_named_by(jnp, given) if rows is None else operator.index(rows), "unique": int(unique)}

    def forward(parts: list[Any], places: list[Any]) -> list[Any]:
        return run("dynamic_stitch", algorithm, places + parts, attributes, validate)

    def linear(tangents: list[Any], _: Any, places: list[Any]) -> list[Any]:
        every = jnp.concatenate([each.reshape(-1) for each in places])
        (sources,) = run("dynamic_stitch", algorithm, [every, _counting(every) + 1], attributes)
        return [_take(jnp.concatenate(list(map(_slices, tangents, places))), sources - 1)]

    return _with_tangents(forward, linear, [jnp.asarray(part) for part in data], given)[0]


def partition_with_offsets(data: Any, partitions: Any, count: int, validate: bool, algorithm: str) -> Any:
    attributes = {"num_partitions": operator.index(count)}

    def linear(tangent: Any, _: Any, ids: Any) -> list[Any]:
        order, _ = run("dynamic_partition", algorithm, [_counting(ids), ids], attributes)
        return [_take(_slices(tangent, ids), order)]

    ids = integers(data, partitions, "partitions")
    return _with_tangents(lambda *x: run("dynamic_partition", algorithm, x, attributes, validate), linear, data, ids)


def dynamic_partition(data: Any, partitions: Any, count: int, algorithm: str) -> list[Any]:
    stacked, offsets = partition_with_offsets(data, partitions, count, True, algorithm)
    return [stacked[begin:end] for begin, end in itertools.pairwise(offsets.tolist())]


def where_with_count(mask: Any, capacity: int, algorithm: str) -> tuple[Any, Any]:
    coordinates, count = run("where", algorithm, [mask], {"capacity": operator.index(capacity)})
    return jnp.where(jnp.arange(len(coordinates))[:, None] < count, coordinates, -1), count


def where(mask: Any, algorithm: str) -> Any:
    return all_coordinates(lambda most: run("where", algorithm, [mask], {"capacity": most}), mask.size, lambda x: x)
