import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_and_migrates_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "unpacked")
        shipped = set(archive.namelist())
    sources = (
        path for name in ("app", "trainer", "migrations") for path in (ROOT / name).rglob("*")
    )
    files = {p for p in sources if p.is_file() and "__pycache__" not in p.parts}
    assert {path.relative_to(ROOT).as_posix() for path in files} <= shipped

    script = (
        "import migrations, app.cli.main as cli; print(migrations.__file__); cli.main(['migrate'])"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={"PYTHONPATH": str(tmp_path / "unpacked")},
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith(str(tmp_path / "unpacked")), done.stderr
    assert "up to date" in done.stdout
