"""The stages of a list: context, filter, retrieval, features, reranker and policy."""

from typing import Any, NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import VERSION, Graph
from app.jit.lanes import LANES, aligned_zeros
from app.rating.factors import FactorModel
from app.recommend.aversion import push_away
from app.recommend.best_rated import scan_best_rated
from app.recommend.config import CONFIG
from app.recommend.content.live import LiveContent
from app.recommend.content.stage import ContentStage
from app.recommend.context import Context, read_context
from app.recommend.eligibility import Filter, Gate, bar_items
from app.recommend.features.declared import FEATURES, Features
from app.recommend.features.evidence import describe_evidence
from app.recommend.features.ratings import describe_ratings, no_solved_items
from app.recommend.features.standing import CATEGORY_CAPACITY, describe_standing
from app.recommend.policy import apply_rules, order_page
from app.recommend.ranker import Ranker
from app.recommend.records import new_records, record_type
from app.recommend.reranker import for_todays_features, rerank
from app.recommend.retrieval import links, neighbours
from app.recommend.retrieval.factors import Taste, search_factors
from app.recommend.retrieval.selection import Evidence, admit_candidates, select_candidates
from app.recommend.retrieval.trending import Leaders, find_leaders
from app.recommend.tally import Heap, new_tally

NO_ROWS = np.empty(0, np.int32)
_NO_MASK = np.empty(0, np.bool_)
_FEATURE_RECORD = record_type(Features)


class Query(NamedTuple):
    count: int  # type: ignore[assignment]  # it hides tuple.count
    order: str = "best"
    novelty: float = 0.0  # 0 to 1: how far to lean to less popular items
    repeats: bool = False
    filter: Filter | None = None
    excluded: Ints = NO_ROWS
    candidates: Ints | None = None
    shown: int = 0  # items on earlier pages
    by_content: bool = False  # seek all items by their content, and not only new ones
    evidence_key: object = None  # lists in a row with equal keys share what the models found


class Candidates(NamedTuple):
    items: Ints
    features: Floats  # [item, feature]
    rows: Any  # the same memory, as `Features`
    predicted_ratings: Floats  # not clipped


class Ranked(NamedTuple):
    items: Ints
    scores: Floats
    predicted_ratings: Floats  # not clipped
    is_personal: bool


