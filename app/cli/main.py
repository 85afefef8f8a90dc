"""The `tastemaker` command."""

import click

from app.cli.terminal import Commands


@click.group(
    cls=Commands,
    sources={
        "demo": "app.cli.demo:demo",
        "import": "app.cli.transfer:import_command",
        "export": "app.cli.transfer:export_command",
        "train": "app.cli.train:train",
        "serve": "app.cli.serve:serve",
        "keys": "app.cli.keys:keys",
        "migrate": "app.cli.migrate:migrate",
    },
)
@click.version_option(package_name="tastemaker")
def main() -> None:
    """Recommendations from ratings and trust. Settings come from TASTEMAKER_* or .env."""


if __name__ == "__main__":
    main(prog_name="tastemaker")
