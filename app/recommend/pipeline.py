"""The stages of a list: context, filter, retrieval, features, reranker and policy."""

from typing import Any, NamedTuple

import numpy as np

from app.arrays import Floats, Ints
from app.data.graph import RATED, RATERS, VERSION, Graph
from app.jit.lanes import aligned_zeros
from app.rating.factors import FactorModel
from app.rating.foldin import current_vectors, no_solved_items
from app.recommend import aversion
from app.recommend.best_rated import MEMBERS_SCANNED, Scan, rating_leaves, scan_best_rated
from app.recommend.config import CONFIG
from app.recommend.content.live import LiveContent
from app.recommend.content.placement import RIVALS
from app.recommend.content.stage import ContentStage
from app.recommend.context import Context, read_context
from app.recommend.eligibility import Filter, Gate, bar_items
from app.recommend.features.declared import FEATURES, Features
from app.recommend.features.evidence import SUMS_WIDTH, describe_evidence
from app.recommend.features.ratings import describe_ratings
from app.recommend.features.standing import CATEGORY_CAPACITY, describe_standing
from app.recommend.policy import apply_rules, order_page
from app.recommend.ranker import Ranker
from app.recommend.records import new_records, record_type
from app.recommend.reranker import for_todays_features, rerank
from app.recommend.retrieval.factors import Taste, search_factors
from app.recommend.retrieval.links import Followed, follow_links
from app.recommend.retrieval.neighbours import PEOPLE_CAPACITY, Neighbours, find_neighbours
from app.recommend.retrieval.selection import Evidence, admit_candidates, select_candidates
from app.recommend.retrieval.trending import Leaders, find_leaders
from app.recommend.retrieval.votes import Votes, collect_votes
from app.recommend.sorting import best_places
from app.recommend.tally import new_heap, new_tally

