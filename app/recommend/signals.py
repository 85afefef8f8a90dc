"""What the blend knows of a user and an item, and the fixed blend that learning starts from.

Ratings enter as approval: 0 at the bottom of the scale and 1 where a like begins. A `_SHARE`
is a score over the best that any unrated item has, so no signal depends on a request's filters.
"""

import numpy as np

from app.arrays import Floats

# The item, from the live graph and the rating model
POPULARITY = 0
MEAN_APPROVAL = 1
PREDICTED_APPROVAL = 2
LIKE_CHANCE = 3  # from −1 to 1
# The item, as trained: the columns of `Ranker.traits`
TRAITS, TRAIT_COUNT = 4, 5
RATER_ACTIVITY, PREDICTABILITY, VECTOR_LENGTH, LIKED_SHARE, TREND = range(4, 9)
# The user
HISTORY_LENGTH = 9
USUAL_APPROVAL = 10
APPROVAL_SPREAD = 11
USUAL_POPULARITY = 12
TRUSTEE_COUNT = 13
FOLLOWER_COUNT = 14
# The pair
POPULARITY_GAP = 15
CATEGORY_MATCH = 16
TASTE = 17
TASTE_SHARE = 18
TASTE_COSINE = 19
BROAD_TASTE_SHARE = 20  # on the strongest directions only
MIDDLE_TASTE_SHARE = 21
GROUP_LIKES = 22  # of the groups of users with a like taste
PULL = 23  # of the user's rated items, by the item-to-item regression
PULL_SHARE = 24
STARS_PULL_SHARE = 25  # each item counted by how far its rating is from the user's usual one
RARE_PULL_SHARE = 26  # rare items counted more
PEAK_PULL_SHARE = 27  # high where a few items pull hard
LIKE_PULL = 28  # by a regression of likes on likes
LIKE_PULL_SHARE = 29
# What each circle of people around the user rated, then the same as shares
CIRCLE_COUNT = 5
CO_RATERS, TRUSTEES, FOLLOWERS, CLOSE_FRIENDS, FRIENDS_OF_FRIENDS = range(CIRCLE_COUNT)
VOTES = 30
VOTE_SHARES = VOTES + CIRCLE_COUNT
SIGNAL_COUNT = VOTE_SHARES + CIRCLE_COUNT

_FIXED_WEIGHTS = {
    POPULARITY: 0.5,
    PREDICTED_APPROVAL: 3.0,
    CATEGORY_MATCH: 1.5,
    TASTE_SHARE: 1.5,
    PULL_SHARE: 1.0,
    LIKE_PULL_SHARE: 0.5,
    VOTE_SHARES + CO_RATERS: 1.0,
    VOTES + TRUSTEES: 0.7,
    VOTE_SHARES + CLOSE_FRIENDS: 0.7,
    VOTE_SHARES + FRIENDS_OF_FRIENDS: 0.4,
}


def linear_blend(weights: dict[int, float]) -> Floats:
    """A blend with no hidden units. See `Ranker.blend` for the layout."""
    blend = np.zeros((1, SIGNAL_COUNT + 2), np.float32)
    blend[0, list(weights)] = list(weights.values())
    return blend


def fixed_blend() -> Floats:
    return linear_blend(_FIXED_WEIGHTS)
