from app.artifacts.store import ArtifactStore
from app.store.jobs import claim_job, queue_job
from app.store.lease import take_lease
from app.store.registry import read_models
from trainer.jobs.job import Progress, run_job
from trainer.jobs.upkeep import Upkeep
from trainer.workers import Threads


class Trainer:
    """The trainer's steps, taken one at a time."""

    def __init__(self, database, settings):
        self.database = database
        self.settings = settings.model_copy(update={"retrain_pause_seconds": 0})
        self.artifacts = ArtifactStore(database, settings)
        self.upkeep = Upkeep(database, self.settings, self.artifacts, "trainer")
        take_lease(database, "trainer")

    def claim(self):
        take_lease(self.database, "trainer")
        return claim_job(self.database, "trainer")

    def run(self, job):
        run_job(self.database, self.settings, self.artifacts, Threads(), Progress(job))

    def train(self, model, params, automatic=False):
        queue_job(self.database, model, params, automatic=automatic)
        self.run(self.claim())

    def unasked_job(self):
        self.upkeep.queue_if_due()
        return self.claim()

    def models(self):
        with self.database.reading() as connection:
            return read_models(connection)

    def active(self):
        (record,) = (record for record in self.models() if record.active)
        return record.version, record.model, record.params, record.pinned
