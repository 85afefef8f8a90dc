import pytest

from app.configs import CONFIGS, DEFAULT_MODEL, parse_config
from app.errors import InvalidInputError


def test_values_may_be_text():
    config = parse_config("svd", {"rank": "12", "scale_by_count": "true", "user_penalty": "1e-1"})
    assert (config.rank, config.scale_by_count, config.user_penalty) == (12, True, 0.1)


def test_no_name_is_the_default_model():
    assert type(parse_config(None, {})) is CONFIGS[DEFAULT_MODEL]


@pytest.mark.parametrize(
    ("model", "params", "named"),
    [
        ("nmf", {}, "'nmf'.*svd"),
        ("", {}, "Unknown model"),
        ("svd", {"factors": 8}, "'factors'.*rank"),
        ("svd", {"rank": 0}, "'rank'"),
        ("svd", {"rank": 10**6}, "'rank'"),
        ("svd", {"user_penalty": "nan"}, "'user_penalty'"),
        ("pmf", {"solver": "gd"}, "'solver'.*als"),
        ("bpmf", {"samples": [1]}, "'samples'"),
    ],
)
def test_a_mistake_is_named(model, params, named):
    with pytest.raises(InvalidInputError, match=named):
        parse_config(model, params)


@pytest.mark.parametrize("model", CONFIGS)
def test_every_parameter_is_described_and_every_number_bounded(model):
    for name, schema in CONFIGS[model].model_json_schema()["properties"].items():
        assert schema["description"], name
        kind = schema.get("anyOf", [schema])[0]
        if kind.get("type") in ("integer", "number"):
            assert kind.keys() & {"minimum", "exclusiveMinimum"}, name
            assert kind.keys() & {"maximum", "exclusiveMaximum"}, name
