"""Making the graph of pairs. The package's docstring has the idea."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from paseo_protocol.compat.inclusion.conditions import keyword_of, unmet
from paseo_protocol.compat.inclusion.containers import Objects, compare_arrays
from paseo_protocol.compat.inclusion.graph import Gap, Link, Pair, Reader, TwoStages
from paseo_protocol.compat.inclusion.overlap import are_disjoint, is_empty
from paseo_protocol.compat.inclusion.scalars import holds_type, number_gaps, string_gaps
from paseo_protocol.compat.inclusion.unions import (
    Option,
    as_read,
    cases,
    is_catch_all,
    options,
    sure_tags,
    with_field,
    without_catch_all,
    written_leaves,
)
from paseo_protocol.compat.inclusion.witnesses import Filler, reads
from paseo_protocol.files import InputError
from paseo_protocol.schema.documents import Place
from paseo_protocol.schema.fingerprints import Fingerprints
from paseo_protocol.schema.model import Schema
from paseo_protocol.schema.protocol import tagged_branches
from paseo_protocol.schema.sameness import Sameness
from paseo_protocol.schema.samples import interleave
from paseo_protocol.schema.shapes import (
    Anything,
    Array,
    Constants,
    Field,
    Leaf,
    Number,
    Object,
    Shape,
    String,
    Union,
    leaves,
    tag_values,
)
from paseo_protocol.schema.validation import STRICT
from paseo_protocol.schema.values import TYPES, Json, identity, show, type_of

PAIR_LIMIT = 2_000_000
_SPLITS = 2000
"""How many cases one comparison may split writers into. Past that, a hard union is left unproven."""
_VALUES_SHOWN = 5

_Parts = Iterator[Gap | Link | None]


class Comparison:
    """Remembers every pair, so one of these serves many schemas that share parts."""

    def __init__(self, *, lenient: bool = True, prints: Fingerprints | None = None) -> None:
        """Without `lenient`, readers are held to their schemas at `x-lenient` places too."""
        self.lenient = lenient
        self.prints = prints or Fingerprints()
        self.filler = Filler()
        self._sameness = Sameness(self.prints)
        self._pairs: dict[tuple[Shape, Reader, Union | None], Pair] = {}
        self._splits = _SPLITS

    def root(self, writer: Schema, reader: Schema) -> Pair:
        return self.pair(writer.written_shape, as_read(reader, lenient=self.lenient))

    def link(
        self, writer: Schema, reader: Schema, step: str | None, wrap: Callable[[Json], Iterable[Json]]
    ) -> Link | None:
        if (self.lenient and reader.lenient) or self._sameness.of(writer, reader):
            return None
        return Link(self.root(writer, reader), step, wrap)

    def pair(self, writer: Shape, reader: Reader, within: Union | None = None) -> Pair:
        """`within` is the writer's union, if `writer` is one of its leaves."""
        key = (writer, reader, within)
        if key not in self._pairs:
            if len(self._pairs) > PAIR_LIMIT:
                raise InputError(f"the schemas take more than the limit of {PAIR_LIMIT:,} steps to compare")
            pair = self._pairs[key] = Pair(writer, reader)
            if not self._same(writer, reader):
                for part in self._parts(pair, within):
                    if isinstance(part, Gap):
                        pair.gaps.append(part)
                    elif part is not None:
                        pair.links.append(part)
        return self._pairs[key]

    def _same(self, writer: Shape, reader: Reader) -> bool:
        return not isinstance(reader, TwoStages) and self._sameness.of_shapes(writer, reader)

    def _parts(self, pair: Pair, within: Union | None) -> _Parts:
        writer, reader = pair.writer, pair.reader
        if isinstance(writer, Union | Constants):
            return self._several(writer, reader)
        if is_empty(writer) or (isinstance(reader, Anything) and self._meets(writer, reader)):
            return iter(())
        if isinstance(writer, Anything):
            return iter([Link(self.pair(self._every_type(writer), reader))])
        if isinstance(reader, TwoStages):
            return self._two_stages(pair, writer, reader)
        if not any(holds_type(leaf, _kind(writer)) for leaf in self._leaves(reader)):
            return iter([self._wrong_type([writer], reader)])
        if isinstance(writer, String):
            return string_gaps(writer, reader, partial(self._meets, writer))
        if isinstance(writer, Number):
            return number_gaps(writer, reader, partial(self._meets, writer))
        if isinstance(reader, Union) or (within is not None and _tags_differ(writer, reader, within.tag)):
            return self._choose(writer, reader, within)
        return self._leaf(writer, reader)

    def _several(self, writer: Union | Constants, reader: Reader) -> _Parts:
        """Each leaf of the writer by itself, except that one cause is one gap."""
        within = writer if isinstance(writer, Union) else None
        theirs = self._leaves(reader)
        kinds = {kind for kind in TYPES if any(holds_type(leaf, kind) for leaf in theirs)}
        strays: dict[str, list[Leaf]] = {}
        for leaf in written_leaves(writer):
            if isinstance(leaf, Constants):
                yield from self._constants(leaf, writer, reader)
            elif self._has_twin(leaf, reader) or self._is_never_sent(leaf, within):
                continue
            elif isinstance(leaf, Anything) or _kind(leaf) in kinds:
                yield Link(self.pair(leaf, reader, within))
            else:
                strays.setdefault(_kind(leaf), []).append(leaf)
        yield from (self._wrong_type(group, reader) for group in strays.values())
        if (ours := without_catch_all(writer)) and (others := without_catch_all(reader)):
            yield Link(self.pair(ours, others), caught=True)

    def _is_never_sent(self, leaf: Leaf, within: Union | None) -> bool:
        return is_empty(leaf) or (not isinstance(leaf, Object) and self._is_excluded(leaf, within))

    def _has_twin(self, leaf: Leaf, reader: Reader) -> bool:
        """The usual case, and a quick one: the reader's only branch for this tag is the very same."""
        if not (isinstance(leaf, Object) and isinstance(reader, Union) and reader.tag in leaf.required):
            return False
        tags = tag_values(leaf, reader.tag) or ()
        branches = reader.by_tag.get(tags[0], ()) if len(tags) == 1 and not reader.conditions else ()
        return len(branches) == 1 and self._same(leaf, as_read(branches[0], lenient=self.lenient))

    def _constants(self, leaf: Constants, writer: Shape, reader: Reader) -> Iterator[Gap]:
        refused: dict[str, list[Json]] = {}
        for value in leaf.values:
            if not reads(reader, value) and STRICT.fault_in(writer, value) is None:
                refused.setdefault(type_of(value), []).append(value)
        for kind, values in refused.items():
            theirs = next((other.place for other in self._leaves(reader) if holds_type(other, kind)), None)
            more = f" or {len(values) - _VALUES_SHOWN} more" if len(values) > _VALUES_SHOWN else ""
            does = f"send {' or '.join(map(show, values[:_VALUES_SHOWN]))}{more}"
            rule = "value-unknown" if theirs else "type-mismatch"
            yield Gap(rule, does, "refuses", values.__iter__, leaf.place, theirs or self._main_place(reader))

    def _wrong_type(self, group: list[Leaf], reader: Reader) -> Gap:
        def values() -> Iterator[Json]:
            return interleave(self.filler.probing(leaf, []) for leaf in group)

        does = f"send {'an' if _kind(group[0])[0] in 'ao' else 'a'} {_kind(group[0])}"
        return Gap("type-mismatch", does, "refuses", values, group[0].place, self._main_place(reader))

    def _leaf(self, writer: Object | Array, reader: Leaf) -> _Parts:
        if isinstance(writer, Object) and isinstance(reader, Object):
            yield from Objects(self, writer, reader).compare()
        elif isinstance(writer, Array) and isinstance(reader, Array):
            yield from compare_arrays(self, writer, reader)
        elif isinstance(reader, Constants):
            values = partial(self.filler.probing, writer, [])
            does = f"send an {_kind(writer)} that is not one of those listed"
            yield Gap("value-unknown", does, "refuses", values, writer.place, reader.place)
        for condition in unmet(writer, reader, self.prints):
            values = partial(self.filler.probing, writer, [Schema.of(condition)])
            does = f"send an {_kind(writer)} that fails the condition `{keyword_of(condition)}`"
            yield Gap("condition-unmet", does, "refuses", values, None, condition.place)

    def _choose(self, writer: Object | Array, reader: Shape, within: Union | None) -> _Parts:
        """Link the writer to the branch of the reader that takes it, or else to the one that was meant to."""
        found = options(reader, writer, lenient=self.lenient)
        tag = (reader.tag if isinstance(reader, Union) else None) or (within.tag if within else None)
        found = [
            o for o in found if holds_type(o.leaf, _kind(writer)) and not _tags_differ(writer, o.leaf, tag)
        ]
        if not found:
            does = f"send the branch {_label(writer, tag, reader)}"
            yield Gap(
                "branch-unknown",
                does,
                "does not know",
                partial(self.filler.probing, writer, []),
                writer.place,
                None,
            )
            return
        possible = found
        if len(found) > 1:
            found.sort(key=lambda option: self._likeness(writer, option.leaf), reverse=True)
            possible = [o for o in found if not are_disjoint(writer, Schema.having(o.leaf))]
        for option in possible if len(possible) > 1 else ():
            pair = self.pair(writer, option.reader)
            if pair.is_clean() and not self._overlaps(writer, option, within):
                yield Link(pair, counterpart=option is found[0] and not is_catch_all(option.leaf, reader))
                return
        if (
            len(possible) > 1
            and isinstance(writer, Object)
            and (pieces := self._split(writer, possible, tag))
        ):
            yield from (Link(self.pair(piece, reader, within)) for piece in pieces)
            return
        best = (possible or found)[0]
        yield Link(self.pair(writer, best.reader), counterpart=not is_catch_all(best.leaf, reader))
        if rivals := self._overlaps(writer, best, within):
            values = partial(self.filler.probing, writer, rivals)
            does = "send a value that fits several branches of a `oneOf`"
            yield Gap("branches-overlap", does, "refuses", values, writer.place, rivals[0].place)

    def _likeness(self, writer: Leaf, other: Leaf) -> tuple[bool, bool, float]:
        alike = 0.0
        if isinstance(writer, Object) and isinstance(other, Object):
            shared = writer.fields.keys() & other.fields.keys()
            same = [
                k for k in shared if self._same(writer.fields[k].schema.shape, other.fields[k].schema.shape)
            ]
            alike = (1 + len(shared) + len(same)) / (1 + len({*writer.fields, *other.fields}))
        return self._same(writer, other), writer.name is not None and writer.name == other.name, alike

    def _split(self, writer: Object, possible: list[Option], tag: str | None) -> list[Object] | None:
        """The writer case by case, on a key that decides between the reader's branches."""
        branches = [Schema.having(option.leaf) for option in possible]
        for key in sorted(writer.fields, key=lambda key: key != tag) if self._splits > 0 else ():
            pieces = cases(writer, key)
            if len(pieces) > 1 and any(
                are_disjoint(piece, branch) for piece in pieces for branch in branches
            ):
                self._splits -= len(pieces)
                return pieces
        return None

    def _overlaps(self, writer: Leaf, option: Option, within: Union | None) -> list[Schema]:
        """The rival branches that a value might fit too, unless the writer's own `oneOf` then forbids it."""
        rivals = [rival for rival in option.rivals if not are_disjoint(writer, rival)]
        forbidden = {self.prints.of(own) for own in self._own_rivals(writer, within)} if rivals else set()
        return [
            rival
            for rival in rivals
            if self.prints.of(rival) not in forbidden
            and not self._is_excluded(_also(writer, rival), within, writer)
        ]

    def _own_rivals(self, leaf: Leaf, within: Union | None) -> tuple[Schema, ...]:
        """Only if the leaf occurs once: elsewhere in the union it might have other rivals."""
        if within is None or not any(union.exclusive for union in _unions_in(within)):
            return ()
        own = [option for option in options(within, leaf, lenient=False) if option.leaf.place == leaf.place]
        own = [option for option in own if option.leaf is leaf] or own
        return own[0].rivals if len(own) == 1 else ()

    def _is_excluded(self, values: Leaf, within: Union | None, leaf: Leaf | None = None) -> bool:
        """Whether these values of a leaf all fit another branch of its `oneOf`, and so are never sent."""
        rivals = self._own_rivals(leaf or values, within) if self.lenient else ()
        return any(self._strict.pair(values, as_read(rival, lenient=False)).is_clean() for rival in rivals)

    @cached_property
    def _strict(self) -> Comparison:
        # A comparison of its own: pairs that are still being made here must not count as clean there.
        return Comparison(lenient=False, prints=self.prints)

    def _two_stages(self, pair: Pair, writer: Leaf, reader: TwoStages) -> _Parts:
        tag = str(reader.second.tag)
        sent = sure_tags(writer, tag)
        if sent is None or not reader.second.by_tag.keys() >= set(sent):
            yield Link(self.pair(writer, reader.first), counterpart=sent is None)
            if sent is not None:
                does = f"send the payload {_label(writer, tag, reader.second)}"
                pair.remarks.append(
                    Gap("payload-unknown", does, "does not parse further", tuple, writer.place, None)
                )
        if not isinstance(writer, Object):
            return
        if tag not in writer.required and not all(
            tag in leaf.required for leaf in leaves(reader.first) if isinstance(leaf, Object)
        ):
            nothing = Field(Schema.having(Constants(place=writer.place, values=())), required=False)
            yield Link(self.pair(with_field(writer, tag, nothing), reader.second))
        for value in {identity(value): value for _, value, _ in tagged_branches(reader.second)}.values():
            if writer.sends(tag) and all(STRICT.accepts(member, value) for member in writer.members(tag)):
                only = Field(Schema.having(Constants(place=writer.place, values=(value,))), required=True)
                piece = writer if sent is not None and len(sent) == 1 else with_field(writer, tag, only)
                yield Link(self.pair(piece, reader.second))

    def _meets(self, writer: Leaf, reader: Leaf) -> bool:
        return not unmet(writer, reader, self.prints)

    def _leaves(self, reader: Reader) -> list[Leaf]:
        if reader not in self._leaves_of:
            shape = reader.first if isinstance(reader, TwoStages) else reader
            found = list(leaves(shape))
            if self.lenient and any(b.lenient for union in _unions_in(shape) for b in union.branches):
                found.append(Anything(place=shape.place))
            self._leaves_of[reader] = found
        return self._leaves_of[reader]

    @cached_property
    def _leaves_of(self) -> dict[Reader, list[Leaf]]:
        return {}

    def _main_place(self, reader: Reader) -> Place | None:
        found = self._leaves(reader)
        return next((f.place for f in found if not (isinstance(f, Constants) and f.values == (None,))), None)

    def _every_type(self, writer: Anything) -> Union:
        if writer not in self._types_of:
            place, conditions, anything = (
                writer.place,
                writer.conditions,
                Schema.having(self._anything(writer)),
            )
            scalars = Constants(
                place=place, values=tuple(v for v in (None, True, False) if not STRICT.fault_in(writer, v))
            )
            typed: list[Shape] = [
                String(place=place, conditions=conditions),
                Number(place=place, conditions=conditions),
                scalars,
                Array(place=place, items=anything, conditions=conditions),
                Object(place=place, fields={}, rest=anything, other_keys="entries", conditions=conditions),
            ]
            self._types_of[writer] = Union(place=place, branches=tuple(map(Schema.having, typed)))
        return self._types_of[writer]

    @staticmethod
    def _anything(writer: Anything) -> Anything:
        return replace(writer, conditions=()) if writer.conditions else writer

    @cached_property
    def _types_of(self) -> dict[Anything, Union]:
        return {}


