"""Parameters of the classic models. Penalties weigh against errors on standardised ratings."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from app.configs.base import ModelConfig

Rank = Annotated[
    int | None,
    Field(ge=1, le=256, description="Length of a factor vector. Default: follows the density."),
]
Penalty = Annotated[float | None, Field(ge=1e-4, le=1e6)]
Center = Annotated[
    bool, Field(description="Predict around the mean rating. False gives the literal equation.")
]


def _ignored_when(**conditions: JsonValue) -> dict[str, JsonValue]:
    """Tells a form which values of other parameters leave this one without effect."""
    return {"x-ignored-when": conditions}


class PenalisedConfig(ModelConfig):
    rank: Rank = None
    user_penalty: Penalty = Field(
        None, description="On user factors. Default: chosen on held-out ratings."
    )
    item_penalty: Penalty = Field(
        None, description="On item factors. Default: chosen on held-out ratings."
    )
    scale_by_count: bool = Field(
        False, description="Multiply a user's or an item's penalty by its number of ratings."
    )
    epochs: int | None = Field(
        None, ge=1, le=5000, description="Most passes over the ratings. Default: suits the solver."
    )
    tolerance: float = Field(
        2e-4,
        ge=0,
        le=1,
        description="Stop when epochs change the objective by a smaller share.",
        json_schema_extra=_ignored_when(solver={"const": "sgd"}),
    )
    learning_rate: float | None = Field(
        None,
        gt=0,
        le=1e6,
        description="A fixed step for gradient descent. Default: a stable one.",
        json_schema_extra=_ignored_when(solver={"const": "als"}),
    )
    momentum: float | None = Field(
        None,
        ge=0,
        lt=1,
        description="Share of a step carried into the next. Default: suits the solver.",
        json_schema_extra=_ignored_when(solver={"const": "als"}),
    )


class PmfConfig(PenalisedConfig):
    """Probabilistic matrix factorisation: factors alone, at their most probable values."""

    solver: Literal["als", "sgd"] = Field(
        "als", description="Alternating least squares, or stochastic gradient descent."
    )
    center: Center = True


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


class LogisticConfig(PenalisedConfig):
    center: Center = True


class CpmfConfig(LogisticConfig):
    """Constrained PMF: users who rated the same items start from the same taste."""

    constraint_penalty: Penalty = Field(
        None, description="On W. Default: chosen on held-out ratings."
    )


class TrustPmfConfig(LogisticConfig):
    """PMF whose user factors also explain whom each user trusts."""

    trust_weight: float = Field(
        3, ge=0, le=1e4, description="λ_C: what an edge counts for, against a rating."
    )
    trustee_penalty: Penalty = Field(None, description="On Z. Default: chosen on held-out ratings.")
    implicit_penalty: Penalty = Field(
        None, description="On y. Default: chosen on held-out ratings."
    )
    implicit_start: float = Field(
        0, ge=-10, le=10, description="Where every entry of y starts. At 1, g saturates."
    )


class GibbsConfig(ModelConfig):
    rank: Rank = None
    samples: int = Field(180, ge=1, le=5000, description="Gibbs sweeps that are averaged.")
    burn_in: int = Field(20, ge=0, le=5000, description="Sweeps discarded before those.")
    noise_discount: float = Field(
        0.9,
        ge=0.1,
        le=1,
        description="Multiplies a learned α, against overfitting. 1 is exact Gibbs.",
        json_schema_extra=_ignored_when(noise_precision={"type": "number"}),
    )
    wishart_scale: float = Field(
        1, ge=1e-3, le=1e3, description="W₀, as a multiple of the identity."
    )
    mean_strength: float = Field(
        2, ge=1e-4, le=1e6, description="β₀: imagined vectors that pull a prior's mean to zero."
    )
    center: Center = True


class BpmfConfig(GibbsConfig):
    """Bayesian PMF: averages over factors and their priors, so there are no penalties to set."""

    noise_precision: float | None = Field(
        None, ge=1e-3, le=1e4, description="α, on standardised ratings. Default: learned."
    )


class CbpmfConfig(GibbsConfig):
    """Constrained Bayesian PMF: Bayesian PMF that also learns from which items a user rated."""

    noise_precision: float | None = Field(
        None, ge=1e-3, le=1e5, description="α, on ratings mapped to [0, 1]. Default: learned."
    )


class UniformConfig(ModelConfig):
    """Baseline: a fixed random rating for each pair, spread evenly over the scale."""


class GlobalMeanConfig(ModelConfig):
    """Baseline: the mean of all ratings."""


class MeanOfMeansConfig(ModelConfig):
    """Baseline: the mean of the global, the user's and the item's mean."""
