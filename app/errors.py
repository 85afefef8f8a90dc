"""Failures whose message is written for the person who caused them."""


class TastemakerError(Exception):
    """Shown as one line by the commands, and as problem+json with `status` by the API."""

    status = 400


class InvalidInputError(TastemakerError):
    status = 422


class NotFoundError(TastemakerError):
    status = 404


class ConflictError(TastemakerError):
    status = 409


class TooLargeError(TastemakerError):
    status = 413


class UnavailableError(TastemakerError):
    """Worth trying again shortly."""

    status = 503


class TrainingError(TastemakerError):
    """Fails the job; the message becomes its `error`."""
