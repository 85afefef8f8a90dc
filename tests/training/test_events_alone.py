"""A site without ratings, through the trainer's upkeep."""

from app.records import EVENTS
from app.store.writes import DeleteUser, Upsert, commit_writes
from tests.support import community
from tests.support.trainer import Trainer
from trainer.jobs import schedule

VIEWS = [
    {"user_id": f"viewer-{row['user_id']}-", "item_id": row["item_id"], "type": "view"}
    for row in community.ratings
]


def test_events_train_retrain_and_are_erased_unasked(database, settings, monkeypatch):
    monkeypatch.setattr(schedule, "SETTLE_SECONDS", 0)
    trainer = Trainer(database, settings.model_copy(update={"erasure_seconds": 0}))
    assert trainer.unasked_job() is None
    commit_writes(database, [Upsert(EVENTS, VIEWS[:2000])])
    trainer.run(trainer.unasked_job())
    assert trainer.active()[0] == 1

    def artifacts_name(user_id):
        files = settings.data_dir.glob("artifacts/*")
        return any(user_id.encode() in path.read_bytes() for path in files)

    leaver = VIEWS[0]["user_id"]
    assert artifacts_name(leaver)
    commit_writes(database, [DeleteUser(leaver)])
    trainer.upkeep.erase_if_due()
    trainer.upkeep.prune_if_due()
    assert not artifacts_name(leaver)

    commit_writes(database, [Upsert(EVENTS, VIEWS[2000:2100])])
    assert trainer.unasked_job() is None
    commit_writes(database, [Upsert(EVENTS, VIEWS[2100:2400])])
    assert trainer.unasked_job().automatic
