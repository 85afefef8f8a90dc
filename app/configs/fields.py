"""Bounded parameter types that several models use. None always means: follow the data."""

from typing import Annotated

from pydantic import Field

Rank = Annotated[
    int | None,
    Field(ge=1, le=256, description="Length of a factor vector. Default: follows the density."),
]
Penalty = Annotated[float | None, Field(ge=1e-6, le=1e6)]
Epochs = Annotated[
    int | None,
    Field(ge=1, le=5000, description="Most passes over the ratings. Default: suits the solver."),
]
UserPenalty = Annotated[
    Penalty, Field(description="λ_U, on user factors. Default: chosen on held-out ratings.")
]
ItemPenalty = Annotated[
    Penalty, Field(description="λ_V, on item factors. Default: chosen on held-out ratings.")
]
ScaleByCount = Annotated[
    bool, Field(description="Multiply a user's or an item's penalty by its number of ratings.")
]
LearningRate = Annotated[
    float | None,
    Field(gt=0, le=1e6, description="A fixed step size. Default: one that is stable on the data."),
]
Momentum = Annotated[
    float, Field(ge=0, lt=1, description="Share of the previous step that is added to the next.")
]
Tolerance = Annotated[
    float,
    Field(ge=0, le=1, description="Stop when an epoch changes the objective by a smaller share."),
]
Center = Annotated[
    bool, Field(description="Predict around the mean rating. False gives the literal equation.")
]
