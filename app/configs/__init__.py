"""Each model's parameters, by the model's name. The service checks a job with these alone."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from app.configs import classic
from app.configs.base import ModelConfig
from app.configs.hybrid import HybridConfig
from app.errors import InvalidInputError

CONFIGS: dict[str, type[ModelConfig]] = {
    "hybrid": HybridConfig,
    "svd": classic.SvdConfig,
    "pmf": classic.PmfConfig,
    "cpmf": classic.CpmfConfig,
    "bpmf": classic.BpmfConfig,
    "cbpmf": classic.CbpmfConfig,
    "trust_pmf": classic.TrustPmfConfig,
    "uniform": classic.UniformConfig,
    "global_mean": classic.GlobalMeanConfig,
    "mean_of_means": classic.MeanOfMeansConfig,
}
DEFAULT_MODEL = "hybrid"


def parse_config(model: str | None, params: Mapping[str, Any]) -> ModelConfig:
    """Check a model's parameters, which may be given as text."""
    name = DEFAULT_MODEL if model is None else model
    if name not in CONFIGS:
        raise InvalidInputError(f"Unknown model {name!r:.80}. Choose from: {', '.join(CONFIGS)}.")
    try:
        return CONFIGS[name].model_validate(dict(params))
    except ValidationError as error:
        problem = error.errors()[0]
        parameter = f"{problem['loc'][0]!r:.80}" if problem["loc"] else "combination"
        if problem["type"] == "extra_forbidden":
            known = ", ".join(CONFIGS[name].model_fields)
            message = f"Model {name} has no parameter {parameter}. It takes: {known}."
        else:
            message = f"Bad parameter {parameter} for model {name}: {problem['msg']}."
        raise InvalidInputError(message) from None
