"""State machines that hold each model against a refit of the events that it should still count."""

import json
import pickle

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from online_regression import (
    DecayingRegression,
    ExactRegression,
    GroupedRegression,
    OnlineRegression,
    WindowedRegression,
    from_state,
)
from tests.data import columns, numbers, weights
from tests.oracle import assert_fits

SPAN = 6
MODELS = {
    "online": OnlineRegression,
    "exact": ExactRegression,
    "window by count": lambda: WindowedRegression(size=SPAN),
    "window by time": lambda: WindowedRegression(duration=SPAN),
    "decay by count": lambda: DecayingRegression(SPAN),
    "decay by time": lambda: DecayingRegression(SPAN, clock="time"),
}
# x, y, weight, time from now (late if negative), and key
events = st.tuples(numbers, numbers, weights, st.integers(-16, 4).map(lambda steps: steps / 2), st.sampled_from("ab"))


class Refit(RuleBasedStateMachine):
    def __init__(self, kind, is_grouped):
        super().__init__()
        self.kind, self.is_grouped, self.is_timed = kind, is_grouped, "time" in kind
        self.model = self.empty()
        self.seen, self.latest, self.advanced_to = [], 0, -1e9

    def empty(self):
        return GroupedRegression(MODELS[self.kind]()) if self.is_grouped else MODELS[self.kind]()

    def note(self, batch):
        dated = [(x, y, weight, self.latest + step, key * self.is_grouped) for x, y, weight, step, key in batch]
        self.seen += [event for event in dated if event[2]]
        self.latest = max([self.latest, *(event[3] for event in dated)])
        return dated

    def give(self, method, x, y, weight, at, key):
        method(*[key] * self.is_grouped, x, y, weight, **({"at": at} if self.is_timed else {}))

    @rule(batch=st.lists(events, min_size=1, max_size=4))
    def update(self, batch):
        for event in batch:
            self.give(self.model.update, *self.note([event])[0])

    @rule(batch=st.lists(events, max_size=12))
    def update_many(self, batch):
        self.give(self.model.update_many, *columns(self.note(batch), 5))

    @rule(event=events)
    def refused_batch(self, event):
        before = self.model.copy()
        with pytest.raises(ValueError, match="index 1"):
            self.give(self.model.update_many, *columns([event, (1, 1, -1, self.latest + 9, "c")], 5))
        assert self.model == before

    @precondition(lambda self: "count" not in self.kind)
    @rule(batch=st.lists(events, max_size=8), is_left=st.booleans())
    def merge(self, batch, is_left):
        other = self.empty()
        for event in self.note(batch):
            self.give(other.update, *event)
        self.model = other + self.model if is_left else self.model + other

    @precondition(lambda self: self.is_timed)
    @rule(step=st.integers(-3, 8))
    def advance(self, step):
        self.model.advance(self.latest + step)
        self.advanced_to = max(self.advanced_to, self.latest + step)
        self.latest = max(self.latest, self.advanced_to)

    @precondition(lambda self: self.kind == "exact" and self.seen and not self.is_grouped)
    @rule(index=st.integers(0, 99))
    def remove(self, index):
        self.model.remove(*self.seen.pop(index % len(self.seen))[:3])

    @rule(event=events, by_pickle=st.booleans())
    def store_and_resume(self, event, by_pickle):
        original = self.model
        stored = json.loads(json.dumps(original.to_state()))
        self.model = pickle.loads(pickle.dumps(original)) if by_pickle else from_state(stored)
        (event,) = self.note([event])
        for model in (original, self.model):
            self.give(model.update, *event)
        assert self.model == original

    @invariant()
    def agrees_with_a_refit(self):
        for key, model in self.model.items() if self.is_grouped else [("", self.model)]:
            own = [event for event in self.seen if event[4] == key]
            times = [event[3] for event in own] if self.is_timed else range(len(own))
            now = max([self.advanced_to, *times])
            counted = [(x, y, w * self.share(now - at)) for (x, y, w, *_), at in zip(own, times, strict=True)]
            assert_fits(model, *columns(counted))
            assert not self.is_timed or model.now == (now if now > -1e9 else None)
        assert not self.is_grouped or set(self.model) == {event[4] for event in self.seen}

    def share(self, age):
        return age < SPAN if "window" in self.kind else 0.5 ** (age / SPAN) if "decay" in self.kind else 1


@pytest.mark.parametrize("is_grouped", [False, True], ids=["single", "grouped"])
@pytest.mark.parametrize("kind", MODELS)
def test_model_agrees_with_a_refit(kind, is_grouped):
    run_state_machine_as_test(
        lambda: Refit(kind, is_grouped), settings=settings(max_examples=25, stateful_step_count=25)
    )
