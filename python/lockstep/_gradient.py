"""Makes an operation's backward pass an operation of its own, which the harness then checks like any other."""

import functools
import inspect
import math
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from lockstep._arrays import dtype_name, library_named
from lockstep._declaring import AMENDABLE, Operation, Tolerance, exact
from lockstep._failure import Failure
from lockstep._forms import BadResult
from lockstep._kernel import Kernel
from lockstep._reference import Function, as_list, in_precision
from lockstep._schema import Schema, Unsupported
from lockstep._tracing import run_on_tensors

_PATTERN = re.compile(r"(?:(\w+)\s*:\s*)?(\w+)\s*(?:\[\s*([^\]]*?)\s*\])?")
#: Gradients are linear in these, so larger ones would show nothing but overflow.
_UPSTREAM_VALUES = (-1, 1)
#: For an output of any shape, so many upstream values are drawn and repeated. A prime fits no block or row.
_REPEATED = 251


class _Tensor(NamedTuple):
    name: str
    dtype: str
    axes: str

    def __str__(self) -> str:
        return f"{self.name}: {self.dtype}[{self.axes}]"


class _Derivatives(NamedTuple):
    gradients: list[Any]  #: None for an input that autograd did not reach.
    attached: list[int]  #: The outputs that it could start from.


def _read(signature: str, schema: Schema) -> tuple[list[_Tensor], list[_Tensor]]:
    """The inputs and outputs of a signature that the harness has accepted."""
    inputs, outputs = ([*map(_Tensor._make, _PATTERN.findall(side))] for side in signature.split("->"))
    for output, source in schema.in_place.items():
        outputs[output] = inputs[source]
    return inputs, outputs


def _taking(function: Function, keywords: Iterable[inspect.Parameter]) -> Function:
    """The harness reads from a function's parameters which attributes it gets."""
    wrapper: Any = functools.partial(function)
    arrays = inspect.Parameter("__arrays", inspect.Parameter.VAR_POSITIONAL)
    wrapper.__signature__ = inspect.Signature([arrays, *(each.replace(kind=each.KEYWORD_ONLY) for each in keywords)])
    return wrapper  # type: ignore[no-any-return]


def _keywords_of(function: Function, positional: int) -> list[inspect.Parameter]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # A built-in function does not tell.
        return []
    return [
        each
        for place, each in enumerate(parameters)
        if each.kind is each.KEYWORD_ONLY or (each.kind is each.POSITIONAL_OR_KEYWORD and place >= positional)
    ]


