"""Random writes, deletes, training, rollbacks and reads, against a few dictionaries."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

USERS, ITEMS = ["ann", "bo", "7"], ["x", "y", "z", "7"]
users, items = st.sampled_from(USERS), st.sampled_from(ITEMS)
types = st.sampled_from(["view", "buy"])


class Reference(RuleBasedStateMachine):
    def __init__(self, writer, reader):
        super().__init__()
        self.writer, self.reader = writer, reader
        self.write("POST", "/ratings", [])
        self.ratings, self.trust, self.dismissed, self.available = {}, {}, {}, {}
        self.events, self.trained = {}, False

    def teardown(self):
        for path in [f"/users/{id_}" for id_ in USERS] + [f"/items/{id_}" for id_ in ITEMS]:
            self.writer.delete(path)

    def write(self, method, path, body=None, **query):
        answer = self.writer.call(method, path, body, **query)
        self.revision = answer["revision"]
        return answer

    @rule(rows=st.lists(st.tuples(users, items, st.integers(1, 5), st.integers(1, 4)), min_size=1))
    def rate(self, rows):
        ignored = 0
        for user, item, stars, time in rows:
            if self.ratings.get((user, item), (0, 0))[1] > time:
                ignored += 1
            else:
                self.ratings[user, item] = (stars, time)
        names = ("user_id", "item_id", "rating", "timestamp")
        receipt = self.write("POST", "/ratings", [dict(zip(names, r, strict=True)) for r in rows])
        assert (receipt["accepted"], receipt["ignored"]) == (len(rows) - ignored, ignored)

    @rule(pair=st.permutations(USERS), weight=st.sampled_from([0.25, 1, None]))
    def trust_or_stop(self, pair, weight):
        self.trust[pair[0], pair[1]] = weight
        ids = {"truster_id": pair[0], "trustee_id": pair[1]}
        if weight:
            self.write("POST", "/trust", ids | {"weight": weight})
        else:
            self.write("DELETE", "/trust", **ids)

    @rule(user=users, item=items)
    def unrate(self, user, item):
        self.ratings.pop((user, item), None)
        self.write("DELETE", "/ratings", user_id=user, item_id=item)

    @rule(user=users, item=items)
    def dismiss(self, user, item):
        self.dismissed[user, item] = True
        self.write("POST", "/dismissals", {"user_id": user, "item_id": item})

    @rule(user=users, item=items, type_=types, day=st.integers(1, 3))
    def act(self, user, item, type_, day):
        self.events[user, item, type_] = True
        row = {"user_id": user, "item_id": item, "type": type_, "timestamp": day * 86_400}
        self.write("POST", "/events", row)

    @rule(user=users, item=items, type_=types)
    def delete_events(self, user, item, type_):
        self.events.pop((user, item, type_), None)
        self.write("DELETE", "/events", user_id=user, item_id=item, type=type_)

    @rule(item=items, available=st.booleans())
    def describe(self, item, available):
        self.available[item] = available
        self.write("POST", "/items", {"item_id": item, "available": available})

    @rule(user=users)
    def delete_user(self, user):
        self.trust = {pair: weight for pair, weight in self.trust.items() if user not in pair}
        self.forget(0, user)
        self.write("DELETE", f"/users/{user}")

    @rule(item=items)
    def delete_item(self, item):
        self.available.pop(item, None)
        self.forget(1, item)
        self.write("DELETE", f"/items/{item}")

    def forget(self, place, id_):
        self.events = {key: v for key, v in self.events.items() if key[place] != id_}
        self.ratings = {pair: v for pair, v in self.ratings.items() if pair[place] != id_}
        self.dismissed = {pair: v for pair, v in self.dismissed.items() if pair[place] != id_}

    @precondition(lambda self: self.ratings)
    @rule(model=st.sampled_from([None, "svd"]))
    def train(self, model):
        self.writer.train(model)
        self.trained = True

    @precondition(lambda self: self.trained)
    @rule()
    def roll_back(self):
        version = self.reader.get("/models")["models"][:2][-1]["version"]
        self.reader.post(f"/models/{version}/activate")

    @invariant()
    def reads_agree(self):
        existing = {key[1] for key in self.ratings | self.events} | self.available.keys()
        listable = {item for item in existing if self.available.get(item, True)}
        for user in USERS:
            seen = {key[1] for key in self.ratings | self.events | self.dismissed if key[0] == user}
            assert sorted(self.writer.listed(user)) == sorted(listable - seen)
            assert set(self.reader.listed(user, min_revision=self.revision)) == listable - seen
        stored = self.reader.get("/users/7/ratings")["ratings"]
        assert {row["item_id"]: row["rating"] for row in stored} == {
            item: stars for (user, item), (stars, _) in self.ratings.items() if user == "7"
        }
        edges = self.reader.get("/users/7/trust")["trust"]
        assert {edge["trustee_id"]: edge["weight"] for edge in edges} == {
            other: weight for (user, other), weight in self.trust.items() if user == "7" and weight
        }


def test_the_service_agrees_with_a_simple_reference(site):
    # A short log and prompt erasure bring reloads from the tables into play.
    site.settings |= {"change_limit": 25, "erasure_seconds": 0, "retry_window_seconds": 0}
    writer, reader = site.serve(wait=False), site.serve("--no-trainer")
    writer.wait_until_ready()
    run_state_machine_as_test(
        lambda: Reference(writer, reader),
        settings=settings(
            max_examples=8,
            stateful_step_count=30,
            phases=["generate"],
            suppress_health_check=list(HealthCheck),
        ),
    )
