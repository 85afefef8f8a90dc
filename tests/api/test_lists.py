from tests.support import community
from tests.support.needs import served_from_postgres


def rate(server, user_id, **stars):
    rows = [{"user_id": user_id, "item_id": item, "rating": value} for item, value in stars.items()]
    return server.post("/ratings", rows)


@served_from_postgres
def test_a_list_is_ordered_titled_and_agrees_with_predictions(server):
    answer = server.get("/users/u1/recommendations", n=20)
    assert (answer["user_id"], answer["strategy"]) == ("u1", "personalized")
    scores = [item["score"] for item in answer["items"]]
    assert len(scores) == 20
    assert scores == sorted(scores, reverse=True)
    first = answer["items"][0]
    assert first["title"] == server.get(f"/items/{first['item_id']}")["title"]
    server.post("/items", {"item_id": first["item_id"], "title": "Renamed"})
    assert server.get("/users/u1/recommendations", n=20)["items"][0]["title"] == "Renamed"
    predicted = server.predicted("u1", first["item_id"])
    assert abs(predicted["predicted_rating"] - first["predicted_rating"]) < 1e-3
    assert 1 <= predicted["interval"][0] < predicted["interval"][1] <= 5


@served_from_postgres
def test_the_classic_order_is_by_predicted_rating(server):
    items = server.get("/users/u2/recommendations", n=1000, order="predicted_rating")["items"]
    ratings = [item["predicted_rating"] for item in items]
    assert ratings == sorted(ratings, reverse=True)
    assert server.listed("u2", order="predicted_rating") == [one["item_id"] for one in items[:10]]


@served_from_postgres
def test_unknown_ids_get_a_named_fallback(server, me):
    answer = server.get(f"/users/{me}/recommendations")
    assert (answer["strategy"], len(answer["items"])) == ("popular", 10)
    assert server.predicted(me, "never-seen")["basis"] == "global_mean"


@served_from_postgres
def test_a_rating_changes_the_next_list_and_deleting_it_undoes_that(server, me):
    before = server.get(f"/users/{me}/recommendations")["items"]
    first = before[0]["item_id"]
    rate(server, me, **{first: 5})
    after = server.get(f"/users/{me}/recommendations")
    assert after["strategy"] == "personalized"
    assert first not in [item["item_id"] for item in after["items"]]
    assert after["items"][:9] != before[1:]
    server.delete("/ratings", user_id=me, item_id=first)
    assert server.listed(me) == [item["item_id"] for item in before]


@served_from_postgres
def test_a_follow_changes_the_next_list(server, me):
    before = server.listed(me)
    server.post("/trust", [{"truster_id": me, "trustee_id": f"u{user}"} for user in (3, 15, 27)])
    assert server.listed(me) != before


@served_from_postgres
def test_a_visitor_gets_what_a_stored_user_would_and_nothing_is_stored(server, me):
    stars = {"i3": 5, "i15": 5, "i4": 1}
    revision = server.post("/ratings", [])["revision"]
    ratings = [{"item_id": item, "rating": value} for item, value in stars.items()]
    body = {"ratings": ratings, "trusts": ["u3", {"trustee_id": "never-seen"}], "n": 5}
    visitor = server.post("/recommendations", body)
    assert server.post("/ratings", [])["revision"] == revision
    assert server.post("/recommendations", {})["strategy"] == "popular"
    rate(server, me, **stars)
    server.post("/trust", {"truster_id": me, "trustee_id": "u3"})
    assert visitor["strategy"] == "personalized"
    assert len({item["item_id"] for item in visitor["items"]} & set(server.listed(me, n=5))) >= 4


@served_from_postgres
def test_filters_keep_the_page_full(server, me):
    in_category = {item["item_id"] for item in community.items if item["categories"] == ["c3"]}
    assert set(server.listed(me, category="c3", n=50)) == in_category
    assert server.listed(me, category="never-seen") == []
    best = server.listed(me)
    for exclude in (best, ",".join(best)):
        rest = server.listed(me, exclude=exclude)
        assert len(set(rest) - set(best)) == 10
    body = {"user_id": me, "candidates": ["i1", "i2", "i2", "i3", "never-seen"], "exclude": ["i3"]}
    ranked = server.post("/recommendations", body)["items"]
    assert sorted(item["item_id"] for item in ranked) == ["i1", "i2"]


