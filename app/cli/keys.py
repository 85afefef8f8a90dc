"""`tastemaker keys`."""

from contextlib import closing

import click

from app.errors import ConflictError
from app.keys import GENERATED_ROLES, Keyring, Role, variable
from app.logs import log
from app.settings import Settings, load_settings
from app.store.key_digests import agree_on_keys
from app.store.schema import open_database

_role = click.argument("role", type=click.Choice(GENERATED_ROLES))


@click.group()
def keys() -> None:
    """Show or rotate the generated keys."""


@keys.command()
@_role
def show(role: Role) -> None:
    """Print the newest key of a role."""
    click.echo(Keyring(load_settings()).keys(role)[0])


@keys.command()
@_role
def rotate(role: Role) -> None:
    """Add a new key and print it. The old ones work until you retire them."""
    settings = load_settings()
    keyring = Keyring(settings)
    with closing(open_database(settings)) as database:
        click.echo(keyring.add_key(role))
        agree_on_keys(database, role, keyring.digests(role), overrule=True)


@keys.command()
@_role
def retire(role: Role) -> None:
    """Drop all keys of a role but the newest."""
    Keyring(load_settings()).retire_older_keys(role)


def check_keys(settings: Settings) -> list[str]:
    """Stops a replica that would serve under keys of its own making. Returns the key files."""
    keyring = Keyring(settings)
    with closing(open_database(settings)) as database:
        for role in GENERATED_ROLES:
            trusted = keyring.is_given(role) or settings.database_url is None
            if agree_on_keys(database, role, keyring.digests(role), overrule=trusted):
                continue
            if not trusted:
                raise ConflictError(
                    f"This database is served under another {role} key than the one generated in "
                    f"{keyring.path(role)}. Give every replica the same {variable(role)}, or run "
                    f"`tastemaker keys rotate {role}` if this is the only one."
                )
            log.warning(
                "key_differs",
                extra={
                    "advice": (
                        f"{variable(role)} differs from the key last used with this database. "
                        "Any other replicas need the same one."
                    )
                },
            )
    return [str(keyring.path(role)) for role in GENERATED_ROLES if not keyring.is_given(role)]
