"""Predicted ratings."""

import asyncio
from collections.abc import Sequence
from typing import Annotated, TypedDict

from fastapi import Query, Request, Response

from app.api.access import SITE, keyed_router
from app.api.list_schemas import AskedPair, PairQuery, PairsRequest, Visitor
from app.api.responses import as_json
from app.api.schemas import Read
from app.api.service import service_of
from app.serving.answers import ModelVersion, Prediction

PAIRS_PER_TURN = 500  # of the event loop

router = keyed_router(SITE, "Predictions")


class Predictions(TypedDict):
    model_version: ModelVersion
    predictions: list[Prediction]


@router.get("/predictions", response_model=Predictions)
async def predict_one(request: Request, query: Annotated[PairQuery, Query()]) -> Response:
    """The rating that one user would give one item."""
    pair: AskedPair = {"user_id": query.user_id, "item_id": query.item_id}
    return await _predict(request, [pair], query.min_revision)


@router.post("/predictions", response_model=Predictions)
async def predict_many(
    request: Request, body: PairsRequest, read: Annotated[Read, Query()]
) -> Response:
    """Ratings in the order of the pairs. An unknown id gets a fallback, named in `basis`."""
    return await _predict(request, body.pairs, max(body.min_revision, read.min_revision), body)


async def _predict(
    request: Request, pairs: Sequence[AskedPair], min_revision: int, visitor: Visitor | None = None
) -> Response:
    user_ids = [pair.get("user_id") for pair in pairs]
    item_ids = [pair["item_id"] for pair in pairs]
    engine = await service_of(request).tailer.engine_for(min_revision, {*filter(None, user_ids)})
    history = visitor.history(engine.scale) if visitor else None
    predictions: list[Prediction] = []
    for start in range(0, len(pairs), PAIRS_PER_TURN):
        if start:
            await asyncio.sleep(0)
        turn = slice(start, start + PAIRS_PER_TURN)
        predictions += engine.predict(user_ids[turn], item_ids[turn], history)
    return as_json(Predictions(model_version=engine.version, predictions=predictions))
