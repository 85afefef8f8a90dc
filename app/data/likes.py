"""What counts as a like: any event, or a rating in the top quarter of the scale."""

from app.arrays import Floats, Scale

LIKED_FROM = 0.75
# A normalised rating is 0 at the bottom of the scale and 1 where a like begins. An event is 1.
LIKE = 0.9999  # leaves room for rounding
DISLIKE = 0.5  # under this: two stars out of five, or less
FEWEST_FOR_TOP = 100


def lowest_like(scale: Scale) -> float:
    return scale.low + LIKED_FROM * (scale.high - scale.low)


def normalisation(scale: Scale, ratings: Floats) -> tuple[float, float]:
    """The origin and the slope of a normalised rating.

    A site that never uses the top of its scale is judged by the top that it does use.
    """
    top = float(ratings.max()) if len(ratings) >= FEWEST_FOR_TOP else scale.high
    reach = lowest_like(Scale(scale.low, min(scale.high, top))) - scale.low
    return (float(scale.low), 1 / reach) if reach > 0 else (scale.low - 1.0, 1.0)