@served_from_postgres
def test_novelty_lists_less_popular_items(server):
    def popularity(item_ids):
        return sum(row["item_id"] in item_ids for row in community.ratings)

    assert popularity(server.listed("u5", novelty=1)) < popularity(server.listed("u5"))


@served_from_postgres
def test_dismissed_unavailable_and_deleted_items_appear_nowhere(server, me):
    dismissed, unavailable, deleted, kept = (f"{me}-{number}" for number in range(4))
    four = [dismissed, unavailable, deleted, kept]
    server.post("/items", [{"item_id": item_id, "categories": [me]} for item_id in four])
    rate(server, f"{me}-fan", **dict.fromkeys(four, 5))
    server.post("/dismissals", {"user_id": me, "item_id": dismissed})
    server.post("/items", {"item_id": unavailable, "available": False})
    server.delete(f"/items/{deleted}")
    assert server.listed(me, category=me) == [kept]
    for order in ("best", "predicted_rating"):
        assert set(server.listed(me, n=1000, order=order)) & set(four) == {kept}
    similar = {item["item_id"] for item in server.get(f"/items/{kept}/similar", n=1000)["items"]}
    assert not similar & {unavailable, deleted, kept}
    server.delete("/dismissals", user_id=me, item_id=dismissed)
    assert set(server.listed(me, category=me)) == {dismissed, kept}


@served_from_postgres
def test_someone_who_has_rated_everything_gets_an_empty_list(server, me):
    rate(server, me, **dict.fromkeys(server.listed(me, n=1000), 3))
    answer = server.get(f"/users/{me}/recommendations")
    assert (answer["items"], answer["next_cursor"]) == ([], None)
    server.delete(f"/users/{me}")


@served_from_postgres
def test_paging_repeats_and_skips_nothing_while_the_user_rates_and_the_model_changes(server, me):
    everything, shown, cursor = server.listed(me, n=1000), [], ""
    while cursor is not None:
        page = server.get(f"/users/{me}/recommendations", n=25, cursor=cursor)
        shown += [item["item_id"] for item in page["items"]]
        cursor = page["next_cursor"]
        rate(server, me, **{shown[-1]: 5})
        if len(shown) == 50:
            server.train(seed=1)
    assert sorted(shown) == sorted(everything)


@served_from_postgres
def test_reasons_name_the_user_s_own_ratings_and_no_other_user(server):
    answer = server.admin.get("/users/u3/recommendations?explain=true&n=30")
    reasons = [reason for item in answer.json()["items"] for reason in item["reasons"]]
    own = {row["item_id"] for row in server.get("/users/u3/ratings")["ratings"]}
    named = {item["item_id"] for reason in reasons for item in reason.get("items", [])}
    assert named
    assert named <= own
    assert answer.text.count('"u') == 2  # "user_id": "u3"


@served_from_postgres
def test_reasons_count_the_trusted_people_who_liked_an_item_without_naming_them(server, me):
    fans = [f"{me}-fan{number}" for number in range(3)]
    for fan in fans:
        rate(server, fan, **{f"{me}-item": 5})
    server.post("/trust", [{"truster_id": me, "trustee_id": fan} for fan in fans])
    answer = server.admin.get(f"/users/{me}/recommendations?explain=true")
    (item,) = (item for item in answer.json()["items"] if item["item_id"] == f"{me}-item")
    assert "3 people you trust liked it" in [reason["text"] for reason in item["reasons"]]
    assert "-fan" not in answer.text


@served_from_postgres
def test_whom_to_follow_leaves_out_the_user_and_the_followed(server):
    followed = {edge["trustee_id"] for edge in server.get("/users/u3/trust")["trust"]}
    suggested = [user["user_id"] for user in server.get("/users/u3/similar", n=20)["users"]]
    assert len(suggested) == 20
    assert not set(suggested) & {"u3", *followed}
