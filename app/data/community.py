"""A snapshot in the form that is stored and served: plain arrays only."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.arrays import Csr, Flags, Ints, Scale, row_of_each_entry
from app.data.dataset import Coo, Dataset
from app.data.graph import CATEGORIES, DISMISSED, RATED, TRUSTS, Graph
from app.data.lengths import snapshot_starts
from app.data.snapshot import Snapshot
from app.data.vocabulary import Texts, Vocabulary, pack_texts, pack_vocabulary, unpack_texts


class Community(NamedTuple):
    graph: Graph
    users: Vocabulary
    items: Vocabulary
    categories: Vocabulary
    titles: Texts
    catalogued: Flags
    scale: Scale
    revision: int


def pack_community(snapshot: Snapshot) -> Community:
    return Community(
        snapshot.data.graph,
        pack_vocabulary(snapshot.user_ids),
        pack_vocabulary(snapshot.item_ids),
        pack_vocabulary(snapshot.category_names),
        pack_texts(snapshot.titles),
        snapshot.catalogued,
        snapshot.data.scale,
        snapshot.revision,
    )


def dataset_of(community: Community) -> Dataset:
    graph = community.graph

    def links(relation: np.int64) -> Coo:
        starts = snapshot_starts(graph, relation)
        entries = slice(starts[0], starts[-1])
        rows = Csr(starts, graph.columns[entries], graph.values[entries])
        return Coo(row_of_each_entry(rows), rows.columns, rows.values)

    return Dataset(
        community.scale,
        user_count=len(community.users.bucket_rows),
        item_count=len(community.items.bucket_rows),
        ratings=links(RATED),
        trust=links(TRUSTS),
        dismissals=links(DISMISSED),
        categories=links(CATEGORIES),
        category_count=len(community.categories.bucket_rows),
        listable=graph.listable,
    )


def without_users(community: Community, rows: Ints) -> Community:
    """Their rows stay, empty and nameless, so that a model's arrays still line up."""
    data = dataset_of(community)
    kept = np.ones(data.user_count, np.bool_)
    kept[rows] = False
    ratings = data.ratings.where(kept[data.ratings.sources])
    still_rated = np.bincount(ratings.targets, minlength=data.item_count) > 0
    data = replace(
        data,
        ratings=ratings,
        trust=data.trust.where(kept[data.trust.sources] & kept[data.trust.targets]),
        dismissals=data.dismissals.where(kept[data.dismissals.sources]),
        listable=np.where(community.catalogued, community.graph.listable, still_rated),
    )
    user_ids = unpack_texts(community.users.texts)
    for row in rows.tolist():
        user_ids[row] = f"\0{row}"  # distinct, and never a valid id
    return community._replace(graph=data.graph, users=pack_vocabulary(user_ids))
