import pytest

from app.errors import InvalidInputError


@pytest.mark.parametrize(
    ("header", "edge"),
    [
        ("follower,followee", ("a", "b")),
        ("Trustee,Truster", ("b", "a")),
        ("user_id,friend_id", ("a", "b")),
        ("user_id,follower_id", ("b", "a")),
        ("# FromNodeId,ToNodeId", ("a", "b")),
    ],
)
def test_the_header_gives_an_edge_its_direction(read, header, edge):
    assert read(f"{header}\na,b\n", "trust") == [edge]


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("ratings", "user,movie_id,book_id,rating\n1,2,3,4", "'movie_id' and 'book_id'.*--columns"),
        ("ratings", "user,item,rating,score\n1,2,3,4", "'rating' and 'score'.*--columns"),
        ("ratings", "user,thing,rating\n1,2,3", "has no item_id.*--columns"),
        ("ratings", "Kunde,Artikel,Note\na,b,3", "has no user_id.*--columns"),
        ("ratings", "1,2,4,5\n1,3,4\n", "decimals"),
        ("ratings", "just words\n", "--separator"),
        ("trust", "user_id,other\n1,2", "could be truster_id or trustee_id"),
        ("trust", "left,right\n1,2\n3,4", "--header or --no-header"),
        ("items", "1,Heat\n2,Big\n3,Birds, The\n", "line 3: expected 2 cells, found 3"),
        ("items", "id,title\n1,Heat\n(1 row)\n", "line 3: expected 2 cells, found 1"),
        ("items", "code,title\nx,Heat\n", "has no item_id"),
        ("items", "1 Toy Story\n2 Big Fish\n", "--separator"),
    ],
)
def test_doubt_is_an_error_that_names_the_way_out(read, kind, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content, kind)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("b,a,3", {"columns": "item_id,user_id,rating"}),
        ("3;x;a;b", {"columns": "rating,-,user_id,item_id"}),
        ("Artikel,Kunde,Note\nb,a,3", {"columns": "item_id,user_id,rating"}),
        ("user,item,rating\nb,a,3", {"columns": "item_id,user_id,rating"}),
        ("user,item,rating,score\na,b,1,3", {"columns": "rating=Score"}),
        ("Report for May\nWer,Was,Note\na,b,3", {"columns": "user_id=Wer,item_id=Was,rating=Note"}),
        ("a~b~3", {"separator": "~"}),
    ],
)
def test_options_settle_it(read, content, options):
    assert read(content, **options) == [("a", "b", 3.0)]


@pytest.mark.parametrize(
    "columns",
    ["user_id,item_id", "user_id,item_id,rating,timestmap", "user_id,user_id,rating", "rating=x"],
)
def test_mistaken_columns_are_refused(read, columns):
    with pytest.raises(InvalidInputError, match="--columns"):
        read("user,item,stars\n1,2,3", columns=columns)


@pytest.mark.parametrize(
    ("kind", "content", "first"),
    [
        ("trust", "user1,user2\nuser2,user3\n", ("user1", "user2")),
        ("trust", "Ann Lee,Bob\n", ("Ann Lee", "Bob")),
        ("trust", "auth|a1,auth|b2\n", ("auth|a1", "auth|b2")),
        ("ratings", "NULL,NA,3\n", ("NULL", "NA", 3.0)),
        ("ratings", "user,item,3\n", ("user", "item", 3.0)),
        ("items", "a7,Dune,book\n", ("a7", "Dune", "book")),
        ("items", "x,A Book With No Name\n", ("x", "A Book With No Name")),
        ("items", "1,Up,A|B|C|D\n", ("1", "Up", "A|B|C|D")),
    ],
)
def test_data_is_not_taken_for_a_header_or_split_elsewhere(read, kind, content, first):
    assert read(content, kind)[0] == first


@pytest.mark.parametrize("date", ["01-Feb-1991", "1991", "1991-02-01", "2/1/1991"])
def test_dates_do_not_become_categories(read, date):
    content = f"1|Tide, The|{date}||0|1\n2|Salt|||1|0\n"
    assert read(content, "items") == [("1", "Tide, The"), ("2", "Salt")]
    assert read(content, "items", columns="item_id,title,categories")[0][2] == date


@pytest.mark.parametrize(
    ("cell", "categories"),
    [
        ("A | B|A|", "A|B"),
        ("Mind, Body", "Mind, Body"),
        ("['A', 'B']", "A|B"),
        ("{A,B}", "A|B"),
        ("[]", ""),
        ("(no genres listed)", ""),
    ],
)
def test_categories(read, cell, categories):
    assert read(f"id\tgenres\n1\t{cell}\n", "items") == [("1", categories)]
