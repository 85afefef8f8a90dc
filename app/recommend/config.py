"""Ranking's constants. One set serves every site: what differs between sites is learned."""

from typing import NamedTuple


class RankingConfig(NamedTuple):
    # Context
    history_limit: int = 1000  # the newest actions
    friend_limit: int = 150  # trustees, and followers
    choosy_follower: int = 10  # how many a new account may follow and still count as a follower
    full_interest: float = 2 / 3  # the normalised rating of three stars out of five
    # What is left of an action's weight after each later one
    slow_fade: float = 0.92
    medium_fade: float = 0.75
    fast_fade: float = 0.2
    recent_limit: int = 16  # actions that count as recent
    visit_seconds: int = 1800  # a longer pause ends a visit

    # Implicit factors
    rank: int = 128
    solver_steps: int = 3
    friend_weight: float = 0.15  # of an edge, against an action
    self_weight: float = 0.3  # users count as their own friend, which ties their two roles together
    head_leaves: int = 24  # of the index: always searched, since they hold the longest vectors
    probed_leaves: int = 16
    faint_share: float = 0.12  # weaker directions are left out of the search
    groups: int = 128
    group_sharpness: float = 4.0

    # Item-to-item links: how many a request reads
    link_budget: int = 10_000
    recent_link_budget: int = 3000  # more, for the latest actions
    most_links: int = 256  # of one item
    fast_share: float = 1.0  # of the fast fade beside the medium one, in retrieval

    # Neighbourhoods: how many entries a request reads
    walk_steps: int = 1500  # at most; a job lowers it where links say the same
    newcomer_steps: int = 400  # at least, for a history of one action
    friend_steps: int = 700
    vote_steps: int = 1800
    near_people: int = 30  # a new account is heard only through a row as short as this
    voters: int = 60  # in each neighbourhood
    votes_per_voter: int = 300
    latest_actors: int = 32  # of the user's last items, asked what they did next

    # Candidates, and each source's part of them
    candidates: int = 112
    factor_quota: int = 32
    link_quota: int = 24
    recent_quota: int = 28
    neighbour_quota: int = 12
    follow_up_quota: int = 6
    friend_quota: int = 14
    trending_quota: int = 32
    leaders: int = 256  # the trending items that are kept at hand
    leader_actions: int = 4096  # the latest actions, among whose items they are sought

    # Policy. These stand outside the reranker, so that no data can talk it out of them.
    disliked_below: float = 0.62  # normalised: just under three stars out of five
    dislike_penalty: float = 20.0
    aversion_penalty: float = 10.0  # for each unit of cosine with a disliked item
    trust_bonus: float = 0.3
    newcomer_trust_bonus: float = 3.0  # fades with the square of the number of actions
    novelty_penalty: float = 1.5


CONFIG = RankingConfig()
