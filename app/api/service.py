"""The parts of a running service that routes work with."""

import asyncio

from starlette.requests import Request

from app.errors import TastemakerError
from app.keys import Keyring
from app.logs import log
from app.serving.enrolment import Enrolment
from app.serving.tailer import LogTailer
from app.serving.writer import Writer
from app.settings import Settings
from app.store.schema import open_database

KEY_RELOAD_SECONDS = 1
SERVICE = "tastemaker.service"  # in the scope, put there by the gateway


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.keyring = Keyring(settings)
        self.database = open_database(settings)
        self.tailer = LogTailer(self.database, settings)
        self.enrolment = Enrolment(self.database)
        self.writer = Writer(self.database, self.tailer, settings.retry_window_seconds)

    async def keep_current(self) -> None:
        await asyncio.gather(self.tailer.run(), self.enrolment.run(), self._reload_keys())

    async def _reload_keys(self) -> None:
        while True:
            await asyncio.sleep(KEY_RELOAD_SECONDS)
            try:
                self.keyring.reload()
            except (OSError, ValueError, TastemakerError) as error:
                log.error("keys_unreadable", extra={"cause": str(error)})


def service_of(request: Request) -> Service:
    service: Service = request.scope[SERVICE]
    return service