class Recommender:
    """Keeps its working memory from one list to the next, so it serves one thread.

    `model` is None on a site without ratings.
    """

    def __init__(
        self, ranker: Ranker, public_ratings: bool = False, content: LiveContent | None = None
    ) -> None:
        self.content = ContentStage(content or LiveContent(ranker.content))
        self.ranker, self.network = ranker, for_todays_features(ranker.network)
        self.context = new_records(Context)
        self.context["public_ratings"] = public_ratings
        self._graph: Graph | None = None
        self._model: FactorModel | None = None
        self._stamp = self._room = 0
        self._evidence_key: object = None

    def recommend(
        self,
        model: FactorModel | None,
        graph: Graph,
        user: int,
        query: Query,
        identity: int | None = None,
    ) -> Ranked:
        """`identity` is the stored user whom a visitor's row stands for."""
        is_personal = self.read(model, graph, user, identity)
        if query.order == "predicted_rating" and model:
            return Ranked(*self._best_rated(model, graph, user, query), is_personal)
        found = self.describe(model, graph, self.retrieve(graph, user, query))
        scores = self.score(found, model is not None, query.novelty)
        is_bounded = query.candidates is None
        self.content.place(graph, found.items, found.rows, scores, query.shown, is_bounded)
        page = _new_heap(query.count)
        count = order_page(found.items, scores, page)
        best = page.rows[:count]
        return Ranked(
            found.items.take(best),
            page.scores[:count],
            found.predicted_ratings.take(best),
            is_personal,
        )

    def read(
        self, model: FactorModel | None, graph: Graph, user: int, identity: int | None = None
    ) -> bool:
        """The context stage. Tells whether anything is known of the user."""
        if graph is not self._graph or model is not self._model:
            self._prepare(model, graph)
        mean = model.mean if model else graph.origin + 1 / graph.slope
        known_as = user if identity is None else identity
        is_known = read_context(graph, self.ranker.site, mean, user, known_as, self.context)
        self.content.read(self.context, known_as, model is not None)
        return is_known

    def retrieve(self, graph: Graph, user: int, query: Query) -> Ints:
        ranker, context, evidence = self.ranker, self.context, self.evidence
        gate = self.gate(graph, user, query)
        if query.evidence_key is None or query.evidence_key != self._evidence_key:
            search_factors(ranker.factors, context, gate, evidence.taste)
            links.follow_links(ranker.links, context, evidence.links)
            neighbours.ask_neighbours(graph, ranker.site, context, evidence.neighbours)
        self._evidence_key = query.evidence_key
        if query.candidates is not None:
            items = np.empty(len(query.candidates), np.int32)
            return items[: admit_candidates(gate, _rows(query.candidates), items)]
        self._refresh_leaders(graph)
        members = query.filter.members if query.filter else ranker.popular
        found = _new_heap(max(CONFIG.candidates, 2 * query.count))
        novelty = float(query.novelty)
        count = select_candidates(graph, ranker.factors, evidence, gate, members, novelty, found)
        return self.content.extend(
            graph, gate, found.rows[:count], query.filter, evidence.taste, query.by_content
        )

    def leaders(self, graph: Graph) -> Ints:
        """The trending items, the best first."""
        self._refresh_leaders(graph)
        found: Any = self.evidence.leaders[0]
        return _rows(found["items"][: found["count"]])

    def describe(self, model: FactorModel | None, graph: Graph, items: Ints) -> Candidates:
        """The features of items for the user who was last read and retrieved for."""
        ranker, context = self.ranker, self.context
        rows: Any = np.zeros(len(items), _FEATURE_RECORD)
        predicted = np.zeros(len(items), np.float32)
        describe_standing(graph, ranker.site.undated_until, context, self._profile, items, rows)
        describe_evidence(ranker.factors, context, self.evidence, items, rows)
        self.content.describe(items, rows)
        if model:
            describe_ratings(model, graph, self._solved, context, items, rows, predicted)
        return Candidates(
            items, np.ndarray((len(items), len(FEATURES)), np.float32, rows), rows, predicted
        )

    def score(self, found: Candidates, has_ratings: bool, novelty: float = 0.0) -> Floats:
        scores = np.empty(len(found.items), np.float32)
        rerank(self.network, found.features, scores)
        apply_rules(found.rows, has_ratings, float(novelty), scores)
        push_away(self.ranker.factors, self.context, found.items, scores)
        return scores

    def gate(self, graph: Graph, user: int, query: Query) -> Gate:
        self._stamp += 2
        mask = query.filter.mask if query.filter else _NO_MASK
        gate = Gate(graph.listable, mask, self._marks, self._stamp)
        bar_items(graph, gate, user, query.repeats, _rows(query.excluded))
        return gate

    def _refresh_leaders(self, graph: Graph) -> None:
        if self._leaders_version[0] != graph.ledger[VERSION] + 1:
            site, popular = self.ranker.site, self.ranker.popular
            find_leaders(graph, site.undated_until, popular, self._seen, self.evidence.leaders)

    def _best_rated(
        self, model: FactorModel, graph: Graph, user: int, query: Query
    ) -> tuple[Ints, Floats, Floats]:
        gate, page = self.gate(graph, user, query), _new_heap(query.count)
        members = query.filter.members if query.filter else NO_ROWS
        if query.candidates is not None:
            members = np.unique(_rows(query.candidates))
            gate = gate._replace(mask=gate.mask if query.filter else graph.listable)
        count = scan_best_rated(model, graph, self._solved, gate, user, members, page)
        return page.rows[:count], page.scores[:count], page.scores[:count]

    def _prepare(self, model: FactorModel | None, graph: Graph) -> None:
        """Sizes the working memory for a graph, and forgets what was found in another."""
        is_new = self._graph is None or graph.ledger is not self._graph.ledger
        if model and (is_new or model is not self._model):
            self._solved = no_solved_items(model)
        self._graph, self._model = graph, model
        room = max(1, len(graph.patches), len(graph.listable), *np.diff(graph.first_rows).tolist())
        if room > self._room:
            self._allocate(room + room // 4)
        if is_new:
            self._leaders_version[0] = 0

    def _allocate(self, room: int) -> None:
        self._evidence_key = None
        self._room, self._marks = room, np.zeros(room, np.int64)
        self._seen = new_tally(room, CONFIG.leaders + CONFIG.leader_actions)
        self._profile = new_tally(room, CATEGORY_CAPACITY)
        leaders = new_records(Leaders)
        self._leaders_version = leaders["version"]
        self.evidence = Evidence(
            new_records(Taste),
            links.LinkScores(
                new_tally(room, links.LASTING_CAPACITY, 2 * LANES),
                new_tally(room, CONFIG.recent_link_budget, 2 * LANES),
                aligned_zeros(4, LANES),
            ),
            neighbours.Neighbours(
                new_tally(room, neighbours.PEOPLE_CAPACITY),
                new_tally(room, neighbours.VOTE_CAPACITY, 2 * LANES),
                aligned_zeros(2, LANES),
                _new_heap(CONFIG.voters),
            ),
            leaders,
        )


def _new_heap(size: int) -> Heap:
    return Heap(np.empty(size, np.float32), np.empty(size, np.int32))


def _rows(rows: Ints) -> Ints:
    return np.ascontiguousarray(rows, np.int32)
