import subprocess
import sys

HEADER = "user_id,item_id,rating,timestamp\n"
MIXED = "a,x,3,1700000000\nb,x,0.5,1700000000\nc,=x,9,1700000000\n"


def test_standard_input_to_standard_output(command):
    done = command("import", "ratings", "-", stdin="a x 3 1700000000\n")
    assert "No header, so the columns are user_id, item_id, rating, timestamp" in done.stdout
    assert command("export", "ratings", "-").stdout == HEADER + "a,x,3.0,2023-11-14T22:13:20Z\n"


def test_a_bad_row_stores_nothing_and_the_message_says_how_to_set_the_scale(command, file):
    done = command("import", "ratings", file(MIXED))
    assert done.exit_code == 1
    assert "line 2: rating 0.5 is off the rating scale, 1 to 5" in done.stderr
    assert "TASTEMAKER_RATING_MIN=0.5 and TASTEMAKER_RATING_MAX=9" in done.stderr
    assert command("export", "ratings", "-").stdout == HEADER
    assert "3 added" in command("import", "ratings", "input", rating_min=0.5, rating_max=9).stdout


def test_skipped_rows_go_to_a_file_that_can_be_imported_in_turn(command, file, tmp_path):
    done = command("import", "ratings", file(MIXED), "--skip-bad-rows")
    assert "1 added" in done.stdout
    assert "2 rejected (lines 2, 3)" in done.stdout
    assert ",c,'=x,9,1700000000\n" in (tmp_path / "input.rejects.csv").read_text()
    command("import", "ratings", "input.rejects.csv", rating_min=0, rating_max=10)
    assert len(command("export", "ratings", "-").stdout.splitlines()) == 4


def test_a_dry_run_changes_nothing_not_even_the_scale(command, file, tmp_path):
    done = command("import", "ratings", file(MIXED), "--dry-run", "--skip-bad-rows", rating_max=9)
    assert (done.exit_code, "2 added" in done.stdout) == (0, True)
    done = command("import", "ratings", "input", "--dry-run")
    assert (done.exit_code, "1 added" in done.stdout) == (1, True)
    assert not list(tmp_path.glob("*.csv"))
    assert command("export", "ratings", "-").stdout == HEADER


def test_mistakes_are_named(command, file):
    file(MIXED)
    for arguments, message in {
        "import ratings missing.csv": "No such file",
        "import ratings input --encoding klingon": "--encoding",
        "import ratings input --skip-bad-rows --rejects input": "must not be the file",
        "import ratings input --skip-bad-rows --rejects no/where.csv": "Cannot write no/where.csv",
        "export ratings out.xlsx": "Only CSV",
        "export ratings - -n 3": "-n is for recommendations",
    }.items():
        done = command(*arguments.split())
        assert (done.exit_code > 0, message in done.stderr) == (True, True), done.output
    assert command("export", "ratings", "-").stdout == HEADER


def test_lists_are_exported_before_any_training(command):
    command("import", "ratings", "-", stdin="a,x,3\nb,y,4\nb,z,4\n")
    lines = command("export", "recommendations", "-", "-n", 1).stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["user_id", "a", "b"]


def test_an_import_does_not_load_the_compiler():
    check = "import sys, app.files.importing, app.store.schema; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
