"""Parameters of the default model. It needs none of them."""

from pydantic import Field

from app.configs.base import ModelConfig
from app.configs.classic import Rank


class HybridConfig(ModelConfig):
    """Bayesian ordinal factors, whose priors come from what was rated, trust and categories."""

    rank: Rank = None
    sweeps: int | None = Field(
        None, ge=2, le=5000, description="Gibbs sweeps. Default: more for less data."
    )
