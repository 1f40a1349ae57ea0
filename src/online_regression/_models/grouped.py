"""One model for each key."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, repeat
from operator import not_
from typing import Any, Generic, Self, TypeVar, overload

from online_regression._columns import Batch
from online_regression._errors import StateError
from online_regression._models.ageing import AgeingModel
from online_regression._models.base import Mergeable, Missing, Model, Numbers
from online_regression._models.keys import Key, KeyCoder, checked_key, restored_key, stored_key
from online_regression._models.kinds import KINDS
from online_regression._models.online import OnlineRegression
from online_regression._numbers import Real, require_count
from online_regression._state import VERSION, Fields, require

M = TypeVar("M", bound=Model)
_NO_DEFAULT: Any = object()


class GroupedRegression(Mergeable, Mapping[Key, M], Generic[M]):
    """A mapping from key to model. A new group starts as a copy of the template, an `OnlineRegression` by default."""

    __slots__ = ("_groups", "_lock", "_template")
    _KIND = "grouped"

    @overload
    def __init__(self: GroupedRegression[OnlineRegression], template: None = None) -> None: ...
    @overload
    def __init__(self, template: M) -> None: ...
    def __init__(self, template: Any = None) -> None:
        if template is None:
            template = OnlineRegression()
        if not isinstance(template, Model):
            raise TypeError(f"the template must be a model, such as WindowedRegression(size=100), not {template!r}")
        self._template: Any = template.copy()
        if not self._template._state.is_untouched():
            raise ValueError("the template must be empty, or merged groups would count its observations twice")
        self._groups: dict[Key, Any] = {}
        self._lock = RLock()

    def update(self, key: Key, x: Real, y: Real, weight: Real = 1, *, at: Real | None = None) -> None:
        """Add one observation to the key's group. `at` is for groups that age by time."""
        key = checked_key(key)
        with self._lock:
            known = self._groups.get(key)
            model = self._template.copy() if known is None else known
            if at is None:
                model.update(x, y, weight)
            else:
                model._require_time(True)
                model.update(x, y, weight, at=at)
            if known is None and not model._state.is_untouched():
                self._groups[key] = model

    def update_many(
        self,
        keys: Iterable[Any],
        xs: Numbers,
        ys: Numbers,
        weights: Numbers | None = None,
        missing: Missing = "raise",
        workers: int = 1,
        *,
        at: Numbers | None = None,
    ) -> None:
        """Add columns of observations, each to the group of its key: all or nothing, and in one thread."""
        template = self._template
        template._require_time(at is not None)
        require_count("workers", workers)
        batch = Batch({"keys": keys, "x": xs, "y": ys, "weight": weights, "at": at}, missing)
        coder = KeyCoder(batch.sources["keys"][0], batch.skip)
        states: list[Any] = []
        for rows, part in batch:
            codes = coder.encode(part, rows.first_index)
            states += self._batch_states(coder.keys_from(len(states)), is_timed=at is not None)
            template._feed(rows, states, codes)
        keys = list(coder.codes)
        del coder  # with many groups, it is a quarter of the memory in use
        if any(state.is_untouched() for state in states):
            touched = [not state.is_untouched() for state in states]
            keys, states = list(compress(keys, touched)), list(compress(states, touched))
        self._append(keys, states)

    def _batch_states(self, keys: list[Key], is_timed: bool) -> Iterable[Any]:
        """An empty state for each key, with its group's clock."""
        if is_timed:
            return [self._groups.get(key, self._template)._batch_state() for key in keys]
        empty = self._template._batch_state()
        return map(type(empty).copy, repeat(empty, len(keys)))

    def merge(self, other: Self) -> None:
        """Add copies of another's groups, merging those whose key is here already."""
        self._require_same_kind(other)
        self._template._require_mergeable(other._template)
        with other._lock:
            clock = other._template._copy_state()
            keys, states = list(other._groups), [model._copy_state() for model in other._groups.values()]
        with self._lock:
            self._append(keys, states)
            self._template._append(clock)
            if getattr(self._template, "now", None) is not None:  # an advance of either side holds for all the groups
                for model in self._groups.values():
                    model._append(self._template._copy_state())

    def _append(self, keys: list[Key], states: list[Any]) -> None:
        """Take in states that nothing else holds, all or nothing."""
        earlier = []
        with self._lock:
            is_known = bytes(map(self._groups.__contains__, keys))
            is_new = bytes(map(not_, is_known))
            added = list(map(self._template._holding, compress(states, is_new)))
            try:
                for key, state in zip(compress(keys, is_known), compress(states, is_known), strict=True):
                    model = self._groups[key]
                    earlier.append((model, model._copy_state()))
                    model._append(state)
            except BaseException:
                for model, state in earlier:
                    with model._lock:
                        model._state = state
                raise
            self._groups.update(zip(compress(keys, is_new), added, strict=True))

    def total(self) -> M:
        """One model of all the groups' observations together."""
        with self._lock:
            total: M = self._template.copy()
            total._require_mergeable(total)
            for model in self._groups.values():
                # In place, because no one else has this model yet, so `_append` need not guard it with a trial copy.
                if not total._state.absorb(model._copy_state()):
                    raise ValueError("the groups together would overflow a model: rescale the data")
        return total

    def advance(self, t: Real) -> None:
        """Move every group's clock on to `t`, and that of groups still to come."""
        if not isinstance(self._template, AgeingModel):
            raise TypeError(f"groups of {type(self._template).__name__} have no time to advance")
        with self._lock:
            for model in (self._template, *self._groups.values()):
                model.advance(t)

    def prune(self) -> None:
        """Drop the groups that hold no observation."""
        with self._lock:
            self._groups = {key: model for key, model in self._groups.items() if model.n}

    def pop(self, key: Key, default: Any = _NO_DEFAULT) -> M:
        """Remove a group and return its model."""
        with self._lock:
            model: M = self._groups.pop(key) if default is _NO_DEFAULT else self._groups.pop(key, default)
        return model

    def clear(self) -> None:
        """Drop every group."""
        with self._lock:
            self._groups = {}
            self._template.clear()

    def copy(self) -> Self:
        """An independent mapping with copies of the groups."""
        with self._lock:
            return self._holding(self._template, {key: model.copy() for key, model in self._groups.items()})

    @classmethod
    def _holding(cls, template: Any, groups: dict[Key, Any]) -> Self:
        grouped = cls.__new__(cls)
        GroupedRegression.__init__(grouped, template)
        grouped._groups = groups
        return grouped

    def __getitem__(self, key: Key) -> M:
        model: M = self._groups[key]
        return model

    def __delitem__(self, key: Key) -> None:
        self.pop(key)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._frozen())

    def __len__(self) -> int:
        return len(self._groups)

    def items(self) -> Any:
        """The keys and models as they are now, so that other threads may add and drop groups meanwhile."""
        return self._frozen().items()

    def values(self) -> Any:
        return self._frozen().values()

    def _frozen(self) -> dict[Key, M]:
        with self._lock:
            return self._groups.copy()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} {type(self._template).__name__}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GroupedRegression):
            return NotImplemented
        return self._template == other._template and self._frozen() == other._frozen()

    def _fields(self) -> Fields:
        with self._lock:
            groups = [[stored_key(key), model._fields()] for key, model in self._groups.items()]
            return {"kind": self._KIND, "template": self._template._fields(), "groups": groups}

    @classmethod
    def _from_fields(cls, fields: Fields) -> Self:
        kind = KINDS.get(fields["template"]["kind"])
        if kind is None:
            raise StateError("the state's groups are of an unknown kind")
        groups = {}
        for key, group in fields["groups"]:
            require(_settings(group) == _settings(fields["template"]), "a group's settings are not the template's")
            groups[restored_key(key)] = kind._restore(VERSION, group)
        require(len(groups) == len(fields["groups"]), "a key is repeated")
        return cls._holding(kind._restore(VERSION, fields["template"]), groups)


def _settings(fields: Fields) -> tuple[Any, Any]:
    return fields.get("clock"), fields.get("span")
