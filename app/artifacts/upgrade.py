"""Converts artifacts of format 1, which hold no times, events or sparse links."""

from typing import Any

import numpy as np

from app.arrays import Csr, Scale, row_of_each_entry
from app.data.catalogue import pack_catalogue
from app.data.community import Community
from app.data.dataset import Coo, Dataset
from app.data.graph import CATEGORIES, DISMISSED, RATED, TRUSTS
from app.data.vocabulary import Texts, Vocabulary, pack_texts, pack_vocabulary, unpack_texts
from app.rating.standing import UNLIMITED
from app.recommend import Ranker, untrained_ranker
from app.recommend.retrieval.index import index_factors


def community_of(old: dict[str, Any]) -> Community:
    graph = old["graph"]

    def links(relation: np.int64) -> Coo:
        starts = graph["starts"][
            graph["first_rows"][relation] : graph["first_rows"][relation + 1] + 1
        ]
        held = slice(starts[0], starts[-1])
        rows = Csr(starts, graph["columns"][held], graph["values"][held])
        return Coo(row_of_each_entry(rows), rows.columns, rows.values)

    users, items, categories = (
        Vocabulary(**old[name] | {"texts": Texts(**old[name]["texts"])})
        for name in ("users", "items", "categories")
    )
    item_count = len(items.bucket_rows)
    data = Dataset(
        Scale(**old["scale"]),
        len(users.bucket_rows),
        item_count,
        links(RATED),
        links(TRUSTS),
        links(DISMISSED),
        links(CATEGORIES),
        category_count=len(categories.bucket_rows),
        listable=np.array(graph["listable"]),
    )
    names = users, items, categories, pack_vocabulary([])
    texts = Texts(**old["titles"]), pack_texts([""] * item_count)
    catalogue = pack_catalogue(data.graph, unpack_texts(categories.texts), [""] * item_count)
    catalogued = np.array(old["catalogued"])
    return Community(data.graph, *names, *texts, catalogue, catalogued, data.scale, old["revision"])


def model_of(old: dict[str, Any]) -> dict[str, Any]:
    unused = np.empty((0, 0), np.float32)
    return old | {"newcomer_allowance": UNLIMITED, "item_codes": unused, "code_weights": unused}


def ranker_of(old: dict[str, Any]) -> Ranker:
    """The items' factors carry over. Until the next training, the features' priors weigh them."""
    count, blank = old["item_vector_count"], untrained_ranker()
    factors = index_factors(
        old["popular"][:count],
        old["vectors"][:count].reshape(count, blank.factors.vectors.shape[1]),
        np.zeros((count, blank.factors.traits.shape[1] - 1), np.float32),
        np.empty(0, np.int32),
        old["confidence"],
        (len(old["person_places"]), len(old["item_places"])),
    )
    return blank._replace(
        factors=factors,
        popular=np.array(old["popular"]),
        notable_users=np.array(old["notable_users"]),
    )
