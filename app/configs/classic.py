"""Parameters of the classic models. Penalties weigh against errors on standardised ratings."""

from typing import Literal

from pydantic import Field

from app.configs.base import ModelConfig
from app.configs.fields import (
    Epochs,
    ItemPenalty,
    LearningRate,
    Momentum,
    Penalty,
    Rank,
    ScaleByCount,
    Tolerance,
    UserPenalty,
)


class PenalisedConfig(ModelConfig):
    rank: Rank = None
    user_penalty: UserPenalty = None
    item_penalty: ItemPenalty = None
    scale_by_count: ScaleByCount = False
    epochs: Epochs = None
    tolerance: Tolerance = 1e-4
    learning_rate: LearningRate = None
    momentum: Momentum = 0.8


class SvdConfig(PenalisedConfig):
    """Matrix factorisation with user and item biases."""

    solver: Literal["als", "sgd", "gd"] = Field(
        "als", description="Alternating least squares, stochastic or full-batch gradient descent."
    )
    user_bias_penalty: Penalty = Field(
        None, description="On user biases. Default: from how much users' means differ."
    )
    item_bias_penalty: Penalty = Field(
        None, description="On item biases. Default: from how much items' means differ."
    )
