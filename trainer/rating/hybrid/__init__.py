"""The default model: Bayesian ordinal factors with learned priors. See docs/hybrid.md."""

from trainer.rating.hybrid.chain import fit

__all__ = ["fit"]