def _kind(leaf: Leaf) -> str:
    return type(leaf).__name__.lower()


def _tags_differ(writer: Leaf, reader: Leaf, tag: str | None) -> bool:
    ours = sure_tags(writer, tag)
    theirs = tag_values(reader, str(tag)) if ours is not None and isinstance(reader, Object) else None
    return ours is not None and theirs is not None and set(ours).isdisjoint(theirs)


def _label(writer: Leaf, tag: str | None, reader: Shape) -> str:
    """A branch by its tags, as in `type: "tool_call", status: "paused"`."""
    keys = dict.fromkeys([tag, *(union.tag for union in _unions_in(reader))])
    fields = (
        {key: writer.fields[key] for key in writer.required if key in keys}
        if isinstance(writer, Object)
        else {}
    )
    tags = {
        key: shape.values
        for key, field in fields.items()
        if isinstance(shape := field.schema.shape, Constants)
    }
    return ", ".join(f"{key}: {' or '.join(map(show, values))}" for key, values in tags.items()) or str(
        writer.name
    )


def _unions_in(shape: Shape) -> Iterator[Union]:
    seen, pending = set(), [shape]
    while pending:
        if isinstance(union := pending.pop(), Union) and union not in seen:
            seen.add(union)
            yield union
            pending += [branch.shape for branch in union.branches]


def _also(writer: Leaf, rival: Schema) -> Leaf:
    """The writer's values that have the keys which a rival requires."""
    if not isinstance(writer, Object) or not isinstance(rival.shape, Object) or rival.lenient:
        return writer
    needed = {key: Field(writer.members(key)[0], required=True) for key in rival.shape.required}
    return replace(writer, fields=writer.fields | needed)
