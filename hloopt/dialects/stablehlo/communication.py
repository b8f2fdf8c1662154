"""Ops that talk to other devices or to the host. Every one stays, and keeps its order."""

from collections.abc import Sequence
from typing import ClassVar

from hloopt.core import types
from hloopt.core.attributes import Dense
from hloopt.core.codecs import ANY, BOOL, DENSE, FLAG, INT, STRING, list_of
from hloopt.core.fields import Body, Operand, Operands, Prop, optional
from hloopt.core.interning import spell
from hloopt.core.nodes import ANY_EFFECT, Value, spell_types, types_of
from hloopt.core.types import DYNAMIC, Type
from hloopt.dialects.stablehlo.base import TOKEN, HloOp, Return, scalar
from hloopt.dialects.stablehlo.control import AnyValues
from hloopt.dialects.stablehlo.records import CHANNEL, PAIRS
from hloopt.dialects.stablehlo.reduction import Reducing


class _DeviceId(HloOp):
    syntax = "$attrs : $type(result)"
    evaluable = False

    def infer(self) -> Sequence[Type]:
        return [scalar(types.integer(32, "ui"))]


class PartitionId(_DeviceId):
    name = "stablehlo.partition_id"


class ReplicaId(_DeviceId):
    name = "stablehlo.replica_id"


class Communication(HloOp):
    effects = ANY_EFFECT
    may_trap = True


class Collective(Communication):
    """Unless it says otherwise, each result has its operand's type."""

    needs_devices = True
    inputs = Operands()
    channel_handle = optional(CHANNEL)
    result_count: ClassVar[int | None] = None

    def infer(self) -> Sequence[Type]:
        return types_of(self.args)


class _InGroups(Collective):
    replica_groups = Prop(ANY)
    """A table of ids padded with -1, or axes of a mesh."""
    padded: ClassVar[bool] = True
    """Whether its groups may differ in size."""

    def constrain(self) -> None:
        self.need(self.args, "at least one operand")
        if "use_global_device_ids" in self.properties:
            channel = self.channel_handle
            self.need(channel and channel.handle >= 0, "a channel to use global device ids")
        if not isinstance(groups := self.replica_groups, Dense):
            mesh = groups is None or spell(groups).startswith("#stablehlo.")
            self.need(mesh, "a table of ids or the axes of a mesh as replica_groups")
            return
        table = len(types.shape_of(groups.type)) == 2 and types.element_of(groups.type) is types.i64
        self.need(table, "replica_groups of type tensor<NxMxi64>")
        ids = groups.array[:2, :2] if groups.is_splat else groups.array
        members = (ids[ids != -1] if self.padded else ids.ravel()).tolist()
        self.need(len(set(members)) == len(members), "each replica at most once in its groups")
        self.need(min(members, default=0) >= 0, "replica ids that are not negative")
        self.need(members or "use_global_device_ids" not in self.properties, "groups of global ids")
        if not isinstance(self, CollectiveBroadcast):
            self.need(max(members, default=-1) < len(members), "every replica in one of its groups")

    def _resized(self, sizes: dict[int, int]) -> list[Type]:
        return [
            types.tensor([sizes.get(d, size) for d, size in enumerate(v.shape)], v.element)
            for v in self.args
        ]

    def _check_multiple(self, name: str, dimension: int, large: Value, small: Value) -> None:
        self.need_dimensions(name, [dimension], min(large.rank, small.rank))
        whole, part = large.shape[dimension], small.shape[dimension]
        divides = DYNAMIC in (whole, part) or (part > 0 and whole % part == 0)
        self.need(divides, f"one size in {name} to be a multiple of the other")


class AllGather(_InGroups):
    name = "stablehlo.all_gather"
    all_gather_dim = Prop(INT)
    use_global_device_ids = Prop(FLAG, False, elide=True)

    def infer(self) -> Sequence[Type]:
        return self._resized({self.all_gather_dim: DYNAMIC})

    def constrain(self) -> None:
        super().constrain()
        for value, result in zip(self.args, self.results):
            self._check_multiple("all_gather_dim", self.all_gather_dim, result, value)


class AllReduce(_InGroups, Reducing):
    name = "stablehlo.all_reduce"
    use_global_device_ids = Prop(FLAG, False, elide=True)
    computation = Body()

    def infer(self) -> Sequence[Type]:
        return [self._combined(value.shape)[0] for value in self.args]

    def constrain(self) -> None:
        super().constrain()
        for value in self.args:
            self._check_reducer([value])


class _Rooted(_InGroups):
    has_dynamic_root = Prop(FLAG, False, elide=True)
    """Whether the last operand holds the root of each other one."""

    @property
    def data(self) -> Sequence[Value]:
        return self.args[:-1] if self.has_dynamic_root else self.args

    def infer(self) -> Sequence[Type]:
        return types_of(self.data)

    def constrain(self) -> None:
        super().constrain()
        if self.has_dynamic_root:
            roots = types.tensor([len(self.data)], types.i32)
            fits = self.data and self.args[-1].type is roots
            self.need(fits, f"data, and then their roots in a {spell(roots)}")


class CollectiveReduce(_Rooted, Reducing):
    name = "stablehlo.collective_reduce"
    replica_groups = optional(ANY)  # type: ignore[assignment]
    use_global_device_ids = Prop(FLAG, False, elide=True)
    computation = Body()

    def infer(self) -> Sequence[Type]:
        return [self._combined(value.shape)[0] for value in self.data]

    def constrain(self) -> None:
        super().constrain()
        for value in self.data:
            self._check_reducer([value])


