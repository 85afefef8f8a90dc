"""A snapshot in the form that is stored and served: plain arrays only."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.arrays import Flags, Ints, Scale
from app.data.catalogue import Catalogue, pack_catalogue
from app.data.dataset import Coo, Dataset, stored_entries
from app.data.graph import BLOCKS, CATEGORIES, DISMISSED, EVENTS, RATED, TRUSTS, Graph
from app.data.snapshot import Snapshot
from app.data.vocabulary import Texts, Vocabulary, pack_texts, pack_vocabulary, unpack_texts


class Community(NamedTuple):
    graph: Graph
    users: Vocabulary
    items: Vocabulary
    categories: Vocabulary
    event_types: Vocabulary
    titles: Texts
    details: Texts  # see `details.py`
    catalogue: Catalogue
    catalogued: Flags
    scale: Scale
    revision: int


def pack_community(snapshot: Snapshot) -> Community:
    return Community(
        snapshot.data.graph,
        pack_vocabulary(snapshot.user_ids),
        pack_vocabulary(snapshot.item_ids),
        pack_vocabulary(snapshot.category_names),
        pack_vocabulary(snapshot.event_types),
        pack_texts(snapshot.titles),
        pack_texts(snapshot.details),
        pack_catalogue(snapshot.data.graph, snapshot.category_names, snapshot.details),
        snapshot.catalogued,
        snapshot.data.scale,
        snapshot.revision,
    )


def dataset_of(community: Community) -> Dataset:
    graph = community.graph

    def links(relation: np.int64) -> Coo:
        return Coo(*stored_entries(graph, relation)[:3])

    return Dataset(
        community.scale,
        user_count=len(community.users.bucket_rows),
        item_count=len(community.items.bucket_rows),
        ratings=links(RATED),
        trust=links(TRUSTS),
        dismissals=links(DISMISSED),
        categories=links(CATEGORIES),
        category_count=len(community.categories.bucket_rows),
        times=stored_entries(graph, RATED).times,
        listable=graph.listable,
        events=stored_entries(graph, EVENTS),
        blocks=links(BLOCKS),
    )


def without_users(community: Community, rows: Ints) -> Community:
    """Their rows stay, empty and nameless, so that a model's arrays still line up."""
    data = dataset_of(community)
    kept = np.ones(data.user_count, np.bool_)
    kept[rows] = False
    data = data.with_ratings(kept[data.ratings.sources])
    events = data.events.where(kept[data.events.users])
    still_met = np.bincount(np.append(data.ratings.targets, events.items), None, data.item_count)
    data = replace(
        data,
        events=events,
        trust=data.trust.where(kept[data.trust.sources] & kept[data.trust.targets]),
        blocks=data.blocks.where(kept[data.blocks.sources] & kept[data.blocks.targets]),
        dismissals=data.dismissals.where(kept[data.dismissals.sources]),
        listable=np.where(community.catalogued, community.graph.listable, still_met > 0),
    )
    user_ids = unpack_texts(community.users.texts)
    for row in rows.tolist():
        user_ids[row] = f"\0{row}"  # distinct, and never a valid id
    return community._replace(graph=data.graph, users=pack_vocabulary(user_ids))