def _repeated(values: Any, shape: Sequence[int]) -> Any:
    size = math.prod(shape)
    return values.repeat(-(-size // len(values)))[:size].reshape(shape)


def _without_repeats(tensor: Any) -> Any:
    """A broadcast tensor cannot be written to."""
    return tensor[tuple(slice(1) if stride == 0 else slice(None) for stride in tensor.stride())]


def _for_reference(arrays: Sequence[Any]) -> list[Any]:
    """From a kernel's. The floats match those that a reference makes without naming a dtype."""
    floats = library_named("torch").module.get_default_dtype()
    return [each.to("cpu", floats if each.is_floating_point() else each.dtype) for each in arrays]


def _jittered(arrays: Sequence[Any], share: float) -> list[Any]:
    torch = library_named("torch").module
    noise = functools.partial(torch.randn, generator=torch.Generator().manual_seed(0))
    return [
        each + share * (abs(each) + 1e-3) * noise(each.shape) if each.is_floating_point() else each for each in arrays
    ]


class Backward:
    """`operation` takes the forward pass's inputs and then the upstream gradients, and gives the inputs' gradients."""

    def __init__(self, forward: Operation, names: Collection[str]) -> None:
        """Without names of inputs, all floats are differentiated; without names of outputs, all floats count."""
        self._forward, self._schema = forward, Schema(forward.name)
        self._inputs, self._outputs = _read(forward.signature, self._schema)
        floats = {each.name for each in self._inputs + self._outputs if each.name and self._float_dtypes(each.dtype)}
        if unknown := sorted(set(names) - floats):
            raise ValueError(
                f"grad names {unknown[0]}, but the floats of {forward.name} are {', '.join(sorted(floats))}"
            )
        self._sources = self._chosen(self._inputs, set(names) & {each.name for each in self._inputs})
        names_an_output = set(names) - {each.name for each in self._inputs}
        self._targets = self._chosen(self._outputs, names if names_an_output else ())
        if not self._sources or not self._targets:
            raise ValueError(f"{forward.name} has no gradient: that takes a float input and a float output")
        self._reference_in = functools.cache(functools.partial(in_precision, forward.reference))
        self.operation = self._declare()

    def kernel(self, forward: Kernel) -> Kernel:
        absent = self._schema.attributes.keys() - Schema(self.operation.name).attributes.keys()
        # The reference's are needed to explain a missing gradient. Asking for others would make them vary.
        names = (forward.keywords | self._always_given()) - absent
        keywords = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names)
        function = _taking(functools.partial(self._run_kernel, forward), keywords)
        given = {key: value for key, value in forward.given.items() if key not in absent and key not in AMENDABLE}
        return Kernel(self.operation, function, forward.algorithm, "torch", forward.strict, given)

    def restate(self, failure: Failure, forward: Kernel) -> None:
        """In the user's terms: each upstream gradient in the shape of its output, and the kernel's own attributes."""
        inputs = failure.inputs[: len(self._inputs)]
        if inputs and any(self._outputs[place].axes == "..." for place in self._targets):
            outputs = self._reference_outputs(_for_reference(inputs), failure.attrs)
            failure.inputs = (*inputs, *self._upstream(failure.inputs, outputs))
        failure.attrs = {name: value for name, value in failure.attrs.items() if name in forward.keywords}

    def _float_dtypes(self, dtype: str) -> list[str]:
        limit = self._forward.limits.get(dtype, "float32") if dtype[0].isupper() else dtype
        names = map(dtype_name, limit if isinstance(limit, list | tuple | set) else [limit])
        return [name for name in names if "float" in name]

    def _chosen(self, tensors: list[_Tensor], names: Collection[str]) -> list[int]:
        floats = (place for place, each in enumerate(tensors) if self._float_dtypes(each.dtype))
        return [place for place in floats if not names or tensors[place].name in names]

    def _declare(self) -> Operation:
        forward = self._forward
        upstream = [
            _Tensor(f"upstream_{name or place}", dtype, str(_REPEATED) if axes == "..." else axes)
            for place, (name, dtype, axes) in enumerate(self._outputs)
            if place in self._targets
        ]
        gradients = [self._inputs[place]._replace(name=f"grad_{self._inputs[place].name}") for place in self._sources]
        signature = " -> ".join(", ".join(map(str, side)) for side in (self._inputs + upstream, gradients))

        variables = {each.dtype for each in upstream + gradients} & forward.limits.keys()
        limits = forward.limits | {name: self._float_dtypes(name) for name in variables}
        requires = list(forward.requires)
        # An output without a gradient may have had an axis or a dtype variable of its own.
        for name in self._schema.attributes.keys() - set(re.findall(r"\w+", signature)):
            if self._schema.attributes[name].kind == "dtype":
                limits.pop(name, None)
            elif self._schema.attributes[name].is_size:
                limits.setdefault(name, range(257))
                requires.append(f"{name} >= 0")

        # A predicate speaks of the forward pass, and the gradient of an exact gather is a sum, which rounds.
        is_given = isinstance(forward.judge, Tolerance) and forward.judge != exact
        return Operation(
            signature,
            _taking(self._run_reference, _keywords_of(forward.reference, forward.input_count)),
            name=f"{forward.name}_backward",
            array="torch",
            values=forward.values | {each.name: _UPSTREAM_VALUES for each in upstream},
            requires=sorted(requires),
            judge=forward.judge if is_given else None,
            prepare=forward.prepare and _taking(self._prepare, _keywords_of(forward.prepare, forward.input_count)),
            tf32=forward.tf32,
            accumulator=forward.accumulator,
            limits=limits,
        )

    def _prepare(self, *arrays: Any, **keywords: Any) -> list[Any]:
        assert self._forward.prepare is not None
        inputs = [each if self._forward.array == "torch" else each.numpy() for each in arrays[: len(self._inputs)]]
        return [*(as_list(self._forward.prepare(*inputs, **keywords)) or inputs), *arrays[len(inputs) :]]

    def _always_given(self) -> set[str]:
        """The reference's parameters that have one value in a case whether or not the kernel asks for them."""
        attributes, limits = self._schema.attributes, self._forward.limits
        return {
            name
            for name in self._forward.parameters.keys() & attributes.keys()
            if attributes[name].is_size
            or attributes[name].is_derived
            or isinstance(limits.get(name), int | float | str)
        }

    def _with_those_in_place(self, result: Any, inputs: Sequence[Any]) -> list[Any]:
        outputs = as_list(result)
        if len(outputs) + len(self._schema.in_place) == len(self._outputs):
            for output, source in sorted(self._schema.in_place.items()):
                outputs.insert(output, inputs[source])
        if len(outputs) != len(self._outputs):
            raise BadResult(f"it returned {len(outputs)} arrays, not {len(self._outputs)}")
        return outputs

    def _reference_outputs(self, inputs: Sequence[Any], attrs: dict[str, Any]) -> list[Any]:
        keywords = {name: value for name, value in attrs.items() if name in self._forward.parameters}
        reference = self._reference_in(dtype_name(library_named("torch").module.get_default_dtype()))

        def call(*arrays: Any) -> list[Any]:
            return self._with_those_in_place(reference(*arrays, **keywords), arrays)

        copies = [each.clone() for each in inputs]
        return call(*copies) if self._forward.array == "torch" else run_on_tensors(call, copies)

    def _upstream(self, arrays: Sequence[Any], outputs: Sequence[Any]) -> list[Any]:
        return [
            _repeated(given, getattr(outputs[place], "shape", ())) if self._outputs[place].axes == "..." else given
            for place, given in zip(self._targets, arrays[len(self._inputs) :], strict=True)
        ]

    def _differentiate(self, arrays: Sequence[Any], outputs_of: Function) -> _Derivatives:
        torch = library_named("torch").module
        inputs = [
            each.detach().requires_grad_(place in self._sources)
            for place, each in enumerate(arrays[: len(self._inputs)])
        ]
        sources = [inputs[place] for place in self._sources]
        with torch.enable_grad():
            outputs = outputs_of(inputs)
        upstream = dict(zip(self._targets, self._upstream(arrays, outputs), strict=True))
        attached = [place for place in self._targets if getattr(outputs[place], "requires_grad", False)]
        if not attached:
            return _Derivatives([None] * len(sources), [])
        gradients = torch.autograd.grad(
            [outputs[place] for place in attached],
            sources,
            [upstream[place].to(outputs[place]) for place in attached],
            allow_unused=True,
        )
        return _Derivatives(list(gradients), attached)

    def _or_zeros(self, gradients: Sequence[Any], arrays: Sequence[Any]) -> list[Any]:
        sources = (arrays[place] for place in self._sources)
        return [
            source.new_zeros(source.shape) if gradient is None else gradient.detach().clone()
            for gradient, source in zip(gradients, sources, strict=True)
        ]

    def _run_reference(self, *arrays: Any, **attrs: Any) -> list[Any]:
        torch = library_named("torch").module
        is_nudged = torch._C._len_torch_dispatch_stack() > 0
        # Where several answers are valid, each has its own gradient, and the slightest move changes it.
        if callable(self._forward.judge) and not is_nudged:
            above, below = (self._true_gradients(_jittered(arrays, share), attrs) for share in (1e-10, -1e-10))
            if any((one - other).norm() > 1e-6 * one.norm() for one, other in zip(above, below, strict=True)):
                raise Unsupported("the inputs tie, so there is no one gradient")
        return self._true_gradients(arrays, attrs)

    def _true_gradients(self, arrays: Sequence[Any], attrs: dict[str, Any]) -> list[Any]:
        found = self._differentiate(arrays, lambda inputs: self._reference_outputs(inputs, attrs))
        if not found.attached and all(each.numel() for each in arrays):
            raise TypeError("autograd finds no way from the reference's inputs to its outputs")
        return self._or_zeros(found.gradients, arrays)

    def _run_kernel(self, forward: Kernel, /, *arrays: Any, **attrs: Any) -> list[Any]:
        def outputs_of(leaves: list[Any]) -> list[Any]:
            written = self._schema.in_place.values()  # Autograd lets nobody write to a leaf.
            inputs = [each.clone() if place in written else each for place, each in enumerate(leaves)]
            keywords = {name: value for name, value in attrs.items() if name in forward.keywords}
            return self._with_those_in_place(forward.function(*inputs, **keywords), inputs)

        # A backward pass may reuse the memory of what it is given. It gets the harness's own buffers all the
        # same, whose surroundings are watched, and they are put right afterwards.
        originals = [_without_repeats(each).clone() for each in arrays]
        found = self._differentiate(arrays, outputs_of)
        gradients = self._or_zeros(found.gradients, arrays)
        for each, original in zip(arrays, originals, strict=True):
            _without_repeats(each).copy_(original)
        if found.attached != self._targets or any(gradient is None for gradient in found.gradients):
            self._refuse_gaps(found, arrays, attrs)
        return gradients

    def _refuse_gaps(self, found: _Derivatives, arrays: Sequence[Any], attrs: dict[str, Any]) -> None:
        """What autograd leaves out counts as 0, which is right only where the reference agrees."""
        due = self._differentiate(_for_reference(arrays), lambda inputs: self._reference_outputs(inputs, attrs))
        needed = [gradient is not None and bool(gradient.any()) for gradient in due.gradients]
        if not any(needed):
            return
        if not found.attached:
            raise BadResult("it is not differentiable: no output has a grad_fn; call it in a torch.autograd.Function")
        for place in sorted(set(due.attached) - set(found.attached)):
            name = self._outputs[place].name or f"output {place}"
            raise BadResult(f"{name} has no grad_fn; if that is meant, name the outputs that have one in grad=[...]")
        for place, gradient, is_needed in zip(self._sources, found.gradients, needed, strict=True):
            if gradient is None and is_needed:
                name = self._inputs[place].name
                raise BadResult(f"grad_{name} is None; if that is meant, name the inputs that get one in grad=[...]")


@functools.cache
def _backward(operation: Operation, names: frozenset[str]) -> Backward:
    return Backward(operation, names)


def backward_of(kernel: Kernel) -> Backward:
    """The algorithms of one operation share it."""
    if kernel.operation is None:
        raise ValueError(f"grad= is for declared operations, and {kernel.op} is built in; see lockstep.operation")
    if kernel.array != "torch":
        raise ValueError('grad= needs array="torch", since autograd runs the backward pass')
    if "out" in kernel.keywords:
        raise TypeError("grad= needs a function that returns its outputs, since autograd cannot follow them into out")
    names = () if kernel.grad is True else [kernel.grad] if isinstance(kernel.grad, str) else kernel.grad
    return _backward(kernel.operation, frozenset(names or ()))
