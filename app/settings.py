"""Settings, from the environment or a `.env` file."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import InvalidInputError

PREFIX = "TASTEMAKER_"

# Models compute in float32, which keeps a tenth of a point up to here.
ScaleEnd = Annotated[float, Field(ge=-1e6, le=1e6)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_file=".env", env_ignore_empty=True, extra="ignore", frozen=True
    )

    data_dir: Path = Path("tastemaker-data")
    database_url: SecretStr | None = None
    artifact_url: SecretStr | None = None
    api_key: SecretStr | None = None
    admin_key: SecretStr | None = None
    metrics_key: SecretStr | None = None
    rating_min: ScaleEnd | None = None
    rating_max: ScaleEnd | None = None

    auto_train: bool = True
    retrain_share: float = Field(0.1, gt=0)
    retrain_hours: float = Field(24, gt=0)
    retrain_pause_seconds: float = Field(60, ge=0)
    keep_models: int = Field(5, ge=1)
    event_retention_days: float | None = Field(None, gt=0, le=36_500)
    retry_window_seconds: float = Field(600, ge=0, le=30 * 86_400)
    erasure_seconds: float = Field(60, ge=0)
    dask_scheduler: str | None = None

    change_limit: int | None = Field(None, ge=1)
    public_ratings: bool = False
    explain_names_users: bool = False
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def shows_ratings(self) -> bool:
        return self.public_ratings or self.explain_names_users


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise InvalidInputError("; ".join(problems)) from None