class ReduceScatter(_InGroups, Reducing):
    name = "stablehlo.reduce_scatter"
    padded = False
    scatter_dimension = Prop(INT)
    use_global_device_ids = Prop(FLAG, False, elide=True)
    computation = Body()
    result_count = 1

    def infer(self) -> Sequence[Type]:
        return self._combined(types.shape_of(self._resized({self.scatter_dimension: DYNAMIC})[0]))

    def constrain(self) -> None:
        super().constrain()
        self._check_reducer(self.args)
        self._check_multiple("scatter_dimension", self.scatter_dimension, self.args[0], self.result)


class AllToAll(_InGroups):
    name = "stablehlo.all_to_all"
    padded = False
    split_dimension = Prop(INT)
    concat_dimension = Prop(INT)
    split_count = Prop(INT)

    def infer(self) -> Sequence[Type]:
        inferred, split, concat = [], self.split_dimension, self.concat_dimension
        for value in self.args:
            shape = list(value.shape)
            if shape[split] != DYNAMIC:
                shape[split] //= self.split_count
            if shape[concat] != DYNAMIC:
                shape[concat] *= self.split_count
            inferred.append(types.tensor(shape, value.element))
        return inferred

    def constrain(self) -> None:
        super().constrain()
        self.need(self.split_count > 0, "a positive split_count")
        if isinstance(groups := self.replica_groups, Dense) and 0 not in types.shape_of(
            groups.type
        ):
            self.need(
                types.shape_of(groups.type)[1] == self.split_count, "groups of split_count ids"
            )
        for value in self.args:
            self.need_dimensions("split_dimension", [self.split_dimension], value.rank)
            self.need_dimensions("concat_dimension", [self.concat_dimension], value.rank)
            size = value.shape[self.split_dimension]
            even = size == DYNAMIC or size % self.split_count == 0
            self.need(even, "a split_count that divides the size of split_dimension")


class CollectiveBroadcast(_Rooted):
    name = "stablehlo.collective_broadcast"
    padded = False


class CrossReplicaSum(_InGroups):
    name = "stablehlo.cross-replica-sum"
    result_count = 1


class CollectivePermute(Collective):
    name = "stablehlo.collective_permute"
    source_target_pairs = Prop(PAIRS)
    result_count = 1

    def constrain(self) -> None:
        for ids in zip(*self.source_target_pairs):
            self.need(min(ids) >= 0, "replica ids that are not negative")
            self.need(len(set(ids)) == len(ids), "distinct sources and distinct targets")


def _is_ranked_tensor(value: Value) -> bool:
    return types.is_tensor(value.type) and types.is_ranked(value.type)


class _Outgoing(Communication, AnyValues):
    inputs = Operands()
    token = Operand()

    def infer(self) -> Sequence[Type]:
        return [TOKEN]

    def constrain(self) -> None:
        self.need(self.token.type is TOKEN, "a token as its last operand")
        self.need(all(map(_is_ranked_tensor, self.inputs)), "ranked tensors before its token")


class _Incoming(Communication, AnyValues):
    token = Operand()
    result_count = None

    def constrain(self) -> None:
        self.need(self.token.type is TOKEN, "a token as its operand")
        self.need(self.results and self.results[-1].type is TOKEN, "a token as its last result")
        fits = all(map(_is_ranked_tensor, self.results[:-1]))
        self.need(fits, "ranked tensors before the token in its results")
        self.need(
            all(types.is_static(x.type) for x in self.results[:-1]), "results of static shape"
        )


class Outfeed(_Outgoing):
    name = "stablehlo.outfeed"
    needs_host = True
    outfeed_config = Prop(STRING, "")


class Infeed(_Incoming):
    name = "stablehlo.infeed"
    needs_host = True
    infeed_config = Prop(STRING, "")
    layout = optional(ANY)

    def constrain(self) -> None:
        super().constrain()
        if self.layout is not None:
            layouts = list_of(list_of(INT))
            self.need(layouts.accepts(self.layout), "a list of lists of integers as its layout")
            self.need_lengths(len(self.results) - 1, layout=layouts.decode(self.layout))


class _Transfer(HloOp):
    needs_devices = True
    channel_handle = Prop(CHANNEL)
    is_host_transfer = Prop(BOOL, False)
    source_target_pairs = optional(DENSE)
    host_channel: int
    """The type of channel for its direction between device and host."""

    def constrain(self) -> None:
        super().constrain()
        if self.is_host_transfer:
            fits = self.channel_handle.type == self.host_channel
            self.need(fits, f"a channel of type {self.host_channel} to reach the host")
        else:
            self.need(self.channel_handle.type == 1, "a channel of type 1 to reach a device")


class Send(_Transfer, _Outgoing):
    name = "stablehlo.send"
    host_channel = 2


class Recv(_Transfer, _Incoming):
    name = "stablehlo.recv"
    host_channel = 3


def _future(values: Sequence[Value]) -> Type:
    return types.dialect_type(f"!stablehlo.future<{spell_types(values)}>")


class AsyncStart(Communication, AnyValues):
    name = "stablehlo.async_start"
    needs_devices = True
    inputs = Operands()
    body = Body()
    ends_with = (Return,)

    def infer(self) -> Sequence[Type]:
        return [_future(self.block.last.args)]

    def constrain(self) -> None:
        self.need(len(self.block.contents()) == 2, "one op in its region, before the return")
        if self.block.args:
            self.need_signature(
                "region", self.body, types_of(self.args), types_of(self.block.last.args)
            )


class AsyncDone(Communication, AnyValues):
    name = "stablehlo.async_done"
    needs_devices = True
    operand = Operand()
    result_count = None

    def constrain(self) -> None:
        awaited = _future(self.results)
        self.need(self.operand.type is awaited, f"an operand of type {spell(awaited)}")