NO_ROWS = np.empty(0, np.int32)
_NO_MASK = np.empty(0, np.bool_)
_FEATURE_RECORD = record_type(Features)
_NO_FEATURES = np.empty(0, _FEATURE_RECORD)
_LAST_STAMP = np.iinfo(np.int16).max - 1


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
    explain: bool = False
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
    features: Floats | None = None  # [item, feature], if the reranker chose them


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
        self._user = np.zeros(1, np.int32)
        self._sums = aligned_zeros(0, SUMS_WIDTH)
        self._compared = np.empty(aversion.ROOM, np.int32)
        self.evidence = Evidence(*map(new_records, (Taste, Followed, Votes, Leaders)))
        self._leaders_version = self.evidence.leaders["version"]  # type: ignore[call-overload]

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
        scores = np.empty(len(found.items), np.float32)
        rerank(self.network, found.features, scores)
        apply_rules(found.rows, model is not None, float(query.novelty), scores)
        # New items are placed by the items around them.
        depth = 2 * query.count + RIVALS if self.content.has_content else query.count
        factors, room = self.ranker.factors, self._compared
        aversion.push_away(factors, self.context, room, found.items, scores, new_heap(depth))
        is_bounded = query.candidates is None
        self.content.place(graph, found.items, found.rows, scores, query.shown, is_bounded)
        page = new_heap(query.count)
        count = order_page(found.items, scores, page)
        best = page.rows[:count]
        return Ranked(
            found.items.take(best),
            page.scores[:count],
            found.predicted_ratings.take(best),
            is_personal,
            found.features.take(best, 0) if query.explain else None,
        )

    def read(
        self, model: FactorModel | None, graph: Graph, user: int, identity: int | None = None
    ) -> bool:
        """The context stage. Tells whether anything is known of the user."""
        if graph is not self._graph or (model and model is not self._model):
            self.prepare(model, graph)
        mean = model.mean if model else graph.origin + 1 / graph.slope
        known_as = user if identity is None else identity
        self._user[0] = user
        self.is_personal = read_context(graph, self.ranker.site, mean, user, known_as, self.context)
        self.content.read(self.context, known_as, model is not None)
        return self.is_personal

    def gather(self, graph: Graph, user: int, query: Query) -> Gate:
        """Has each retrieval model score items for the user who was last read."""
        ranker, context, evidence = self.ranker, self.context, self.evidence
        gate = self.gate(graph, user, query)
        if query.evidence_key is None or query.evidence_key != self._evidence_key:
            search_factors(ranker.factors, context, gate, evidence.taste)
            follow_links(ranker.links, context, self.zeros, evidence.links)
            find_neighbours(graph, ranker.site, context, self.neighbours)
            collect_votes(graph, ranker.site, context, self.neighbours, self.zeros, evidence.votes)
        self._evidence_key = query.evidence_key
        return gate

    def retrieve(self, graph: Graph, user: int, query: Query) -> Ints:
        ranker, evidence, gate = self.ranker, self.evidence, self.gather(graph, user, query)
        if query.candidates is not None:
            items = np.empty(len(query.candidates), np.int32)
            return items[: admit_candidates(gate, _rows(query.candidates), items)]
        self._refresh_leaders(graph)
        members = query.filter.members if query.filter else ranker.popular
        found = new_heap(max(CONFIG.candidates, 2 * query.count))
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
        ranker, context, count = self.ranker, self.context, len(items)
        features = np.zeros((count, len(FEATURES)), np.float32)
        rows: Any = np.ndarray(count, _FEATURE_RECORD, features)
        if len(self._sums) <= count:
            self._sums = aligned_zeros(2 * count + 1, SUMS_WIDTH)
        room = self.zeros, self._sums[: count + 1]
        describe_standing(graph, ranker.site.undated_until, context, self._profile, items, rows)
        describe_evidence(ranker.factors, ranker.links, context, self.evidence, *room, items, rows)
        self.content.describe(items, rows)
        return Candidates(items, features, rows, self.rate(model, graph, items, rows))

    def rate(
        self, model: FactorModel | None, graph: Graph, items: Ints, rows: Any = _NO_FEATURES
    ) -> Floats:
        """The unclipped ratings of the user who was last read. Any `rows` get their features."""
        predicted = np.zeros(len(items), np.float32)
        if model:
            taste = current_vectors(model, graph, self.solved, RATED, self._user)
            vectors = current_vectors(model, graph, self.solved, RATERS, items)
            describe_ratings(model, graph, self.context, taste, vectors, items, rows, predicted)
        return predicted

    def gate(self, graph: Graph, user: int, query: Query) -> Gate:
        self._stamp = self._stamp % _LAST_STAMP + 2
        if self._stamp == 2:
            self._marks.fill(0)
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
        members = query.filter.members if query.filter else None
        if query.candidates is not None:
            members = np.unique(_rows(query.candidates))
        elif members is not None and len(members) > MEMBERS_SCANNED:
            members = None
        items = NO_ROWS
        if members is None or len(members):
            gate, best = self.gate(graph, user, query), new_heap(query.count)
            taste = current_vectors(model, graph, self.solved, RATED, self._user)[0]
            scan = Scan(model, graph, gate, user, taste, best, self._scanned)
            held, others = scan_best_rated(
                scan, self._leaves, NO_ROWS if members is None else members
            )
            items = np.sort(np.append(best.rows[:held], scan.others[:others]))
        ratings = self.rate(model, graph, items)
        page = best_places(ratings, query.count)
        return items[page], ratings[page], ratings[page]

    def prepare(self, model: FactorModel | None, graph: Graph) -> None:
        """Sizes the working memory for a graph, and forgets what was found in another."""
        is_new = self._graph is None or graph.ledger is not self._graph.ledger
        known = None if is_new else self._model
        if model and model is not known:
            self.solved = no_solved_items(model)
            if not known or model.items is not known.items:
                self._leaves = rating_leaves(model, graph)
        self._graph, self._model = graph, model or known
        if is_new:
            self._leaders_version[0] = 0
            self._stored_rows = int(np.diff(graph.first_rows).max(initial=1))
        room = max(len(graph.patches), len(graph.listable), self._stored_rows)
        if room > self._room:
            self._allocate(room + room // 4)

    def _allocate(self, room: int) -> None:
        self._evidence_key = None
        self._room, self._marks = room, np.zeros(room, np.int16)
        self.zeros = np.zeros((room, 2), np.float32)  # each stage that adds to them clears them
        self._scanned = np.empty(room, np.int32)
        self._seen = new_tally(room, CONFIG.leaders + CONFIG.leader_actions)
        self._profile = new_tally(room, CATEGORY_CAPACITY)
        self.neighbours = Neighbours(new_tally(room, PEOPLE_CAPACITY), new_heap(CONFIG.voters))


def _rows(rows: Ints) -> Ints:
    return np.ascontiguousarray(rows, np.int32)
