"""Files that could be read without a bad row, and still be wrong."""

import pytest

from app.errors import InvalidInputError
from app.files import source

PAIRS = [("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    "content",
    [
        "Follower ID\tFollowee ID\tFirst seen\n1\t2\t2024-01-05\n2\t3\t2024-01-06\n",
        "Follower ID, Followee ID\n1, 2\n2, 3\n",
        "# Who wrote to a user\n# Nodes: 3 Edges: 2\n#FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "% A link from a user to a friend\n% 2 3 3\n1 2\n2 3\n# end\n",
        "# target source\n2 1\n3 2\n",
        "from,to,status\n1,2,accepted\n2,3,accepted\n",
    ],
)
def test_words_above_the_data_do_not_shift_it(read, content):
    assert read(content, "trust") == PAIRS


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("trust", "from,to,mark\n1,2,5\n1,3,-5\n", "'mark'.*blocks"),
        ("trust", "from,to,how\n1,2,friend\n1,3,foe\n", "'how'"),
        ("trust", "from,to,accepted\n1,2,1\n1,3,0\n", "'accepted'"),
        ("trust", "1,2,1,1\n1,3,1,-1\n", "Column 4"),
        ("trust", "1,2,1\n1,3,-1\n", "line 2: weight '-1' is negative"),
        ("trust", "Handle,Notify\nann,yes\nbob,no\n", "one column of ids"),
        ("trust", "ann,2024-01-05\nbob,2024-01-06\n", "holds dates"),
        ("trust", "ann,1\nbob,1\ncy,1\n", "same trustee_id"),
        ("trust", "node_a,node_b\nann,bob\n", "--header"),
        ("trust", "Wer,Wem\nu1,u2\nu2,u3\n", "--header"),
        ("trust", "user,follows\nann,\"['bob', 'cy']\"\n", "is a list"),
        ("trust", "user,follows\nann,bob|cy\nbob,ann\ncy,ann|bob\n", "is a list"),
        ("trust", "1\t2,3,4\n2\t1,3\n3\t1\n", "is a list"),
        ("blocks", "source,target,rating\n1,2,5\n1,3,-5\n", "'rating'"),
        ("blocks", "1,2,1\n1,3,-1\n2,3,1\n", "further columns"),
        ("blocks", "truster_id,trustee_id\nann,bob\n", "--header"),
        ("dismissals", "user,item,rating\na,x,5\na,y,1\n", "'rating'"),
        ("events", "user,item\na,x\n", "no type.*--type"),
        ("events", "a,x\nb,x\n", "no type.*--type"),
        ("events", "a,x,1700000000\n", "holds numbers.*--type"),
        ("events", "user,item,type,clicked\na,x,ad,0\na,y,ad,1\n", "'clicked'"),
        ("events", "user,item,type,day\na,x,buy,2024-01-05\n", "'day' holds times"),
        ("ratings", "user,item,rating,deleted_at\na,x,5,\na,y,4,2024-01-05\n", "'deleted_at'"),
        ("ratings", "7,101,2,4,1700000000\n7,102,3,1,1700000000\n", "1970.*--columns"),
        ("ratings", "user,item,rating,date\na,x,4,2001\n", "--dates years"),
        ("ratings", "a,x,4,1700000000\na,y,4,1700000000\na,z,4,0\n", "line 3: .*1970"),
        ("ratings", "1,2,3,4,5\n5,4,3,2,1\n", "matrix"),
        ("ratings", "user_id,Ebb,Flow,Tide\nann,1,,3\nbob,,2,2\n", "matrix"),
        ("ratings", ",101,102\nann,1,\nbob,4,2\n", "matrix"),
        ("items", "1,1999,Ebb\n2,2004,Flow\n", "years.*--columns"),
        ("items", "1,Ebb,9.99\n2,Flow,12.50\n", "prices.*--columns"),
    ],
)
def test_a_reading_that_makes_no_sense_stops(read, kind, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content, kind)


@pytest.mark.parametrize(
    ("kind", "content", "options", "first"),
    [
        ("trust", "from,to,offset\n1,2,-5\n", {"columns": "-=offset"}, ("1", "2")),
        ("trust", "a,z\nb,z\nc,z\n", {"columns": "truster_id,trustee_id"}, ("a", "z")),
        ("trust", "user1,user2\nann,bob\n", {"header": False}, ("ann", "bob")),
        ("items", "1,1999,Ebb\n", {"columns": "item_id,-,title"}, ("1", "Ebb")),
        ("ratings", "a,x,4,1971\n", {"dates": "years"}, ("a", "x", 4, 365 * 86_400 * 10**6)),
        ("ratings", "user,item,rating,date\na,x,4,7\n", {"columns": "-=date"}, ("a", "x", 4)),
        ("events", "a,x,1700000000\n", {"type": "buy"}, ("a", "x", "buy", 17 * 10**14)),
    ],
)
def test_the_option_in_the_message_settles_it(read, kind, content, options, first):
    assert read(content, kind, **options)[0] == first


def test_distrust_is_noticed_far_into_the_file(read, monkeypatch):
    monkeypatch.setattr(source, "PIECE_SIZE", 500)
    with pytest.raises(InvalidInputError, match="'mark'"):
        read("from,to,mark\n" + "".join(f"a,{n},1\n" for n in range(300)) + "a,b,-1\n", "trust")


def test_the_best_of_several_fitting_headers_is_taken(read):
    content = '{"overall":4,"vote":"9","reviewTime":"01 2, 2020","user":"a","asin":"x",'
    assert read(content + '"unixReviewTime":1700000000}') == [("a", "x", 4, 17 * 10**14)]


@pytest.mark.parametrize(
    "content",
    [
        "a,x,4\n" + "".join(f"a,{n},good\n" for n in range(5)),
        "".join(f"a,{n},{1 + n % 8}\n" for n in range(40)),
    ],
)
def test_the_remains_of_a_misread_file_are_not_stored(command, file, tmp_path, content):
    done = command("import", "ratings", file(content), "--skip-bad-rows")
    assert (done.exit_code, "cannot be skipped" in done.stderr) == (1, True)
    assert len(command("export", "ratings", "-").stdout.splitlines()) == 1
    assert not list(tmp_path.glob("*.csv"))


def test_rows_that_are_not_rated_can_be_skipped_however_many(command, file):
    path = file("a,x,1\na,y,10\n" + "".join(f"b,{n},-1\n" for n in range(5)))
    advice = command("import", "ratings", path).stderr
    assert "--skip-bad-rows, and set TASTEMAKER_RATING_MIN=1 and TASTEMAKER_RATING_MAX=10" in advice
    assert "2 added" in command("import", "ratings", path, "--skip-bad-rows", rating_max=10).stdout
