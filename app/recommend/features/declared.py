"""Every feature, with its reason and the weight that it has until a site's data says otherwise.

Counts enter as logarithms and ratings normalised. A model's `_share` is its score over the best
that any unmet item has, and that of votes is their sum over the length of the voters' weights. So
no feature depends on a request's filters. A feature of time is 0 without times.
"""

from typing import Annotated, NamedTuple, get_type_hints

import numpy as np


class About(NamedTuple):
    reason: str | None = None  # the kind of reason that it counts towards
    prior: float = 0.0
    rising: bool = False  # more of it may never lower a score
    firm: bool = False  # it keeps at least its prior weight, for what a past may not have shown


Number = np.float32
Plain = Annotated[Number, About()]
Own = Annotated[Number, About("own_ratings")]
Recent = Annotated[Number, About("recent_actions")]
Together = Annotated[Number, About("goes_together")]
Trend = Annotated[Number, About("trending")]
Trust = Annotated[Number, About("trust_network", rising=True)]


class Features:
    # The user
    history_length: Plain
    usual_rating: Plain
    rating_spread: Plain
    rated_share: Plain  # of the user's actions; the rest are events
    usual_popularity: Plain
    recent_popularity: Plain
    recent_freshness: Plain  # the mean freshness of the latest items
    taste_strength: Plain
    taste_drift: Plain  # how far recent taste has left the lasting one
    trustee_count: Plain
    follower_count: Plain
    is_dated: Plain
    idle_actions: Plain
    idle_time: Plain
    visit_length: Plain
    last_rating: Plain

    # The item
    popularity: Annotated[Number, About("popularity", 0.4)]
    liked_share: Plain
    mean_rating: Annotated[Number, About("predicted_rating")]
    actor_activity: Plain  # how active its people are
    repeat_rate: Plain  # how often they come back to it
    vector_length: Plain
    likes_in_32: Annotated[Number, About("trending", rising=True)]  # of the site's latest actions
    likes_in_128: Annotated[Number, About("trending", 0.1, rising=True)]
    likes_in_512: Annotated[Number, About("trending", 0.2, rising=True)]
    likes_in_2048: Annotated[Number, About("trending", 0.2, rising=True)]
    likes_in_8192: Annotated[Number, About("trending", 0.1)]
    likes_in_32768: Trend
    likes_in_131072: Trend
    freshness: Trend  # its recent likes over what its lifetime count would lead to expect
    surge: Annotated[Number, About("trending", 2.0, rising=True, firm=True)]  # far beyond chance

    # The pair
    predicted_rating: Annotated[Number, About("predicted_rating", 3.0)]
    like_chance: Annotated[Number, About("predicted_rating")]  # from −1 to 1
    popularity_gap: Plain
    recent_popularity_gap: Plain
    category_match: Annotated[Number, About("categories", 1.5)]
    recent_category_match: Annotated[Number, About("categories", 0.3)]
    text_audience: Annotated[Number, About("content", 0.7, rising=True)]  # see `content/`
    text_overlap: Annotated[Number, About("content", 1.0, rising=True)]

    # Implicit factors
    taste: Own
    taste_share: Annotated[Number, About("own_ratings", 1.5)]
    taste_cosine: Own
    broad_taste_share: Own  # on the strongest directions only
    middle_taste_share: Own
    group_likes: Own  # of the groups of users with a like taste
    recent_taste_share: Annotated[Number, About("recent_actions", 0.7)]
    recent_taste_cosine: Recent
    last_item_cosine: Recent

    # Links from the whole history
    ease: Own
    ease_share: Annotated[Number, About("own_ratings", 1.0)]
    like_ease: Own
    like_ease_share: Annotated[Number, About("own_ratings", 0.5)]
    together_share: Together
    lean_ease_share: Own
    peak_ease: Own  # the strongest single link
    peak_like_ease: Own
    peak_lean_ease: Own
    peak_together: Own
    peak_next: Own
    # Links from the latest actions, fading slowly, at the medium speed and fast
    slow_next: Recent
    slow_previous: Recent
    slow_next_count: Recent
    medium_ease: Annotated[Number, About("recent_actions", 1.0)]
    medium_together: Together
    medium_next: Annotated[Number, About("recent_actions", 2.0)]
    medium_next_share: Recent
    medium_previous: Recent
    medium_next_count: Recent
    medium_previous_count: Recent
    fast_ease: Recent
    fast_together: Together
    fast_next: Annotated[Number, About("recent_actions", 1.0)]
    fast_previous: Recent
    fast_next_count: Recent
    fast_previous_count: Recent

    # Live votes
    co_actors: Together
    co_actors_share: Annotated[Number, About("goes_together", 0.3)]
    went_on_to: Annotated[Number, About("recent_actions", 0.5)]
    were_around: Together
    trustees: Annotated[Number, About("trust_network", 0.7, rising=True)]
    trustees_share: Trust
    trustees_lately: Annotated[Number, About("trust_network", 0.3, rising=True)]
    followers: Trust
    close_friends: Trust
    close_friends_share: Annotated[Number, About("trust_network", 0.7, rising=True)]
    friends_of_friends: Trust
    friends_of_friends_share: Annotated[Number, About("trust_network", 0.4, rising=True)]


FEATURES: dict[str, About] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Features, include_extras=True).items()
}
COLUMNS = {name: column for column, name in enumerate(FEATURES)}
